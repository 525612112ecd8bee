package presets

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/ptyctl/ptyctl/internal/charset"
)

func (c *Config) fields() []field {
	return []field{
		textField("default_shell", &c.DefaultShell, nil),
		intField("max_sessions", &c.MaxSessions, 100_000),
		intField("tail_lines", &c.TailLines, math.MaxInt32),
		durationField("timeout", &c.Timeout),
		durationField("max_timeout", &c.MaxTimeout),
		intField("max_output_bytes", &c.MaxOutputBytes, math.MaxInt32),
		intField("max_spill_bytes", &c.MaxSpillBytes, math.MaxInt),
		durationField("grace", &c.Grace),
		optionalDurationField("keep_transcripts", &c.KeepTranscripts),
		durationField("remote_daemon_keep", &c.RemoteDaemonKeep),
		argsField("notify_command", &c.NotifyCommand),
		choiceField("sandbox", &c.Sandbox, func() []string {
			return []string{"read-only", "workspace-write", "danger-full-access"}
		}),
		boolField("allow_unconfined", &c.AllowUnconfined),
		boolField("allow_shell_choice", &c.AllowShellChoice),
		boolField("allow_background", &c.AllowBackground),
		textField("msys_root", &c.MSYSRoot, nil),
		choiceField("msys_subsystem", &c.MSYSSubsystem, func() []string {
			msys2, _ := Lookup("msys2")
			return slices.Sorted(maps.Keys(msys2.Subsystems))
		}),
		textField("wsl_distro", &c.WSLDistro, nil),
		textField("wsl_mount_root", &c.WSLMountRoot, func(root string) error {
			if !strings.HasPrefix(root, "/") || strings.Contains(root, `\`) {
				return fmt.Errorf(`want an absolute Linux path such as "/mnt", not %s`, quote(root))
			}
			return nil
		}),
	}
}

func (c *Custom) fields() []field {
	return []field{
		textField("base", &c.Base, notEmpty),
		pathsField("executable", &c.Executable),
		argsField("args", &c.Args),
		pathsField("path_prefix", &c.PathPrefix),
		textField("cwd", &c.Cwd, nil),
		boolField("login", &c.Login),
		textField("encoding", &c.Encoding, func(name string) error {
			_, err := charset.Lookup(name)
			return err
		}),
		textField("shell", &c.Shell, notEmpty),
		boolField("remote_daemon", &c.RemoteDaemon),
		textField("host", &c.Host, notEmpty),
		intField("port", &c.Port, math.MaxUint16),
		textField("jump", &c.Jump, nil),
		tableField("env", `{ NAME = "value" }`),
		tableField("options", `{ ServerAliveInterval = "30" }`),
	}
}

func (t *CustomTerminal) fields() []field {
	return []field{pathsField("executable", &t.Executable), argsField("args", &t.Args)}
}

func (m *GroupMember) fields() []field {
	return []field{textField("preset", &m.Preset, nil), textField("cwd", &m.Cwd, nil), linesField("run", &m.Run)}
}

// tableField only checks that a key is a table. Its members have fields of their own.
func tableField(name, example string) field {
	return field{name: name, kind: unstable.Table, set: func(v value) error {
		if v.kind != unstable.Table && v.kind != unstable.InlineTable {
			return fmt.Errorf("want a table such as %s, not %s", example, v)
		}
		return nil
	}}
}

// visit calls f with the field that a key names, and keeps what f sets.
func (c *Config) visit(key []string, f func(field) error) error {
	tables := []field{tableField("presets", "[presets.NAME]"), tableField("terminals", "[terminals.NAME]"), tableField("groups", "[groups.NAME]")}
	if len(key) == 1 || !slices.ContainsFunc(tables, func(table field) bool { return table.name == key[0] }) {
		return visitIn(append(c.fields(), tables...), key, f)
	}
	name, rest := key[1], key[2:]
	if name == "" || name[0] == '-' || strings.ContainsAny(name, `:/\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return errors.New(`a name cannot be empty, start with -, or contain : / or \`)
	}
	if key[0] == "groups" {
		return c.visitGroup(name, rest, f)
	}
	preset, terminal := c.Presets[name], c.Terminals[name]
	var err error
	switch {
	case len(rest) == 0:
		err = f(tableField(name, "["+joinKey(key)+"]"))
	case key[0] == "terminals":
		err = visitIn(terminal.fields(), rest, f)
	case len(rest) == 2 && rest[0] == "env":
		err = f(memberField(rest[1], &preset.Env))
	case len(rest) == 2 && rest[0] == "options":
		err = f(memberField(rest[1], &preset.Options))
	case strings.IndexAny(rest[0], "0123456789") == 0: // [presets.python3.12]
		err = fmt.Errorf("a name with a dot needs quotes, as in presets.%s", quote(name+"."+rest[0]))
	default:
		err = visitIn(preset.fields(), rest, f)
	}
	switch {
	case err != nil:
	case key[0] == "terminals":
		c.Terminals = withKey(c.Terminals, name, terminal)
	default:
		c.Presets = withKey(c.Presets, name, preset)
	}
	return err
}

func (c *Config) visitGroup(name string, rest []string, f func(field) error) (err error) {
	group := slices.Clone(c.Groups[name])
	if len(rest) == 0 {
		err = f(tableField(name, "[groups."+joinKey([]string{name})+"]"))
	} else {
		i := slices.IndexFunc(group, func(m GroupMember) bool { return m.Name == rest[0] })
		if i < 0 {
			i, group = len(group), append(group, GroupMember{Name: rest[0]})
		}
		if len(rest) == 1 {
			err = f(tableField(rest[0], `{ preset = "bash", cwd = "~/shop", run = "make" }`))
		} else {
			err = visitIn(group[i].fields(), rest[1:], f)
		}
	}
	if err == nil {
		c.Groups = withKey(c.Groups, name, group)
	}
	return err
}

func withKey[V any](m map[string]V, key string, v V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = v
	return m
}

func visitIn(fields []field, key []string, f func(field) error) error {
	names := make([]string, len(fields))
	for i, fld := range fields {
		names[i] = fld.name
	}
	i := slices.Index(names, key[0])
	switch {
	case i >= 0 && len(key) == 1:
		return f(fields[i])
	case i >= 0:
		return fmt.Errorf("%s has no key %s", key[0], joinKey(key[1:]))
	case slices.ContainsFunc(new(Config).fields(), func(top field) bool { return top.name == key[0] }):
		return errors.New("this key belongs at the top of the file, above the first [table]")
	}
	return errors.New("unknown key; " + suggest(key[0], names))
}
