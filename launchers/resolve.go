package launchers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

// Resolve decides exactly what a request runs on this machine. It starts no
// process, and never falls back to another shell or folder. It refuses, in this
// order: an unknown preset; an executable that belongs to another preset; an
// option that the preset cannot take; whatever Request.Admit refuses; a bad
// folder; a missing executable. The caller must Release the launch, even if it
// starts nothing.
func (m Machine) Resolve(cfg presets.Config, req Request) (Launch, error) {
	if req.Mode == Interactive {
		m.Env = m.withoutCallersTerminal()
	}
	p, err := m.choose(cfg, req)
	if err != nil {
		return Launch{}, err
	}
	p.req.Login = req.Login || p.custom.Login && req.Mode == Interactive && !req.Clean
	if err := p.checkOptions(); err != nil {
		return Launch{}, err
	}
	if err := p.encodeCommand(); err != nil {
		return Launch{}, err
	}
	if req.Admit != nil {
		if err := req.Admit(p.name, !p.Unconfinable); err != nil {
			return Launch{}, err
		}
	}
	if p.isSSH() {
		return p.remote()
	}
	cwd, err := p.folder()
	if err != nil {
		return Launch{}, err
	}
	hit, err := p.locate(cwd)
	if err != nil {
		return Launch{}, err
	}

	l := Launch{
		Spec:    spawn.Spec{Executable: hit.found, Dir: cwd},
		Dialect: p.Dialect, Preset: p.name, Cwd: cwd, Probed: hit.probed,
		Source: p.source, Overrode: p.overrode(), Confinable: !p.Unconfinable, Encoding: p.encoding(),
	}
	if req.Mode == Interactive && !p.usesDaemon() {
		l.Hook = p.Hook
	}
	if req.Mode == Pipe {
		l.Dialect = p.shell().Dialect // that of the shell inside WSL or a container
	}
	if req.Mode == Pipe && l.Dialect == presets.CShell {
		l.Stdin = cshLiteral
	}
	switch {
	case p.usesDaemon():
		p.buildDaemon(&l)
	case p.Dialect == presets.WSL:
		err = p.buildWSL(&l)
	case p.Dialect == presets.Container:
		err = p.buildContainer(&l)
	default:
		err = p.buildLocal(&l)
	}
	if err == nil {
		err = m.finishCommandLine(&l.Spec)
	}
	if err != nil {
		l.Release()
		return Launch{}, err
	}
	if p.needsUTF8Console() {
		useUTF8Console(&l.Spec)
	}
	return l, nil
}

func (p *plan) checkOptions() error {
	req, shell := p.req, p.shell()
	for _, entry := range req.Env {
		if key, _, ok := strings.Cut(entry, "="); !ok || key == "" {
			return invalid("%q is not a variable; write it as KEY=VALUE", entry)
		}
	}
	texts := slices.Concat(req.Env, req.Program, []string{req.Command, req.Cwd, req.SSH.Shell, p.target})
	if slices.ContainsFunc(texts, func(s string) bool { return strings.ContainsRune(s, 0) }) {
		return invalid("a command, folder or variable cannot contain a NUL character")
	}
	if err := cmp.Or(p.checkSSH(), p.checkDaemon(), p.checkContainerShell()); err != nil {
		return err
	}
	name := p.label()
	switch {
	case p.NoOpen != "" && (req.Mode == Interactive || p.Run == nil):
		return invalid("%s cannot be opened: %s", name, p.NoOpen)
	case p.Dialect != presets.WSL && (req.User != "" || req.Distro != ""):
		return invalid("a user or a distribution applies only to wsl, not to %s", name)
	case req.Login && shell.Login == nil:
		return invalid("%s has no login mode; leave out --login, or take login = true out of its preset", name)
	case req.Login && shell.LoginAlone && (req.Clean || req.Mode != Interactive):
		return invalid("%s takes --login only when it is opened, and not with --clean", name)
	case req.Mode == OneShot && shell.Run == nil:
		return invalid("ptyctl does not know how to hand %s a command; give a preset that has a base", name)
	case req.Mode == Pipe && shell.Pipe == nil:
		return invalid("%s cannot be kept as a pipe shell; open a session instead", name)
	case req.Mode == Version && p.Version == nil:
		return invalid("%s cannot be asked for its version", name)
	case req.Mode == OneShot && p.Dialect == presets.Cmd && strings.ContainsAny(strings.TrimSpace(req.Command), "\r\n"):
		return invalid("cmd runs only the first line of a command; join the lines with & or &&, or use a .cmd file")
	case p.Dialect == presets.WSL:
		return p.checkWSL()
	case p.Dialect == presets.Container:
		return p.checkContainer()
	}
	return nil
}

// folder returns the folder to start in, as the program sees it.
func (p *plan) folder() (string, error) {
	cwd := cmp.Or(p.req.Cwd, p.custom.Cwd)
	switch p.Dialect {
	case presets.WSL:
		return p.wslFolder(cwd)
	case presets.Container:
		if cwd != "" && !strings.HasPrefix(cwd, "/") {
			return "", invalid("the folder %s is inside the container, so it must be an absolute Linux path", cwd)
		}
		return cwd, nil
	}
	dir, err := p.m.localFolder(cwd)
	if err != nil && p.req.Cwd == "" && cwd != "" {
		return "", fmt.Errorf("%w (it is the cwd of %s in %s)", err, p.name, p.configName())
	}
	if p.Dialect == presets.Cmd && strings.HasPrefix(dir, `\\`) {
		// cmd would start in the Windows folder instead.
		return "", invalid("cmd cannot start in the network folder %s; map it to a drive, or use pwsh", dir)
	}
	return dir, err
}

// hostDir is where a program starts whose work happens somewhere else.
func (m Machine) hostDir() string {
	dir, _ := m.localFolder("") // if the caller's folder is gone, any will do
	return dir
}
