// Package wslpath converts between the two names that a file has inside WSL:
// C:\Users\me and /mnt/c/Users/me. It never looks at a file.
package wslpath

import (
	"errors"
	"fmt"
	"path"
	"strings"
)

// A Mapping is how one distribution sees Windows.
type Mapping struct {
	Root   string // where the drives are mounted, such as /mnt
	Distro string // its name; empty if that is not known
}

// A Path is a file's two names.
type Path struct {
	Linux   string `json:"linux"`
	Windows string `json:"windows"` // empty off the drives, if the distribution's name is not known
}

// Drive returns the root of the drive that p is on, if it is on one.
func (m Mapping) Drive(p Path) (root Path, ok bool) {
	if !hasDrive(p.Windows) {
		return Path{}, false
	}
	return m.onDrive(p.Windows[:1], ""), true
}

// Resolve returns both names of a path that is given by either. A relative one
// starts from dir, which is a Linux path.
func (m Mapping) Resolve(dir, name string) (Path, error) {
	if len(name) > 1 && name[0] == '"' && name[len(name)-1] == '"' { // as Explorer copies it
		name = name[1 : len(name)-1]
	}
	slashed := strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "//?/")
	switch {
	case strings.TrimSpace(name) == "":
		return Path{}, errors.New(`the path is empty; give one such as C:\Users`)
	case strings.ContainsFunc(name, func(r rune) bool { return r < ' ' }):
		return Path{}, fmt.Errorf(`the path %q has a control character; in JSON write each \ as \\, or use /`, name)
	case hasDrive(slashed):
		return m.fromDrive(name, slashed)
	case strings.HasPrefix(slashed, "//"):
		return m.fromShare(name, slashed[2:])
	case name[0] == '/':
		return m.fromLinux(name), nil
	case strings.ContainsAny(name[:1], `\%~`) && !strings.HasPrefix(name, "~$") || strings.HasPrefix(name, "$env:"):
		return Path{}, fmt.Errorf(`the path %s names no drive, and variables are not expanded; write it in full, as in C:\Users\me`, name)
	}
	return m.fromLinux(path.Join(dir, slashed)), nil
}

func (m Mapping) fromDrive(name, slashed string) (Path, error) {
	rest := slashed[2:]
	if rest != "" && rest[0] != '/' {
		return Path{}, fmt.Errorf(`%s is not a full path; write it as %s\%s`, name, slashed[:2], rest)
	}
	if i := strings.IndexAny(rest, `<>:"|?*`); i >= 0 {
		return Path{}, fmt.Errorf("%s has a %c, which no Windows file name has; patterns are not expanded", name, rest[i])
	}
	return m.onDrive(slashed[:1], rest), nil
}

func (m Mapping) fromShare(name, share string) (Path, error) {
	server, share, _ := strings.Cut(share, "/")
	distro, rest, _ := strings.Cut(share, "/")
	switch {
	case !strings.EqualFold(server, "wsl$") && !strings.EqualFold(server, "wsl.localhost"):
		return Path{}, fmt.Errorf("%s is a network path, which WSL has not mounted; reach it with a PowerShell command", name)
	case !strings.EqualFold(distro, m.Distro) || distro == "":
		return Path{}, fmt.Errorf("%s is not in this distribution (WSL_DISTRO_NAME is %q); reach it with a PowerShell command", name, m.Distro)
	}
	return m.fromLinux("/" + rest), nil
}

func (m Mapping) fromLinux(name string) Path {
	name = path.Clean(name)
	if mounted, ok := strings.CutPrefix(name, strings.TrimSuffix(path.Clean(m.Root), "/")+"/"); ok {
		if drive, rest, _ := strings.Cut(mounted, "/"); IsDrive(drive) {
			return m.onDrive(drive, rest)
		}
	}
	if m.Distro == "" {
		return Path{Linux: name}
	}
	return Path{name, `\\wsl.localhost\` + m.Distro + strings.ReplaceAll(name, "/", `\`)}
}

// onDrive cleans rest first, since on Windows .. does not lead off a drive.
func (m Mapping) onDrive(letter, rest string) Path {
	rest = path.Clean("/" + rest)
	return Path{path.Join(m.Root, strings.ToLower(letter), rest), strings.ToUpper(letter) + ":" + strings.ReplaceAll(rest, "/", `\`)}
}

// IsDrive reports whether a folder of this name under the root is a drive.
func IsDrive(name string) bool { return len(name) == 1 && 'a' <= name[0] && name[0] <= 'z' }

func hasDrive(p string) bool { return len(p) >= 2 && p[1] == ':' && IsDrive(strings.ToLower(p[:1])) }
