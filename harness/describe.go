package harness

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

// maxListedPresets bounds the presets that a description lists.
const maxListedPresets = 24

// A toolDescription is what a model is told about a tool.
type toolDescription struct {
	text  string
	input *schema
}

// A machineInfo holds the facts about a machine to which tool descriptions are adapted.
type machineInfo struct {
	entries      []Entry // those that are mounted together
	config       presets.Config
	os           string
	defaultShell string   // the preset that runs when none is named
	otherPresets []string // the other presets that are installed
}

func (c call) machineInfo(entries []Entry) machineInfo {
	machine := c.machine()
	m := machineInfo{entries: entries, config: c.configOrDefaults(), os: machine.OS}
	if len(entries) == 0 {
		m.entries = c.workingEntries(m.config)
	}
	m.defaultShell = machine.Default(m.config)
	for _, f := range machine.Find(m.config) {
		if name := presetName(f); name != "" && name != m.defaultShell {
			m.otherPresets = append(m.otherPresets, name)
		}
	}
	return m
}

// workingEntries returns the entries that can work on the caller's machine.
func (c call) workingEntries(config presets.Config) []Entry {
	entries := []Entry{PTY, Terminal, Shell}
	_, noClient := c.machine().Resolve(config, launchers.Request{Program: []string{"ssh"}}) // which reads the user's ssh config
	if noClient == nil && (spawn.Mode(config.Sandbox) == spawn.FullAccess || config.AllowUnconfined) {
		entries = append(entries, SSH)
	}
	if c.bridge(config).Available() {
		entries = append(entries, WSL)
	}
	return entries
}

// presetName returns how a model names a finding, if it can use it.
func presetName(f launchers.Finding) string {
	switch {
	case !f.Usable || f.Group == "terminal" || f.Group == "reported" || f.Name == presets.Auto:
		return ""
	case f.Name == "kube":
		return "kube:[NAMESPACE/]POD"
	case f.Group == "container" && strings.HasSuffix(f.Name, "-exec"):
		return f.Name + ":NAME"
	case f.Group == "container":
		return f.Name + ":IMAGE"
	case f.Group == "wsl":
		return f.Name + "[:DISTRO]"
	}
	return f.Name
}

func (m machineInfo) hasEntry(entry Entry) bool { return slices.Contains(m.entries, entry) }

// isWSL reports whether a preset, as a model names it, opens a WSL distribution.
func (m machineInfo) isWSL(preset string) bool {
	return strings.HasPrefix(cmp.Or(m.config.Presets[preset].Base, preset), "wsl")
}

// describeShell names the user's shell and its language, as in "zsh on macOS, POSIX syntax".
func (m machineInfo) describeShell() string {
	system := map[string]string{"linux": "Linux", "darwin": "macOS", "windows": "Windows", "freebsd": "FreeBSD"}[m.os]
	text := m.defaultShell + " on " + system
	base, _, _ := strings.Cut(m.config.Presets[m.defaultShell].Base, ":")
	if base == "" {
		base, _, _ = strings.Cut(m.defaultShell, ":")
	}
	switch d, _ := presets.Lookup(base); {
	case d.Name == "powershell":
		return text + `, Windows PowerShell 5.1 syntax: $env:NAME, no &&`
	case d.Dialect == presets.PowerShell:
		return text + `, PowerShell syntax: $env:NAME`
	case d.Dialect == presets.Cmd:
		return text + `, cmd syntax: %NAME%, one line`
	case d.Dialect == presets.WSL:
		return text + `, POSIX syntax, C:\ is ` + m.config.WSLMountRoot + "/c"
	case d.Cygwin:
		return text + ", POSIX syntax, paths as C:/dir"
	case d.Dialect == presets.POSIX || d.Dialect == presets.Container:
		return text + ", POSIX syntax"
	case d.Dialect != "":
		return text + ", " + string(d.Dialect) + " syntax"
	}
	return text
}

// describePresets describes a parameter that names a preset.
func (m machineInfo) describePresets() string {
	text := "default " + m.defaultShell
	if len(m.otherPresets) == 0 {
		return text + ", the only one found"
	}
	text += "; also here: " + strings.Join(m.otherPresets[:min(len(m.otherPresets), maxListedPresets)], " ")
	if len(m.otherPresets) > maxListedPresets {
		text += " and more"
	}
	return text
}

// adaptAlias describes a second name for a pty tool. If the model has the original
// too, it only refers to that, to save tokens.
func adaptAlias(original operation) func(*toolDescription, machineInfo) {
	return func(d *toolDescription, machine machineInfo) {
		if machine.hasEntry(original.entry) {
			d.text = "The same as " + original.name + "."
			for _, p := range d.input.Properties {
				p.Description = ""
			}
		} else if original.adapt != nil {
			original.adapt(d, machine)
		}
	}
}
