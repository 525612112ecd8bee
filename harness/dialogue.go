package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"
	"time"

	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	// dialoguePace is how often a busy command's output is passed on.
	dialoguePace = 200 * time.Millisecond

	// questionPatience is how long a question with no answer left may go away by
	// itself, as one with a default and a countdown does.
	questionPatience = time.Second
)

// A dialogue is a oneshot.Process that runs a command on a terminal, and types
// one answer at each of its input turns. Its session is in no list and under no cap.
type dialogue struct {
	options ptycore.Options
	answers []string

	sessions ptycore.Registry
	done     chan struct{} // closed when the processes are gone, and these are set:
	exit     spawn.Exit
	err      error

	unanswered bool // the command was ended because it asked once more
}

func newDialogue(launch cleared, answers []string, grace time.Duration) (*dialogue, error) {
	if launch.Stdin != "" {
		return nil, invalid("%s cannot run one command on a terminal; open a session, and send the command and the answers", launch.Preset)
	}
	spec := launch.Spec
	if launch.Dialect == presets.PowerShell { // or Read-Host is an error
		spec.Args = slices.DeleteFunc(slices.Clone(spec.Args), func(arg string) bool { return arg == "-NonInteractive" })
	}
	spec.Env = slices.Concat(spec.Env, []string{"PAGER=cat", "GIT_PAGER=cat"}) // a pager would take the answers
	return &dialogue{options: ptycore.Options{Spec: spec, Grace: grace}, answers: answers}, nil
}

// Start leaves a failure to start for Wait to report, because Open returns only
// at the first turn, and End must work before that.
func (d *dialogue) Start(_ context.Context, _ io.Reader, stdout, stderr io.Writer) error {
	d.done = make(chan struct{})
	go func() {
		defer close(d.done)
		status, err := d.converse(context.Background(), stdout, stderr)
		code, ok := status.Code()
		switch {
		case errors.Is(err, syscall.EPIPE): // as the command would have ended on a pipe
			code, status.Signal, err = 128+int(syscall.SIGPIPE), "SIGPIPE", nil
		case err == nil && !ok:
			err = errors.New("the command's exit status is unknown: " + status.Reason)
		}
		d.exit, d.err = spawn.Exit{Code: code, Signal: status.Signal}, errors.Join(err, d.sessions.Close())
	}()
	return nil
}

// converse takes turns until the command ends. Replies only tell it whose turn
// it is: the output is the transcript, which has an answer if the terminal showed it.
func (d *dialogue) converse(ctx context.Context, stdout, stderr io.Writer) (ptycore.Status, error) {
	session, reply, err := d.sessions.Open(ctx, "", d.options)
	next := ptycore.WaitOptions{Timeout: dialoguePace, Output: io.Discard}
	for err == nil {
		asked := reply
		waits := asked.Status.Kind != ptycore.Running && asked.Status.Kind != ptycore.Exited
		if waits && len(d.answers) > 0 { // The question goes out with its answer, since a line editor may redraw it.
			reply, err = session.Send(ctx, d.answers[0], ptycore.SendOptions{WaitOptions: next})
			if d.answers = d.answers[1:]; errors.Is(err, ptycore.ErrExited) {
				reply, err = session.Wait(ctx, next)
			}
			continue
		}
		switch err = transcribe(session, stdout, stderr); {
		case err != nil || asked.Status.Kind == ptycore.Exited:
			return asked.Status, err
		case !waits:
			reply, err = session.Wait(ctx, next)
		default:
			reply, err = session.Wait(ctx, ptycore.WaitOptions{Timeout: questionPatience, Exit: true, Output: io.Discard})
			if !d.unanswered && asked.Status.Certain && reply.Status.Kind == asked.Status.Kind && reply.Cursor == asked.Cursor {
				err = d.giveUp(session, stdout)
			}
		}
	}
	return reply.Status, err
}

// transcribe passes on what is new in a session's transcript.
func transcribe(session *ptycore.Session, stdout, stderr io.Writer) error {
	page, err := session.Tail(ptycore.TailOptions{Output: stdout})
	if err == nil && page.Dropped > 0 {
		_, err = fmt.Fprintf(stderr, "[%d bytes of output came too fast, and were dropped]\n", page.Dropped)
	}
	return err
}

// giveUp ends a command that waits for an answer. If its question is on a full
// screen, which no transcript has, that is shown first.
func (d *dialogue) giveUp(session *ptycore.Session, stdout io.Writer) error {
	screen, err := session.Screen(ptycore.ScreenText)
	if err == nil && screen.FullScreen {
		_, err = io.WriteString(stdout, screen.Text)
	}
	d.unanswered = true
	go d.End(d.options.Grace) //nolint:errcheck // Wait reports it
	return err
}

func (d *dialogue) Wait() (spawn.Exit, error) {
	<-d.done
	return d.exit, d.err
}

// End signals the command rather than close its session, whose last output
// could then not be read. The session's end takes care of the other processes.
func (d *dialogue) End(grace time.Duration) error {
	deadline := time.Now().Add(grace)
	for asked := false; ; {
		for _, info := range d.sessions.ListAll() {
			session, err := d.sessions.Get(info.Owner, info.SessionID)
			switch {
			case err != nil:
			case time.Now().After(deadline):
				_ = session.Signal("KILL")
			case !asked:
				asked = session.Signal("TERM") == nil
			}
		}
		select {
		case <-d.done:
			return nil
		case <-time.After(dialoguePace / 10):
		}
		if time.Since(deadline) > questionPatience {
			return d.sessions.Close()
		}
	}
}
