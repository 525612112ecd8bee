package oneshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/inherit"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	// lingerTime is how long what a command started gets to finish by itself
	// after the command has, as the tee in `make > >(tee log)` must.
	lingerTime = 250 * time.Millisecond

	// lingerBytes is the most that is read from a pipe after that. It is what the largest
	// pipe holds, so the command's own output is complete however slow its reader.
	lingerBytes = 1 << 20

	pipeBuffer = 32 << 10
)

// A localProcess is a Process of this machine.
type localProcess struct {
	spec    spawn.Spec
	grace   time.Duration // for strays
	combine bool

	tree  processTree
	stdin *os.File
	pipes []*pipe

	stdinErr    chan error    // has the reason, if the command was ended for want of its input
	endErr      chan error    // has the reason, if End has failed
	exited      atomic.Bool   // the first process has ended, or has been given up
	emptied     chan struct{} // closed when the others have been dealt with too
	interrupted atomic.Bool   // End came before the exit

	// Wait sets these.
	strays     bool  // there were some, and they were ended
	strayErr   error // why there may still be some
	outputOpen bool
}

func (l *localProcess) Start(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	l.stdinErr, l.endErr, l.emptied = make(chan error, 1), make(chan error, 1), make(chan struct{})
	// The command's ends of the pipes. Without one for stdin, it gets the null device.
	var in, out, errOut *os.File
	var inErr, outErr, errOutErr error
	if stdin != nil {
		in, l.stdin, inErr = os.Pipe()
	}
	out, outErr = l.pipeTo(stdout)
	if errOut = out; !l.combine {
		errOut, errOutErr = l.pipeTo(stderr)
	}
	err := errors.Join(inErr, outErr, errOutErr)
	if err == nil {
		err = l.spec.Start(func(spec spawn.Spec) error {
			cmd := exec.Command(spec.Executable, spec.Args...)
			cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = spec.Env, spec.Dir, out, errOut
			if in != nil {
				cmd.Stdin = in
			}
			return inherit.Start(cmd, spec.Limits, func(cmd *exec.Cmd) error { return l.tree.start(cmd, spec) })
		})
	}
	_, _, _ = in.Close(), out.Close(), errOut.Close()
	if err != nil {
		l.closePipes()
		l.tree.unwatch() // The helper that sets limits may have run.
		if _, dirErr := os.Stat(l.spec.Dir); l.spec.Dir != "" && dirErr != nil {
			return fault.Errorf(ErrInvalid, "the folder cannot be used: %v", dirErr)
		}
		return err
	}

	for _, p := range l.pipes {
		go p.copy()
	}
	if stdin != nil {
		go l.copyInput(stdin)
	}
	return nil
}

// copyInput ends the command if its input cannot be read, before it can take a part for the whole.
func (l *localProcess) copyInput(stdin io.Reader) {
	defer l.stdin.Close()
	buffer := make([]byte, pipeBuffer)
	for {
		n, err := stdin.Read(buffer)
		if n > 0 {
			if _, err := l.stdin.Write(buffer[:n]); err != nil {
				return // A command need not read all its input.
			}
		}
		if err != nil {
			if !errors.Is(err, io.EOF) && !l.exited.Load() {
				l.stdinErr <- fmt.Errorf("the command was ended, because its input cannot be read: %w", err)
				_ = l.End(l.grace) // Wait finds what is left.
			}
			return
		}
	}
}

// awaitLeader returns how the first process ended, or why it could not be ended: one that
// has become another user's, as under sudo, must not hold the call beyond its deadline.
func (l *localProcess) awaitLeader() (spawn.Exit, error) {
	exits := make(chan spawn.Exit, 1)
	go func() { exits <- l.tree.wait() }()
	select {
	case exit := <-exits:
		return exit, nil
	case err := <-l.endErr:
		select {
		case exit := <-exits:
			return exit, nil
		case <-time.After(lingerTime):
			return spawn.Exit{}, fmt.Errorf("the command could not be ended, and may still be running: %w", err)
		}
	}
}

func (l *localProcess) Wait() (spawn.Exit, error) {
	defer l.closePipes()
	exit, err := l.awaitLeader()
	l.exited.Store(true)
	_ = l.stdin.Close()

	ctx, cancel := context.WithTimeout(context.Background(), lingerTime)
	defer cancel()
	if err == nil && !l.tree.waitEmpty(ctx, l.pipes) {
		l.strays, l.strayErr = l.tree.end(l.grace) // a stray that cannot be killed does not fail the command
		l.strays = l.strays && l.strayErr == nil
	}
	l.tree.unwatch()
	close(l.emptied)
	defer l.tree.release()

	select {
	case stdinErr := <-l.stdinErr:
		err = errors.Join(err, stdinErr)
	default:
	}
	for _, p := range l.pipes {
		p.finish()
		err, l.outputOpen = errors.Join(err, p.err), l.outputOpen || p.open
	}
	if exit.Reason != "" {
		err = fmt.Errorf("the command's exit status is unknown: %s", exit.Reason)
	}
	return exit, err
}

func (l *localProcess) End(grace time.Duration) error {
	if l.exited.Load() { // It has ended by itself, and by now its id may be another's.
		<-l.emptied
		return nil
	}
	l.interrupted.Store(true)
	_, err := l.tree.end(grace)
	if err != nil {
		select {
		case l.endErr <- err:
		default: // An earlier call has told Wait.
		}
	}
	return err
}

// survivors says why strays may still run, once Wait has dealt with them.
func (l *localProcess) survivors() error {
	select {
	case <-l.emptied:
		return l.strayErr
	default:
		return nil
	}
}

func (l *localProcess) closePipes() {
	_ = l.stdin.Close()
	for _, p := range l.pipes {
		_ = p.file.Close()
	}
}

// pipeTo returns a file for the command to write to.
func (l *localProcess) pipeTo(w io.Writer) (*os.File, error) {
	ours, theirs, err := os.Pipe()
	if err == nil {
		l.pipes = append(l.pipes, &pipe{file: ours, to: w, done: make(chan struct{})})
	}
	return theirs, err
}

// A pipe carries one stream from a command to a writer.
type pipe struct {
	file *os.File
	to   io.Writer
	done chan struct{}
	err  error // the writer's, unless it is only a broken pipe
	open bool  // reading stopped while some process could still write
	drainState
}

func (p *pipe) copy() {
	defer close(p.done)
	defer p.file.Close()
	buffer := make([]byte, 512) // most commands say little
	for {
		n := p.read(buffer)
		if n <= 0 {
			return
		}
		if _, err := p.to.Write(buffer[:n]); err != nil {
			if !isBrokenPipe(err) {
				p.err = fmt.Errorf("pass on the command's output: %w", err)
			}
			return
		}
		if n == len(buffer) && n < pipeBuffer {
			buffer = make([]byte, pipeBuffer)
		}
	}
}
