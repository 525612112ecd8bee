package harness

import (
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

// maxNamed bounds the presets that a description lists.
const maxNamed = 24

// An offer is what a model is told of a tool.
type offer struct {
	description string
	input       *schema
}

// A survey is what descriptions are tailored to.
type survey struct {
	entries  []Entry // those that are mounted together
	config   presets.Config
	os       string
	ownShell string   // the preset that runs when none is named
	others   []string // the other presets that are installed
}

func (c call) survey(entries []Entry) survey {
	machine := c.machine()
	s := survey{entries: entries, config: c.limits(), os: machine.OS}
	if len(entries) == 0 {
		s.entries = c.workingEntries(s.config)
	}
	s.ownShell = machine.Default(s.config)
	for _, f := range machine.Find(s.config) {
		if name := presetName(f); name != "" && name != s.ownShell {
			s.others = append(s.others, name)
		}
	}
	return s
}

// workingEntries returns the entries that can work on the caller's machine.
func (c call) workingEntries(config presets.Config) []Entry {
	entries := []Entry{PTY, Terminal, Shell}
	_, noClient := c.machine().Resolve(config, launchers.Request{Program: []string{"ssh"}}) // which reads the user's ssh config
	if noClient == nil && (spawn.Mode(config.Sandbox) == spawn.FullAccess || config.AllowUnconfined) {
		entries = append(entries, SSH)
	}
	if c.bridge(config).works() {
		entries = append(entries, WSL)
	}
	return entries
}

// presetName returns how a model names a finding, if it can use it.
func presetName(f launchers.Finding) string {
	switch {
	case !f.Usable || f.Group == "terminal" || f.Group == "reported" || f.Name == presets.Auto:
		return ""
	case f.Group == "container":
		return f.Name + ":IMAGE"
	case f.Group == "wsl":
		return f.Name + "[:DISTRO]"
	}
	return f.Name
}

func (s survey) has(entry Entry) bool { return slices.Contains(s.entries, entry) }

// syntax names the user's shell and its language, as in "zsh on macOS, POSIX syntax".
func (s survey) syntax() string {
	system := map[string]string{"linux": "Linux", "darwin": "macOS", "windows": "Windows", "freebsd": "FreeBSD"}[s.os]
	text := s.ownShell + " on " + system
	base, _, _ := strings.Cut(s.config.Presets[s.ownShell].Base, ":")
	if base == "" {
		base, _, _ = strings.Cut(s.ownShell, ":")
	}
	switch d, _ := presets.Lookup(base); {
	case d.Name == "powershell":
		return text + `, Windows PowerShell 5.1 syntax: $env:NAME, no &&`
	case d.Dialect == presets.PowerShell:
		return text + `, PowerShell syntax: $env:NAME`
	case d.Dialect == presets.Cmd:
		return text + `, cmd syntax: %NAME%, one line`
	case d.Dialect == presets.WSL:
		return text + `, POSIX syntax, C:\ is ` + s.config.WSLMountRoot + "/c"
	case d.Cygwin:
		return text + ", POSIX syntax, paths as C:/dir"
	case d.Dialect == presets.POSIX || d.Dialect == presets.Container:
		return text + ", POSIX syntax"
	case d.Dialect != "":
		return text + ", " + string(d.Dialect) + " syntax"
	}
	return text
}

// choices describes a parameter that names a preset.
func (s survey) choices() string {
	text := "default " + s.ownShell
	if len(s.others) == 0 {
		return text + ", the only one found"
	}
	text += "; also here: " + strings.Join(s.others[:min(len(s.others), maxNamed)], " ")
	if len(s.others) > maxNamed {
		text += " and more"
	}
	return text
}

// tailorAlias spares a model a second description of a pty tool that it has.
func tailorAlias(original operation) func(*offer, survey) {
	return func(o *offer, here survey) {
		if here.has(original.entry) {
			o.description = "The same as " + original.name + "."
			for _, p := range o.input.Properties {
				p.Description = ""
			}
		} else if original.tailor != nil {
			original.tailor(o, here)
		}
	}
}
