package launchers

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/sshconfig"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

// sshFamily is not in the table of presets, since it starts no program here.
const sshFamily = "ssh"

// SSH is what a request adds to the user's ssh settings. A zero field leaves
// the setting as it is.
type SSH struct {
	Port       int      `json:"port,omitempty"`       // as ssh -p
	Jump       string   `json:"jump,omitempty"`       // as ssh -J
	Identities []string `json:"identities,omitempty"` // as ssh -i
	Options    []string `json:"options,omitempty"`    // KEY=VALUE, as ssh -o
	ConfigFile string   `json:"configFile,omitempty"` // as ssh -F
	Shell      string   `json:"shell,omitempty"`      // on the far side, in place of the login shell
}

// onlyShell reports whether s has nothing but, perhaps, a Shell.
func (s SSH) onlyShell() bool {
	return s.Port == 0 && s.Jump+s.ConfigFile == "" && len(s.Identities)+len(s.Options) == 0
}

// A Remote is a launch that package sshsess carries out. Its folder is Launch.Cwd.
type Remote struct {
	Host string // as ssh takes it
	SSH         // the request's, over the preset's

	Command      string   // for OneShot and Pipe
	Env          []string // KEY=VALUE, over the remote environment
	Clean, Login bool     // as in Request
}

func sshDescriptor() presets.Descriptor {
	return presets.Descriptor{
		Name: sshFamily, Summary: "A host, over ssh", Group: sshFamily, Hook: presets.HookPlain,
		Login: []string{}, Run: []string{}, Pipe: []string{}, Unconfinable: true,
	}
}

func (p *plan) isSSH() bool { return p.Name == sshFamily }

// inheritSSH is the part of inherit that concerns ssh.
func (p *plan) inheritSSH(base presets.Custom) {
	c := &p.custom
	c.Host, c.Port, c.Jump = cmp.Or(c.Host, base.Host), cmp.Or(c.Port, base.Port), cmp.Or(c.Jump, base.Jump)
	options := map[string]string{}
	maps.Copy(options, base.Options)
	maps.Copy(options, c.Options)
	c.Options = options
}

func (p *plan) useSSH(target string) error {
	if p.custom.Host != "" && strings.Contains(p.name, ":") {
		return fault.Errorf(ErrUnknownPreset, "%s has a host already, so it takes no target", p.replaces)
	}
	if strings.HasPrefix(target, "//") {
		target = "ssh:" + target
	}
	p.Descriptor, p.target = sshDescriptor(), cmp.Or(p.custom.Host, target)
	p.name = cmp.Or(p.name, "ssh:"+strings.TrimPrefix(target, "ssh:"))
	if p.target == "" {
		return invalid("ssh needs a host, as in ssh:prod; to run the ssh program itself, use the pty_open tool, or: ptyctl open -- ssh HOST")
	}
	return nil
}

func (p *plan) checkSSH() error {
	c := p.custom
	switch {
	case !p.isSSH() && !p.req.SSH.onlyShell():
		return invalid("a port, jump, identity or ssh option applies only to ssh:HOST, not to %s", p.label())
	case !p.isSSH() && p.Dialect != presets.Container && p.req.SSH.Shell != "":
		return invalid("a remote shell applies only to ssh:HOST and containers, not to %s", p.label())
	case !p.isSSH() && (c.Host+c.Jump != "" || c.Port+len(c.Options) > 0):
		return fault.Errorf(presets.ErrInvalidConfig, `%s: %s has settings for ssh, but another base; remove them, or set base = "ssh"`, p.configName(), p.name)
	case !p.isSSH():
	case c.Args != nil || len(c.PathPrefix) > 0 || len(c.Executable) > 1:
		return fault.Errorf(presets.ErrInvalidConfig, "%s: %s is reached over ssh, so it takes no args or path_prefix, and one executable at most", p.configName(), p.name)
	case p.req.Mode == Pipe && p.req.Cwd != "" && !path.IsAbs(p.req.Cwd):
		return invalid("a kept shell over ssh takes only an absolute folder, not %s; or use cd in the command", p.req.Cwd)
	}
	return nil
}

// remote resolves a plan for ssh. Its Spec only describes it.
func (p *plan) remote() (Launch, error) {
	c, req := p.custom, p.req
	r := &Remote{Host: p.target, SSH: req.SSH, Command: req.Command, Env: p.extraEnv(), Clean: req.Clean, Login: req.Login}
	r.Shell = cmp.Or(r.Shell, cmp.Or(c.Executable...))
	// The first of an option counts, and an option is as explicit as a flag.
	if !slices.ContainsFunc(r.Options, hasKeyPrefix("port")) {
		r.Port = cmp.Or(r.Port, c.Port)
	}
	if !slices.ContainsFunc(r.Options, hasKeyPrefix("proxy")) {
		r.Jump = cmp.Or(r.Jump, c.Jump)
	}
	for _, key := range slices.Sorted(maps.Keys(c.Options)) {
		r.Options = append(slices.Clip(r.Options), key+"="+c.Options[key])
	}

	l := Launch{
		Remote: r, Spec: spawn.Spec{Executable: sshFamily, Args: []string{r.Host}},
		Preset: p.name, Cwd: cmp.Or(req.Cwd, c.Cwd), Probed: []string{}, Source: p.source, Overrode: p.overrode(),
		Encoding: p.encoding(),
	}
	l.Spec.Dir = l.Cwd
	if p.usesDaemon() {
		l.Daemon = p.daemon(r.Shell, req.Mode == Interactive)
		return l, nil
	}
	switch req.Mode {
	case Interactive:
		l.Hook = p.Hook
	case OneShot:
		l.Spec.Args = append(l.Spec.Args, req.Command)
	case Pipe:
		l.Dialect = presets.POSIX
		var err error
		l.Stdin, err = r.setPipeCommand(l.Cwd)
		return l, err
	}
	return l, nil
}

func hasKeyPrefix(prefix string) func(option string) bool {
	return func(option string) bool { return strings.HasPrefix(strings.ToLower(option), prefix) }
}

// setPipeCommand makes the command a POSIX shell that reads its input, since a dialect must
// be chosen before the login shell is known. That shell may read a start-up file, as zsh
// does, so its first input puts back the folder and variables.
func (r *Remote) setPipeCommand(dir string) (firstInput string, _ error) {
	start := `exec "$0" -s`
	if r.Shell == "" {
		r.Shell, start = "sh", `case $SHELL in */bash | */zsh) exec "$SHELL" -s ;; esac; exec sh -s`
	} else if d, _ := presets.Lookup(path.Base(r.Shell)); d.Dialect != presets.POSIX {
		return "", invalid("only a POSIX shell, such as bash, can be kept over ssh; open a session for %s", r.Shell)
	}
	var save, restore strings.Builder
	if dir != "" {
		save.WriteString(`export __ptyctl_kept="$PWD"; `)
		restore.WriteString(`cd "$__ptyctl_kept" || exit; unset __ptyctl_kept` + "\n")
	}
	for i, entry := range r.Env {
		name, _, _ := strings.Cut(entry, "=") // sshsess runs nothing unless it is an identifier.
		fmt.Fprintf(&save, `export __ptyctl_kept%d="$%s"; `, i, name)
		fmt.Fprintf(&restore, `export %[2]s="$__ptyctl_kept%[1]d"; unset __ptyctl_kept%[1]d`+"\n", i, name)
	}
	r.Command = save.String() + start
	return restore.String(), nil
}

// sshFindings lists the hosts in the user's ssh config. It connects to none.
func (m Machine) sshFindings() (found []Finding) {
	for _, home := range []string{m.getenv("HOME"), m.getenv("USERPROFILE")} {
		if !m.isAbs(home) || !m.exists(m.join(home, ".ssh")) {
			continue
		}
		for _, host := range sshconfig.Hosts(home) {
			found = append(found, Finding{
				Name: "ssh:" + host.Name, Group: sshFamily, Summary: sshDescriptor().Summary,
				Usable: true, Executable: sshFamily, FoundIn: host.File, Source: "builtin",
			})
		}
		break
	}
	return found
}
