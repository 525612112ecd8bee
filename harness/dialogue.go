package harness

import (
	"context"
	"errors"
	"io"
	"slices"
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
	if launch.Stdin != "" || launch.Remote != nil {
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
func (d *dialogue) Start(_ context.Context, _ io.Reader, stdout, _ io.Writer) error {
	d.done = make(chan struct{})
	go func() {
		defer close(d.done)
		status, err := d.converse(context.Background(), stdout)
		code, ok := status.Code()
		if err == nil && !ok {
			err = errors.New("the command's exit status is unknown: " + status.Reason)
		}
		d.exit, d.err = spawn.Exit{Code: code, Signal: status.Signal}, errors.Join(err, d.sessions.Close())
	}()
	return nil
}

func (d *dialogue) converse(ctx context.Context, output io.Writer) (ptycore.Status, error) {
	session, reply, err := d.sessions.Open(ctx, "", d.options)
	if err != nil {
		return reply.Status, err
	}
	next := ptycore.WaitOptions{Timeout: dialoguePace, Output: output}
	reply, err = session.Wait(ctx, next)
	for err == nil && reply.Status.Kind != ptycore.Exited {
		switch asked := reply; {
		case asked.Status.Kind == ptycore.Running:
			reply, err = session.Wait(ctx, next)
		case len(d.answers) > 0:
			reply, err = session.Send(ctx, d.answers[0], ptycore.SendOptions{WaitOptions: next})
			if d.answers = d.answers[1:]; errors.Is(err, ptycore.ErrExited) {
				reply, err = session.Wait(ctx, next)
			}
		default:
			reply, err = session.Wait(ctx, ptycore.WaitOptions{Timeout: questionPatience, Exit: true, Output: output})
			if asked.Status.Certain && reply.Status.Kind == asked.Status.Kind && reply.Cursor == asked.Cursor {
				d.unanswered = true
				go d.End(d.options.Grace) //nolint:errcheck // Wait reports it
			}
		}
	}
	return reply.Status, err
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
