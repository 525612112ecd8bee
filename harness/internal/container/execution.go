// Package container runs a session or a command in a container or a pod, through the engine's
// own client.
//
// That client ends nothing inside when it is killed, and its exit status does not tell a
// failed command from a broken link. So a few lines of sh, the supervisor, stay as the parent
// of what runs. They say in marks when it has started and how it has ended, and end what it
// leaves behind. A second exec, the control, delivers signals and ends it early.
package container

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/spawn"
)

var (
	// ErrGone means that the container or pod does not exist, or does not run.
	ErrGone = errors.New("the container is gone")
	// ErrUnreachable means that the engine failed, or refused to enter it.
	ErrUnreachable = errors.New("the container cannot be entered")
)

// The reasons for an ending that has no exit code.
const (
	reasonGone       = "container-gone"
	reasonLinkLost   = "connection-lost"
	reasonStatusLost = "status-lost"
)

const (
	// engineTimeout bounds the wait for an engine that hangs.
	engineTimeout = 30 * time.Second

	// clientExitTimeout is how long the client gets to finish once all has ended inside.
	clientExitTimeout = 2 * time.Second

	// While a container goes down, an engine fails in many ways before it says that it is gone.
	endAttempts = 4
	endPause    = 300 * time.Millisecond

	// maxLastOutput is how much of the client's output is kept for an error.
	maxLastOutput = 2048
)

// An execution is one program that runs in a container under the supervisor: a session or a command.
type execution struct {
	name      string // the preset's
	container launchers.Container
	entered   bool // the container was running already, and outlives the execution
	grace     time.Duration
	endSignal string
	afterMark string // for printf

	id         string
	limitKB    int64
	filter     markFilter
	lastOutput []byte // after a failure, the client's error message

	supervisor     atomic.Int64 // its process id inside, once ready is closed
	ready, started chan struct{}
	report         atomic.Pointer[report]

	ending atomic.Bool // we have begun to end it

	mu      sync.Mutex // held while it is being ended
	outcome *outcome
}

// A report is the supervisor's last mark.
type report struct {
	code      int
	strays    bool
	survivors []string
}

// An outcome is what came of ending an execution from outside.
type outcome struct {
	reason string // why the supervisor may have made no report
	err    error  // why something may still run
}

// An unreachedError says that something may still run, since the container was not reached.
type unreachedError struct {
	error
	execution *execution
}

func (e unreachedError) Unwrap() error { return e.error }

// Retry tries again to end it. Packages ptycore and harness look for this method.
func (e unreachedError) Retry() error {
	e.execution.forgetUnreached()
	return e.execution.end().err
}

func isUnreached(err error) bool {
	_, ok := errors.AsType[unreachedError](err)
	return ok
}

func newExecution(launch launchers.Launch, grace time.Duration, endSignal string) *execution {
	const huge = 1 << 40
	x := &execution{
		name: launch.Preset, container: *launch.Container, entered: launch.Cleanup == nil, grace: grace, endSignal: endSignal,
		id: rand.Text()[:12], limitKB: huge + mathrand.Int64N(huge), ready: make(chan struct{}), started: make(chan struct{}),
	}
	x.filter.prefix = []byte(x.markPrefix())
	return x
}

// feed takes in the client's output, and returns it without the marks.
func (x *execution) feed(p []byte) (text []byte) {
	x.filter.feed(p, func(p []byte) { text = append(text, p...) }, x.noteMark)
	x.lastOutput = append(x.lastOutput, text[max(0, len(text)-maxLastOutput):]...)
	x.lastOutput = x.lastOutput[max(0, len(x.lastOutput)-maxLastOutput):]
	return text
}

func (x *execution) noteMark(mark string) {
	switch fields := strings.Fields(mark); {
	case len(fields) == 2 && fields[0] == "ready" && !wake.IsClosed(x.ready):
		pid, _ := strconv.ParseInt(fields[1], 10, 32) // The control checks that it is ours.
		x.supervisor.Store(pid)
		close(x.ready)
	case mark == "started" && !wake.IsClosed(x.started):
		close(x.started)
	case len(fields) >= 3 && fields[0] == "exit":
		if code, err := strconv.Atoi(fields[1]); err == nil {
			x.report.Store(&report{code, fields[2] == "1", fields[3:]})
		}
	}
}

// startError says why the client has ended before the program started. said is its output.
func (x *execution) startError(said string, client spawn.Exit) error {
	words := cmp.Or(lastPart(said), fmt.Sprintf("%s said nothing, and exited with %d", x.container.Engine, client.Code))
	switch {
	case x.report.Load() != nil:
		return fault.Errorf(launchers.ErrInvalidRequest, "cannot start in %s: %s", x.name, words)
	case noShellMessage().MatchString(said):
		return fault.Errorf(launchers.ErrNotInstalled, "%s has no sh, without which nothing can be run there; use a container that has one: %s", x.name, words)
	case Gone(said):
		return fault.Errorf(ErrGone, "%s does not exist, or is not running: %s", x.name, words)
	}
	return fault.Errorf(ErrUnreachable, "cannot enter %s: %s", x.name, words)
}

// abandon ends what a start that was given up may have left waiting for its variables.
func (x *execution) abandon() error {
	if wake.IsClosed(x.ready) {
		return x.survivors()
	}
	ctx, cancel := context.WithTimeout(context.Background(), clientExitTimeout)
	defer cancel()
	_, _ = x.control(ctx, x.endCommands()) // Most likely nothing got that far.
	return nil
}

// survivors ends whatever the supervisor has not reported as ended, and says why something may still run.
func (x *execution) survivors() error {
	switch r := x.report.Load(); {
	case !x.entered:
		return nil
	case r == nil || x.ending.Load():
		return x.end().err
	default:
		return x.survived(r.survivors)
	}
}

func (x *execution) survived(pids []string) error {
	if len(pids) == 0 {
		return nil
	}
	return fmt.Errorf("the processes %v in %s survived SIGKILL; they may be another user's", pids, x.name)
}

// end calls endInside, unless that has an outcome already.
func (x *execution) end() outcome {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.outcome == nil {
		x.outcome = new(x.endInside())
	}
	return *x.outcome
}

// forgetUnreached makes end try again, if it has failed to reach the container.
func (x *execution) forgetUnreached() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.outcome != nil && isUnreached(x.outcome.err) {
		x.outcome = nil
	}
}

// endInside ends all that is ours in the container, and learns on the way what has become of that.
func (x *execution) endInside() outcome {
	ctx, cancel := context.WithTimeout(context.Background(), engineTimeout+x.grace)
	defer cancel()
	for attempt := 1; ; attempt++ {
		switch answer, err := x.control(ctx, x.endCommands()); {
		case errors.Is(err, ErrGone):
			return outcome{reason: reasonGone}
		case err == nil && answer[0] == "0":
			return outcome{reasonStatusLost, x.survived(answer[1:])}
		case err == nil:
			return outcome{reasonLinkLost, x.survived(answer[1:])}
		case attempt == endAttempts || ctx.Err() != nil:
			return outcome{reasonLinkLost, unreachedError{fmt.Errorf("its processes may still be running in %s, since %w", x.name, err), x}}
		}
		time.Sleep(endPause)
	}
}

// control runs commands in the container, and returns the words that they print after "done".
func (x *execution) control(ctx context.Context, commands string) (answer []string, _ error) {
	stdout, stderr, err := runEngine(ctx, x.container.Control, x.controlScript(commands))
	if words := strings.Fields(stdout); len(words) > 1 && words[0] == "done" && strings.HasSuffix(stdout, "\n") {
		return words[1:], nil
	}
	kind := ErrUnreachable
	switch {
	case ctx.Err() != nil:
		stderr = "it did not answer in time"
	case Gone(stderr) && x.isPaused(ctx):
		stderr = "the container is paused"
	case Gone(stderr):
		kind = ErrGone
	}
	return nil, fault.Errorf(kind, "`%s exec` failed: %s", x.container.Engine, cmp.Or(lastPart(stderr), fmt.Sprint(cmp.Or(err, errors.New("it printed no answer")))))
}

// isPaused asks podman, which refuses a paused container in the words that it has for a stopped one.
func (x *execution) isPaused(ctx context.Context) bool {
	if x.container.Engine != "podman" {
		return false
	}
	spec := x.container.Control
	spec.Args = []string{"container", "inspect", "--format={{.State.Status}}", spec.Args[len(spec.Args)-2]}
	status, _, _ := runEngine(ctx, spec, "")
	return strings.TrimSpace(status) == "paused"
}

func runEngine(ctx context.Context, spec spawn.Spec, stdin string) (stdout, stderr string, _ error) {
	out, errOut, err := launchers.Local(spec.Env, spec.Dir).Probe(ctx, spec, stdin)
	return string(out), string(errOut), err
}

// lastPart returns the end of an engine's output, in a form for an error.
func lastPart(output string) string {
	const longest = 400
	words := []rune(strings.Join(strings.Fields(output), " "))
	return string(words[max(0, len(words)-longest):])
}
