package oneshot

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	defaultTimeout   = 2 * time.Minute
	defaultGrace     = 3 * time.Second
	defaultMaxOutput = 64 << 10
	defaultMaxSpill  = 64 << 20
)

// A Command says what to run, and within what limits. Only Spec or Process is
// needed.
type Command struct {
	// Spec is the program to run on this machine. What it leaves running in the
	// background is ended with it.
	Spec spawn.Spec

	// Process, if set, runs in place of Spec.
	Process Process

	// Tag is the caller's own. A job hands it back in its JobInfo.
	Tag any

	// Stdin is the command's input. Nil is empty. A Read that blocks does not
	// hold up the result.
	Stdin io.Reader

	// Stdout and Stderr, if set, get every byte as it comes, until the call
	// returns. They may be written to at the same time. If a write fails, the
	// command finds that pipe broken. If one blocks, this call waits for it, but
	// a reset of its shell and the closing of its owner do not.
	Stdout, Stderr io.Writer

	// Combine makes stderr part of stdout, in the order of writing.
	Combine bool

	// Encoding names what the command reads and writes, such as "gbk". Its output is then
	// decoded to UTF-8, and Stdin and a kept shell's Line are encoded from UTF-8; Spec is
	// run as it is. Input that cannot be encoded ends the command, with an error. Empty
	// means that bytes pass unchanged.
	Encoding string

	// Timeout is how long the command may take. Zero means 2 minutes.
	Timeout time.Duration

	// Grace is the time between asking processes to end and killing them. Zero
	// means 3 seconds.
	Grace time.Duration

	// MaxOutput is how many bytes a result keeps of each stream's end. Zero
	// means 64 KiB.
	MaxOutput int

	// MaxTotal, if set, bounds the two streams together, in the result of this call.
	MaxTotal int

	// MaxSpill bounds the file that gets a longer stream from its start. Zero
	// means 64 MiB, and a negative number means no file.
	MaxSpill int

	// SpillDir is the folder for such files. Empty means the temporary one.
	SpillDir string

	// Cleanup, if set, is called just before Release, to end what no signal reaches, such
	// as a container. Its error goes in the result's Survivors.
	Cleanup func() error

	// Release, if set, is called exactly once: when the command's processes are
	// gone, or when it is certain that there will be none.
	Release func()
}

// A Result is a command's output, and how it ended.
type Result struct {
	Stdout, Stderr Output

	// Exit is nil while the command runs on as a job, if it was lost, and if its kept
	// shell stayed busy.
	Exit *spawn.Exit

	// JobID names the job, if the command is one.
	JobID string

	// From and Cursor are where a job's output in this result starts and ends, with what
	// is left out of it. More says that a read with Since stopped at its limit, and that
	// the rest follows Cursor.
	From, Cursor Position
	More         bool

	// TimedOut says that the time ran out, and Cancelled that the context, Kill or the
	// closing of its owner ended the command.
	TimedOut, Cancelled bool

	// Strays says that the command left processes behind, which were ended.
	Strays bool

	// Survivors, if it is not empty, says why what the command left behind may still run. That
	// includes a kept shell that was ended with it, was reset for it, or had expired or died before it.
	Survivors string

	// OutputOpen says that a process which was not ended still held the command's output.
	// What that writes later is in no result.
	OutputOpen bool

	// Fresh says that a kept shell was started for this command, and ShellEnded
	// that it did not outlive it.
	Fresh, ShellEnded bool

	// ShellNote is what a kept shell that was not Fresh had to say as it ended, if its
	// Process has a method Notes() []string.
	ShellNote string
}

// An Output is what a command wrote to one stream.
type Output struct {
	// Text is the end of it, or with Since the start. It is cut between characters, and is otherwise the
	// bytes as they were written, or as the command's Encoding decodes them.
	Text string

	// Omitted counts the bytes that are left out before Text.
	Omitted int64

	// Spill, if bytes are left out, is a private file that has the stream from
	// its start. It is removed after a day, or when newer ones fill 1 GiB.
	Spill string

	// Incomplete says that Spill, for want of room, lacks the stream's end, or
	// that there is no such file.
	Incomplete bool
}

// Run runs a command to its end. When the time runs out or ctx is done, it ends
// the command and all that it started, and returns the output so far. A command
// that fails is no error: an error means that it could not start, or was lost.
func Run(ctx context.Context, cmd Command) (Result, error) {
	return new(Registry).Run(ctx, "", cmd)
}

// withDefaults fills in what a Command leaves at zero.
func (c Command) withDefaults() Command {
	c.Timeout = cmp.Or(c.Timeout, defaultTimeout)
	c.Grace = cmp.Or(c.Grace, defaultGrace)
	c.MaxOutput = cmp.Or(c.MaxOutput, defaultMaxOutput)
	c.MaxSpill = cmp.Or(c.MaxSpill, defaultMaxSpill)
	if c.Release == nil {
		c.Release = func() {}
	}
	if c.Cleanup == nil {
		c.Cleanup = func() error { return nil }
	}
	if c.Process == nil {
		c.Process = &localProcess{spec: c.Spec, grace: c.Grace, combine: c.Combine}
	}
	return c
}

// release calls Cleanup and Release, and says why something of the command may still run.
// endErr is from its process's End, if that was called.
func (c Command) release(endErr error) error {
	defer c.Release()
	if local, ok := c.Process.(*localProcess); ok && endErr == nil {
		endErr = local.survivors()
	}
	return errors.Join(endErr, c.Cleanup())
}

func (c Command) check() error {
	if c.Timeout < 0 || c.Grace < 0 || c.MaxOutput < 0 {
		return fault.Errorf(ErrInvalid, "the timeout, grace and output limit cannot be negative")
	}
	return nil
}
