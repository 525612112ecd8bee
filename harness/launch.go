package harness

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/launchers"
)

// cleanupTimeout bounds the wait for a container engine that hangs.
const cleanupTimeout = 30 * time.Second

// A cleared is a launch that may start: admitted, approved and in its sandbox.
type cleared struct {
	launchers.Launch
	sandbox api.Sandbox
	temp    string // the sandbox's private folder
}

// resolve takes a request through every step that may refuse it. A person is
// asked last, and so never about something that could not run. The question's
// Command, if empty, is filled in from the launch.
func (p *policy) resolve(ctx context.Context, request launchers.Request, question Approval) (cleared, error) {
	request.Admit = p.admit
	launch, err := p.call.machine().Resolve(p.config, request)
	if err != nil {
		return cleared{}, err
	}
	l := cleared{Launch: launch, sandbox: p.sandbox}
	question.Preset, question.Cwd = launch.Preset, launch.Cwd
	question.Command = cmp.Or(question.Command, strings.Join(append([]string{launch.Spec.Executable}, launch.Spec.Args...), " "))
	if err = p.approve(ctx, question); err == nil {
		l.temp, err = p.enclose(&l.Spec)
	}
	if err != nil {
		launch.Release()
		return cleared{}, err
	}
	return l, nil
}

// release removes what the launch leaves behind once its process has ended.
func (l cleared) release() {
	l.Release()
	if l.temp != "" {
		removeTemp(l.temp)
	}
	if spec := l.Cleanup; spec != nil {
		ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
		defer cancel()
		_, _, _ = launchers.Local(spec.Env, spec.Dir).Probe(ctx, *spec, "") // it fails if nothing is left
	}
}
