package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/spawn"
)

// forever is the client's timeout. The command's own is its caller's business.
const forever = 100 * 365 * 24 * time.Hour

// A Process is a [oneshot.Process] in a container that was running already. Its input must
// begin with the launch's Stdin.
type Process struct {
	*execution
	spec       spawn.Spec
	stopClient context.CancelFunc
	pipeBroke  atomic.Bool
	reported   atomic.Bool // Wait or End has said what may still run

	// These are closed when all of a stream has been passed on, as a mark at its end shows.
	stdoutEnded, stderrEnded chan struct{}

	done   chan struct{} // closed when the client has ended, and these are set:
	client spawn.Exit
	err    error
}

// NewProcess prepares a launch. With combine, its stderr goes to its stdout inside the
// container, which keeps the order of writing.
func NewProcess(launch launchers.Launch, grace time.Duration, combine bool) *Process {
	p := &Process{execution: newExecution(launch, grace, "TERM"), done: make(chan struct{})}
	p.stdoutEnded, p.stderrEnded = make(chan struct{}), make(chan struct{})
	run := `exec "$@"`
	if combine {
		run += " 2>&1"
	}
	p.spec = p.supervised(launch.Spec, "", "", run, "printf '"+p.markFormat()+"' end")
	return p
}

// Start returns once the command runs.
func (p *Process) Start(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) error {
	var life context.Context
	life, p.stopClient = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer close(p.done)
		defer p.stopClient()
		out := &markedStdout{filter: markFilter{prefix: p.filter.prefix}, ended: p.stdoutEnded, to: p.stopOnWriteError(stdout)}
		errOut := &markedStderr{process: p, to: p.stopOnWriteError(stderr)}
		result, err := oneshot.Run(life, oneshot.Command{
			Spec: p.spec, Stdin: gatedReader{p, stdin}, Stdout: out, Stderr: errOut,
			Timeout: forever, Grace: clientExitTimeout, MaxOutput: 1, MaxSpill: -1,
		})
		out.pass(out.filter.flush())
		if p.err = errors.Join(err, errOut.pass(p.filter.flush())); result.Exit != nil {
			p.client = *result.Exit
		}
	}()
	go p.stopLingeringClient()
	select {
	case <-p.started:
		return nil
	case <-p.done:
	case <-ctx.Done():
		p.stopClient()
		<-p.done
		return errors.Join(ctx.Err(), p.abandon())
	}
	switch {
	case wake.IsClosed(p.started):
		return nil
	case p.err != nil:
		return p.err
	}
	return p.startError(string(p.lastOutput), p.client)
}

// stopLingeringClient ends a client that has nothing more to pass on. kubectl can hang for good
// on input that the command has not read.
func (p *Process) stopLingeringClient() {
	for _, ended := range []chan struct{}{p.stdoutEnded, p.stderrEnded} {
		select {
		case <-ended:
		case <-p.done:
			return
		}
	}
	select {
	case <-time.After(clientExitTimeout):
		p.stopClient()
	case <-p.done:
	}
}

// A gatedReader holds the input back until the supervisor is there. So a start that is given
// up before then runs nothing, however late the engine gets to it.
type gatedReader struct {
	process *Process
	from    io.Reader
}

func (g gatedReader) Read(p []byte) (int, error) {
	select {
	case <-g.process.ready:
		return g.from.Read(p)
	case <-g.process.done:
		return 0, io.EOF
	}
}

// markedStdout takes the mark out of the end of the client's stdout.
type markedStdout struct {
	filter markFilter
	ended  chan struct{}
	to     io.Writer
	err    error
}

func (m *markedStdout) Write(p []byte) (int, error) {
	m.filter.feed(p, m.pass, func(string) { closeOnce(m.ended) })
	return len(p), m.err
}

func (m *markedStdout) pass(text []byte) {
	if len(text) > 0 && m.err == nil {
		_, m.err = m.to.Write(text)
	}
}

// closeOnce is for a channel that only the calling goroutine closes.
func closeOnce(c chan struct{}) {
	if !wake.IsClosed(c) {
		close(c)
	}
}

// markedStderr takes the marks out of the client's stderr. What comes before the start is
// held until then, since a failed start has it in its error.
type markedStderr struct {
	process *Process
	to      io.Writer
	early   []byte
}

func (m *markedStderr) Write(p []byte) (int, error) {
	text := m.process.feed(p)
	if wake.IsClosed(m.process.stderrEnded) { // The rest is the client's own.
		return len(p), nil
	}
	err := m.pass(text)
	if m.process.report.Load() != nil {
		close(m.process.stderrEnded)
	}
	return len(p), err
}

func (m *markedStderr) pass(text []byte) (err error) {
	const mostHeld = 64 << 10
	if m.early = append(m.early, text...); len(m.early) > 0 && (wake.IsClosed(m.process.started) || len(m.early) > mostHeld) {
		_, err = m.to.Write(m.early)
		m.early = m.early[:0]
	}
	return err
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// stopOnWriteError ends the client when nobody reads the output any more. The command would never
// find out, since the engine goes on reading.
func (p *Process) stopOnWriteError(w io.Writer) io.Writer {
	return writerFunc(func(data []byte) (int, error) {
		n, err := w.Write(data)
		if err != nil {
			p.pipeBroke.Store(true)
			p.stopClient()
		}
		return n, err
	})
}

// Wait returns the exit code that the supervisor has reported. Without one, the command is lost.
func (p *Process) Wait() (spawn.Exit, error) {
	<-p.done
	switch r := p.report.Load(); {
	case p.err != nil:
		return spawn.Exit{}, p.err
	case r != nil && (wake.IsClosed(p.stdoutEnded) || p.ending.Load() || p.pipeBroke.Load()):
		return spawn.Exit{Code: r.code}, nil
	case r != nil:
		return spawn.Exit{}, fmt.Errorf("the command exited with %d, but some of its output may be lost: %s ended first, with %d", r.code, p.container.Engine, p.client.Code)
	case p.pipeBroke.Load(): // as it would have ended on a pipe
		return spawn.Exit{Code: proc.SignalExitCode(int(syscall.SIGPIPE)), Signal: "SIGPIPE"}, nil
	}
	switch ended := p.end(); {
	case ended.reason == reasonGone:
		return spawn.Exit{}, fault.Errorf(ErrGone, "%s was deleted or stopped while the command ran, so that has no exit code", p.name)
	case p.ending.Load() && ended.err == nil: // Even the supervisor had to be killed.
		return spawn.Exit{Code: proc.SignalExitCode(int(syscall.SIGKILL)), Signal: "SIGKILL"}, nil
	case ended.reason == reasonLinkLost:
		err := fault.Errorf(ErrUnreachable, "the command has no exit code, since the connection to %s has ended first", p.name)
		if ended.err != nil {
			p.reported.Store(true)
			err = fmt.Errorf("%w; %w", err, ended.err)
		}
		return spawn.Exit{}, err
	}
	return spawn.Exit{}, fmt.Errorf("the command's exit status is unknown: its parent in %s was killed, or the container has restarted", p.name)
}

// End ends the command inside, and then the client. The grace is NewProcess's.
func (p *Process) End(time.Duration) error {
	defer p.stopClient()
	if err := p.endCommand(); isUnreached(err) {
		p.reported.Store(true)
		return err
	}
	select {
	case <-p.done:
	case <-time.After(clientExitTimeout):
	}
	return nil
}

// Kill ends the command inside, also one that was lost. If the container is not reached, the
// command runs on, and Kill may be called again.
func (p *Process) Kill(time.Duration) error {
	p.forgetUnreached()
	err := p.endCommand()
	if isUnreached(err) && !wake.IsClosed(p.done) {
		p.ending.Store(false)
		p.forgetUnreached()
	}
	return err
}

func (p *Process) endCommand() error {
	if !wake.IsClosed(p.done) && p.report.Load() == nil {
		p.ending.Store(true)
	}
	return p.survivors()
}

// Cleanup is for [oneshot.Command]. It says why something may still run in the container,
// unless Wait or End has.
func (p *Process) Cleanup() error {
	if !wake.IsClosed(p.ready) || p.reported.Load() {
		return nil
	}
	return p.survivors()
}

// EndedStrays reports whether the command left processes behind, which were ended.
func (p *Process) EndedStrays() bool {
	r := p.report.Load()
	return r != nil && r.strays && !p.ending.Load() && len(r.survivors) == 0
}
