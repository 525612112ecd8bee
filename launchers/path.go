package launchers

import (
	"errors"
	"io/fs"
	"path"
	"strings"
)

// path/filepath knows only the platform that it was built for, so the little
// that is needed of it is here, for the Machine's platform.

func hasDrive(p string) bool {
	return len(p) >= 2 && p[1] == ':' && 'a' <= p[0]|0x20 && p[0]|0x20 <= 'z'
}

func slashed(p string) string { return strings.ReplaceAll(p, `\`, "/") }

// splitVolume splits a Windows path after C: or \\server\share. Both parts have
// forward slashes.
func splitVolume(p string) (volume, rest string) {
	p = strings.TrimPrefix(slashed(p), "//?/")
	if hasDrive(p) {
		return p[:2], p[2:]
	}
	if unc, ok := strings.CutPrefix(p, "//"); ok {
		server, unc, _ := strings.Cut(unc, "/")
		share, rest, _ := strings.Cut(unc, "/")
		return "//" + server + "/" + share, "/" + rest
	}
	return "", p
}

// join joins and cleans a path.
func (m Machine) join(first string, more ...string) string {
	if !m.windows() {
		return path.Join(first, path.Join(more...))
	}
	volume, rest := splitVolume(first)
	return strings.ReplaceAll(volume+path.Join(rest, slashed(strings.Join(more, "/"))), "/", `\`)
}

func (m Machine) isAbs(p string) bool {
	if !m.windows() {
		return path.IsAbs(p)
	}
	volume, rest := splitVolume(p)
	return volume != "" && path.IsAbs(rest)
}

// abs expands a leading ~, and takes a relative path from dir.
func (m Machine) abs(dir, p string) string {
	p = m.expandHome(p)
	if m.isAbs(p) {
		return m.join(p)
	}
	if m.windows() && path.IsAbs(slashed(p)) {
		volume, _ := splitVolume(dir)
		return m.join(volume + p)
	}
	return m.join(dir, p)
}

func (m Machine) expandHome(p string) string {
	home := m.getenv("HOME")
	if m.windows() {
		home = m.getenv("USERPROFILE")
	}
	if home != "" && (p == "~" || strings.HasPrefix(p, "~/") || m.windows() && strings.HasPrefix(p, `~\`)) {
		return home + p[1:]
	}
	return p
}

func (m Machine) isBare(name string) bool {
	return !strings.Contains(name, "/") && (!m.windows() || !strings.ContainsAny(name, `\:`))
}

func (m Machine) listSeparator() string {
	if m.windows() {
		return ";"
	}
	return ":"
}

// programName returns what a path's program is called: "pwsh" for C:\x\Pwsh.exe.
func programName(p string) string {
	name := strings.ToLower(path.Base(slashed(p)))
	for _, ext := range []string{".exe", ".com", ".cmd", ".bat"} {
		name = strings.TrimSuffix(name, ext)
	}
	return name
}

// nativePath turns the /c/x of MSYS2 and the /cygdrive/c/x of Cygwin into C:\x.
func (m Machine) nativePath(p string) string {
	if !m.windows() || !strings.HasPrefix(p, "/") {
		return p
	}
	drive, rest, _ := strings.Cut(strings.TrimPrefix(p[1:], "cygdrive/"), "/")
	if len(drive) != 1 || !hasDrive(drive+":") {
		return p
	}
	return m.join(strings.ToUpper(drive) + ":/" + rest)
}

// localFolder returns the existing folder that cwd names for the caller.
func (m Machine) localFolder(cwd string) (string, error) {
	dir := m.nativePath(cwd)
	if m.windows() && !m.isAbs(dir) {
		if strings.HasPrefix(dir, "/") {
			return "", invalid(`the folder %s is on no drive; write it as C:\dir or /c/dir`, cwd)
		}
		if hasDrive(dir) {
			return "", invalid(`the folder %s is not a full path; write it as %s\%s`, cwd, dir[:2], dir[2:])
		}
	}
	dir = m.abs(m.Dir, dir)
	if !m.isAbs(dir) {
		return "", invalid("the current folder no longer exists; change to another, or give the folder's full path")
	}
	info, err := m.stat(dir)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", invalid("the folder %s does not exist; create it, or choose another", dir)
	case err != nil:
		return "", invalid("cannot use the folder %s: %v", dir, err)
	case !info.IsDir():
		return "", invalid("%s is a file, not a folder; choose a folder", dir)
	}
	return dir, nil
}
