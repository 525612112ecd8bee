package launchers

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/ptyctl/ptyctl/presets"
)

// isPlainName reports whether a name is safe to pass to wsl.exe, which may
// parse its arguments a second time.
func isPlainName(name string) bool {
	return !strings.HasPrefix(name, "-") && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	})
}

func (p *plan) mountRoot() string {
	return cmp.Or(p.cfg.WSLMountRoot, presets.DefaultConfig().WSLMountRoot)
}

func (p *plan) checkWSL() error {
	if p.target != "" && p.req.Distro != "" && !strings.EqualFold(p.target, p.req.Distro) {
		return invalid("two distributions were given, %s and %s; choose one", p.target, p.req.Distro)
	}
	p.target = cmp.Or(p.target, p.req.Distro, p.cfg.WSLDistro)
	switch {
	case !isPlainName(p.target):
		return invalid("%q is not a distribution's name; list them with: ptyctl presets", p.target)
	case !isPlainName(strings.TrimSuffix(p.req.User, "$")):
		return invalid("%q is not a user name: use letters, digits, '.', '_' and '-', and do not start with '-'", p.req.User)
	case !path.IsAbs(p.mountRoot()):
		return invalid("wsl_mount_root is %q, but must be an absolute Linux path such as /mnt", p.mountRoot())
	case len(p.custom.PathPrefix) > 0:
		return invalid("path_prefix does not reach inside wsl; remove it from %s", p.name)
	}
	return nil
}

// wslFolder returns the Linux path of a folder. A path into a distribution
// chooses that distribution, if none was chosen.
func (p *plan) wslFolder(cwd string) (string, error) {
	if cwd == "~" {
		return cwd, nil
	}
	if strings.HasPrefix(slashed(cwd), "~/") {
		return "", invalid("wsl takes ~ only by itself; write %s in full, as in /home/USER/%s", cwd, slashed(cwd)[2:])
	}
	if path.IsAbs(cwd) && !strings.HasPrefix(cwd, "//") {
		return path.Clean(cwd), nil
	}
	if !p.m.windows() {
		return cwd, nil // wsl is about to be refused as not installed
	}

	volume, rest := splitVolume(p.m.abs(p.m.Dir, cwd))
	unc, isUNC := strings.CutPrefix(volume, "//")
	if !isUNC {
		dir, err := p.m.localFolder(cwd)
		if err != nil {
			return "", err
		}
		return path.Join(p.mountRoot(), strings.ToLower(dir[:1]), rest), nil
	}
	server, distro, _ := strings.Cut(unc, "/")
	folder := p.m.join(volume + rest)
	switch {
	case !slices.Contains([]string{"wsl$", "wsl.localhost"}, strings.ToLower(server)) || distro == "" || !isPlainName(distro):
		return "", invalid(`wsl cannot start in the network folder %s; give a Linux path, X:\dir or \\wsl$\DISTRO\dir`, folder)
	case p.target != "" && !strings.EqualFold(p.target, distro):
		return "", invalid("the folder %s is in %s, not in %s; use wsl:%s, or another folder", folder, distro, p.target, distro)
	}
	p.target = cmp.Or(p.target, distro)
	return rest, nil
}

// wslOptions returns the options that choose the distribution and the user.
func (p *plan) wslOptions() (args []string) {
	if p.target != "" {
		args = append(args, "-d", p.target)
	}
	if p.req.User != "" {
		args = append(args, "-u", p.req.User)
	}
	return args
}

// startsOwnWSLShell reports whether wsl.exe gets no command, and so starts the user's own
// shell as a login shell.
func (p *plan) startsOwnWSLShell() bool {
	return p.req.Mode == Interactive && p.inner == nil && !p.req.Clean && p.custom.Args == nil
}

func (p *plan) buildWSL(l *Launch) error {
	args := append(p.wslOptions(), "--cd", l.Cwd)

	shell := p.shell()
	command := append([]string{shell.Name}, p.arguments(shell, p.req.Login)...)
	switch {
	case p.req.Mode == OneShot:
		// The command travels on stdin, where nothing parses it twice. It is one
		// statement, so whatever follows it there is the command's own input.
		l.Stdin = "exec " + posixLine(command) + "\n"
		if shell.Name == "sh" || shell.Name == "busybox" { // the distribution may have no bash
			args = append(append(args, "-e", shell.Name), shell.Lead...)
		} else {
			args = append(args, "-e", "bash")
		}
	case p.startsOwnWSLShell():
	default:
		args = append(append(args, "-e"), command...)
	}

	env := p.m.environment()
	env.apply(p.Env)
	var shared []string
	for _, entry := range p.extraEnv() {
		key, value, _ := strings.Cut(entry, "=")
		if strings.ContainsAny(key, ":/") {
			return invalid("the variable %q cannot cross into wsl, because its name has : or /", key)
		}
		if env.set(key, value); key != "WSLENV" {
			shared = append(shared, key)
		}
	}
	env.prepend("WSLENV", ":", shared)
	l.Spec.Args, l.Spec.Env, l.Spec.Dir = args, env.entries, p.m.hostDir()
	return nil
}
