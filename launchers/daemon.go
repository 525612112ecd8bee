package launchers

import (
	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/presets"
)

// A Daemon is what a daemon on the far side needs in order to open a launch's session.
type Daemon struct {
	Shell        string   // a preset's name or a path there; empty for the user's own
	Env          []string // KEY=VALUE, over the environment there
	Clean, Login bool     // as in Request
}

func (p *plan) usesDaemon() bool {
	isSession := p.req.Mode == Interactive || p.req.Mode == OneShot && p.req.AsSession
	return isSession && (p.req.RemoteDaemon || p.custom.RemoteDaemon)
}

func (p *plan) checkDaemon() error {
	const families = "ssh:, wsl:, podman-exec:, docker-exec: and kube:"
	switch fits := p.isSSH() || p.Dialect == presets.WSL || enters(p.Descriptor); {
	case !fits && p.req.RemoteDaemon:
		return invalid("a remote daemon applies only to %s, not to %s", families, p.label())
	case !fits && p.custom.RemoteDaemon:
		return fault.Errorf(presets.ErrInvalidConfig, "%s: %s has remote_daemon, which applies only to %s; remove it, or change the base", p.configName(), p.name, families)
	case p.usesDaemon() && p.Dialect == presets.WSL && p.custom.Args != nil:
		return invalid("a remote daemon starts the shell in its own way, so %s cannot have args", p.name)
	}
	return nil
}

// daemon returns the launch's Daemon. login says that the family starts a login shell unasked.
func (p *plan) daemon(shell string, login bool) *Daemon {
	return &Daemon{Shell: shell, Env: p.extraEnv(), Clean: p.req.Clean, Login: p.req.Login || login}
}

// buildDaemon completes a launch that only reaches WSL or a container.
func (p *plan) buildDaemon(l *Launch) {
	env := p.m.environment()
	env.apply(p.Env)
	l.Spec.Env, l.Spec.Dir = env.entries, p.m.hostDir()
	if p.Dialect == presets.Container {
		l.Spec.Args, l.Daemon = append(p.execArgs(false), "sh"), p.daemon(p.namedShell(), false)
		l.Container = &Container{Engine: p.Unix[0], Control: l.Spec}
		return
	}
	// The link is for every session there, so it must not depend on the first one's folder.
	l.Spec.Args, l.Daemon = append(p.wslOptions(), "--cd", "~", "-e", "sh"), p.daemon("", p.startsOwnWSLShell())
	if p.inner != nil {
		l.Daemon.Shell = p.inner.Name
	}
}
