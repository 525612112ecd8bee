package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"
	"time"

	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	// outputInterval is how often a running command's output is passed on.
	outputInterval = 200 * time.Millisecond

	// unansweredTimeout is how long a command may wait for input, once no answer is left,
	// before it is ended. A prompt with a default and a countdown moves on by itself.
	unansweredTimeout = time.Second
)

// An answeredCommand is a oneshot.Process that runs a command on a terminal, and
// types one answer at each of its input turns. Its session is not listed, and does
// not count towards max_sessions.
type answeredCommand struct {
	registry *ptycore.Registry
	options  ptycore.Options
	answers  []string

	session *ptycore.Session
	done    chan struct{} // closed when the processes are gone, and these are set:
	exit    spawn.Exit
	err     error

	unanswered bool // the command was ended because it asked once more
}

func newAnsweredCommand(registry *ptycore.Registry, launch approvedLaunch, answers []string, grace time.Duration) (*answeredCommand, error) {
	if launch.Stdin != "" && launch.Container == nil {
		return nil, invalid("%s cannot run one command on a terminal; open a session, and send the command and the answers", launch.Preset)
	}
	spec := launch.Spec
	if launch.Dialect == presets.PowerShell { // or Read-Host is an error
		spec.Args = slices.DeleteFunc(slices.Clone(spec.Args), func(arg string) bool { return arg == "-NonInteractive" })
	}
	spec.Env = slices.Concat(spec.Env, []string{"PAGER=cat", "GIT_PAGER=cat"}) // a pager would take the answers
	if err := checkEncodable(launch.Encoding, answers...); err != nil {
		return nil, err
	}
	options := ptycore.Options{Spec: spec, Grace: grace, Encoding: launch.Encoding}
	return &answeredCommand{registry: registry, options: options, answers: answers}, nil
}

func (a *answeredCommand) Start(ctx context.Context, _ io.Reader, stdout, stderr io.Writer) (err error) {
	if a.session, err = a.registry.Start(ctx, a.options); err != nil {
		return err
	}
	a.done = make(chan struct{})
	go func() {
		defer close(a.done)
		status, err := a.answerUntilExit(context.Background(), stdout, stderr)
		code, ok := status.Code()
		switch {
		case errors.Is(err, syscall.EPIPE): // as the command would have ended on a pipe
			code, status.Signal, err = proc.SignalExitCode(int(syscall.SIGPIPE)), "SIGPIPE", nil
		case err == nil && !ok:
			err = errors.New("the command's exit status is unknown: " + status.Reason)
		}
		a.exit, a.err = spawn.Exit{Code: code, Signal: status.Signal}, errors.Join(err, a.session.Close())
	}()
	return nil
}

// answerUntilExit types the answers until the command ends. Replies are used only
// for their status. The output comes from the transcript, which includes an answer
// if the terminal echoed it.
func (a *answeredCommand) answerUntilExit(ctx context.Context, stdout, stderr io.Writer) (ptycore.Status, error) {
	session, next := a.session, ptycore.WaitOptions{Timeout: outputInterval, Output: io.Discard}
	reply, err := session.Wait(ctx, next)
	for err == nil {
		asked := reply
		waits := asked.Status.Kind != ptycore.Running && asked.Status.Kind != ptycore.Exited
		if waits && len(a.answers) > 0 { // Copy the question only after answering, since a line editor may redraw it.
			reply, err = session.Send(ctx, a.answers[0], ptycore.SendOptions{WaitOptions: next})
			if a.answers = a.answers[1:]; errors.Is(err, ptycore.ErrExited) {
				reply, err = session.Wait(ctx, next)
			}
			continue
		}
		switch err = copyTranscript(session, stdout, stderr); {
		case err != nil || asked.Status.Kind == ptycore.Exited:
			return asked.Status, err
		case !waits:
			reply, err = session.Wait(ctx, next)
		default:
			reply, err = session.Wait(ctx, ptycore.WaitOptions{Timeout: unansweredTimeout, Exit: true, Output: io.Discard})
			if !a.unanswered && asked.Status.Certain && reply.Status.Kind == asked.Status.Kind && reply.Cursor == asked.Cursor {
				err = a.giveUp(session, stdout)
			}
		}
	}
	return reply.Status, err
}

// copyTranscript passes on what is new in a session's transcript.
func copyTranscript(session *ptycore.Session, stdout, stderr io.Writer) error {
	page, err := session.Tail(ptycore.TailOptions{Output: stdout})
	if err == nil && page.Dropped > 0 {
		_, err = fmt.Fprintf(stderr, "[%d bytes of output came too fast, and were dropped]\n", page.Dropped)
	}
	return err
}

// giveUp ends a command that waits for an answer. If its question is on a full
// screen, which no transcript has, that is shown first.
func (a *answeredCommand) giveUp(session *ptycore.Session, stdout io.Writer) error {
	screen, err := session.Screen(ptycore.ScreenText)
	if err == nil && screen.FullScreen {
		_, err = io.WriteString(stdout, screen.Text)
	}
	a.unanswered = true
	go a.End(a.options.Grace) //nolint:errcheck // Wait reports it
	return err
}

func (a *answeredCommand) Wait() (spawn.Exit, error) {
	<-a.done
	return a.exit, a.err
}

// End signals the command rather than close its session, whose last output
// could then not be read. The session's end takes care of the other processes.
func (a *answeredCommand) End(grace time.Duration) error {
	for _, step := range []struct {
		signal string
		wait   time.Duration
	}{{"TERM", grace}, {"KILL", unansweredTimeout}} {
		_ = a.session.Signal(step.signal) // It fails if the command has ended, or the next step follows.
		select {
		case <-a.done:
			return nil
		case <-time.After(step.wait):
		}
	}
	return a.session.Close()
}
