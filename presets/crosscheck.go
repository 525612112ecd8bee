package presets

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// crossCheck reports what is wrong between keys, each of which is good alone.
func (c *Config) crossCheck(report func(message string, key ...string)) {
	if shell := c.DefaultShell; !strings.ContainsAny(family(shell), `/\`) && !isDrivePath(shell) {
		if message := c.unknownShell(shell); message != "" {
			report(message, "default_shell")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Presets)) {
		custom := c.Presets[name]
		_, isBuiltin := Lookup(name)
		switch {
		case custom.Base != "":
			if message := c.unknownPreset(custom.Base); message != "" {
				report(message, "presets", name, "base")
			} else if c.basedOnItself(name) {
				report("the preset is based on itself; give it a built-in base", "presets", name, "base")
			}
		case !isBuiltin && name != Auto && len(custom.Executable) == 0 && custom.Host == "":
			report(`a preset needs a base, such as base = "bash", or an executable`, "presets", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Groups)) {
		for _, member := range c.Groups[name] {
			if message := c.unknownShell(member.Preset); message != "" {
				report(message, "groups", name, member.Name, "preset")
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Terminals)) {
		isBuiltin := slices.ContainsFunc(builtin().Terminals, func(t Terminal) bool { return t.Name == name })
		if !isBuiltin && len(c.Terminals[name].Executable) == 0 {
			report("a terminal needs an executable", "terminals", name)
		}
	}
}

func family(preset string) string {
	name, _, _ := strings.Cut(preset, ":")
	return name
}

func isDrivePath(s string) bool { return len(s) > 2 && s[1] == ':' && (s[2] == '\\' || s[2] == '/') }

// unknownShell is unknownPreset where nothing means the default shell.
func (c *Config) unknownShell(preset string) string { return c.unknownPreset(cmp.Or(preset, Auto)) }

// unknownPreset returns a message if no preset has this name.
func (c *Config) unknownPreset(preset string) string {
	name := family(preset)
	_, isCustom := c.Presets[name]
	if _, isBuiltin := Lookup(name); isCustom || isBuiltin || name == Auto || name == "ssh" {
		return ""
	}
	names := append(slices.Sorted(maps.Keys(c.Presets)), Auto)
	for _, d := range builtin().Presets {
		names = append(names, d.Name)
	}
	return fmt.Sprintf("there is no preset %s; %s", quote(name), suggest(name, names))
}

// basedOnItself follows bases as launchers does: a name that comes round again
// means the built-in preset, so it is a loop only if there is none.
func (c *Config) basedOnItself(name string) bool {
	if _, isBuiltin := Lookup(name); isBuiltin || name == Auto {
		return false
	}
	at := name
	for range c.Presets {
		if at = family(c.Presets[at].Base); at == name || at == "" {
			return at == name
		}
	}
	return false
}
