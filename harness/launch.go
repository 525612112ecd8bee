package harness

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/harness/internal/container"
	"github.com/ptyctl/ptyctl/internal/inherit"
	"github.com/ptyctl/ptyctl/internal/leftover"
	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/launchers"
)

// cleanupTimeout bounds the wait for a container engine that hangs.
const cleanupTimeout = 30 * time.Second

// An approvedLaunch is a launch that has passed the sandbox's checks and any
// approval, and whose Spec is confined.
type approvedLaunch struct {
	launchers.Launch
	sandbox api.Sandbox
	release func()   // removes its files, once its process has ended or cannot start
	notes   []string // for the result
}

// resolve takes a request through every step that may refuse it. A person is
// asked last, and so never about something that could not run. The question's
// Command, if empty, is filled in from the launch.
func (p *sandboxPolicy) resolve(ctx context.Context, request launchers.Request, question Approval) (approvedLaunch, error) {
	request.Admit = p.admit
	launch, err := p.call.machine().Resolve(p.config, request)
	if err != nil {
		return approvedLaunch{}, err
	}
	l := approvedLaunch{Launch: launch, sandbox: p.sandbox}
	question.Preset, question.Cwd = launch.Preset, launch.Cwd
	question.Command = cmp.Or(question.Command, strings.Join(append([]string{launch.Spec.Executable}, launch.Spec.Args...), " "))
	if err = p.approve(ctx, question); err == nil && l.Container != nil {
		err = container.Pin(ctx, &l.Launch)
	}
	var removeTemp func()
	if err == nil {
		removeTemp, err = p.confine(&l.Spec)
	}
	if err != nil {
		launch.Release()
		return approvedLaunch{}, err
	}
	removeFile := p.call.trackTemp(l.TempFile)
	l.release = func() {
		removeFile()
		removeTemp()
	}
	var lowered []string
	if l.Spec.Limits, lowered = inherit.Clamp(p.call.Limits); len(lowered) > 0 && l.Remote == nil {
		l.notes = []string{"it has lower limits than you, because the daemon was started with them: " + strings.Join(lowered, "; ") +
			". To lift them, run `ptyctl daemon upgrade` from here"}
	}
	return l, nil
}

// trackTemp returns a function that removes a temporary path, which may be empty. If this
// process is killed first, that falls to the journal's next reader, or else to the reaper.
func (c call) trackTemp(path string) (remove func()) {
	journal, unwatch := leftover.Journal(c.host.Journal), func() {}
	if journal.Note(path); journal == "" && path != "" {
		unwatch = proc.WatchPath(path)
	}
	return func() {
		journal.Remove(path)
		unwatch()
	}
}

// removeContainer removes the launch's container, if it has one, once its process has ended.
func (l approvedLaunch) removeContainer() error {
	spec := l.Cleanup
	if spec == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	_, stderr, err := launchers.Local(spec.Env, spec.Dir).Probe(ctx, *spec, "")
	said := strings.TrimSpace(string(stderr))
	// The engine removes a container that has exited by itself, and may be ahead of us.
	if lower := strings.ToLower(said); err == nil || strings.Contains(lower, "no such container") || strings.Contains(lower, "is already in progress") {
		return nil
	}
	if ctx.Err() != nil {
		said = fmt.Sprintf("no answer within %v", cleanupTimeout)
	}
	return fmt.Errorf("its container may still be running, since `%s %s` failed: %.300s", spec.Executable, strings.Join(spec.Args, " "), cmp.Or(said, err.Error()))
}
