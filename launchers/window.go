package launchers

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

// A Window is a terminal program, ready to show one command.
type Window struct {
	Host string // the terminal program that was chosen

	// Spec may end at once, as tmux and wt.exe do, or last as long as the
	// window, as xterm does.
	Spec spawn.Spec
}

// Window returns the command that shows argv in a new window or tab of the
// named terminal program. With no name it picks the one that the caller sits
// in, or else the first that works here, the config's own before the built-in.
func (m Machine) Window(cfg presets.Config, host string, argv []string) (Window, error) {
	if len(argv) < 2 { // tmux and xterm would hand a lone word to a shell
		return Window{}, invalid("a window needs a program and at least one argument")
	}
	hosts := m.terminals(cfg)
	var names, reasons []string
	for _, t := range hosts {
		if names = append(names, t.Name); host != "" && host != t.Name {
			continue
		}
		f := m.findTerminal(cfg, t)
		if f.Usable {
			return m.window(t, f.Executable, argv)
		}
		if host != "" || len(t.On(m.OS)) > 0 {
			reasons = append(reasons, t.Name+": "+f.Note)
		}
	}
	if host != "" && len(reasons) == 0 {
		return Window{}, invalid("unknown terminal %q; use one of %s, or add [terminals.%s] to the config", host, strings.Join(names, ", "), host)
	}
	return Window{}, fault.Errorf(ErrNotInstalled, "no window can be opened (%s); use ptyctl attach in a terminal of your own", strings.Join(reasons, "; "))
}

// terminals returns the terminal programs in the order of preference.
func (m Machine) terminals(cfg presets.Config) []presets.Terminal {
	all := presets.Terminals()
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(cfg.Terminals))) {
		i := slices.IndexFunc(all, func(t presets.Terminal) bool { return t.Name == name })
		if i < 0 {
			all, i = slices.Insert(all, 0, presets.Terminal{Name: name}), 0
		}
		custom := cfg.Terminals[name]
		if len(custom.Executable) > 0 {
			all[i].Places = presets.Places{Unix: custom.Executable, Windows: custom.Executable}
		}
		if custom.Args != nil {
			all[i].Args = custom.Args
		}
	}
	outside := func(t presets.Terminal) int {
		if t.Inside != "" && m.getenv(t.Inside) != "" {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(all, func(a, b presets.Terminal) int { return cmp.Compare(outside(a), outside(b)) })
	return all
}

func (m Machine) findTerminal(cfg presets.Config, t presets.Terminal) Finding {
	s := search{Machine: m, path: m.getenv("PATH")}
	s.findFirst(t.On(m.OS))
	f := Finding{Name: t.Name, Group: "terminal", Summary: t.Summary, Source: "builtin"}
	f.Executable, f.FoundIn, f.Probed = s.found, s.foundIn, s.probed
	if _, ok := cfg.Terminals[t.Name]; ok {
		f.Source = "custom"
	}
	hasDisplay := len(t.Needs) == 0 || m.windows() || m.OS == "darwin" ||
		slices.ContainsFunc(t.Needs, func(key string) bool { return m.getenv(key) != "" })
	switch {
	case len(t.On(m.OS)) == 0:
		f.Note = "it does not run on this platform"
	case s.found == "":
		f.Note = "not installed: looked for " + strings.Join(s.probed, ", ")
	case t.Syntax == "tmux" && m.getenv(t.Inside) == "":
		f.Note = "cannot be driven from outside tmux"
	case !hasDisplay:
		f.Note = "cannot be driven without " + strings.Join(t.Needs, " or ")
	default:
		f.Usable = true
	}
	return f
}

func (m Machine) window(t presets.Terminal, executable string, argv []string) (Window, error) {
	spec := spawn.Spec{Executable: executable, Env: m.environment().entries, Dir: m.hostDir()}
	argv = slices.Clone(argv)
	switch t.Syntax {
	case "wt":
		// It splits at every semicolon, even in quotes, joins the words again with
		// no escapes, and expands variables.
		for i, arg := range argv {
			if strings.Contains(arg, `"`) || strings.Count(arg, "%") > 1 || strings.Contains(arg, " ") && strings.HasSuffix(arg, `\`) {
				return Window{}, invalid("%s would not pass on %s as it is; choose another terminal", t.Name, arg)
			}
			argv[i] = strings.ReplaceAll(arg, ";", `\;`)
		}
	case "tmux":
		// It ends a command at a word that ends in a semicolon.
		for i, arg := range argv {
			if head, ok := strings.CutSuffix(arg, ";"); ok {
				argv[i] = head + `\;`
			}
		}
	case "tabby":
		// Its parser takes options from anywhere on the line.
		if i := slices.IndexFunc(argv, func(arg string) bool { return strings.HasPrefix(arg, "-") }); i >= 0 {
			return Window{}, invalid("%s would take %s for an option of its own; choose another terminal", t.Name, argv[i])
		}
	case "cygwin":
		argv[0] = slashed(argv[0])
		spec.RawArgs = cygwinLine(slices.Concat(t.Args, argv))
	}
	spec.Args = slices.Concat(t.Args, argv)
	err := m.finishCommandLine(&spec)
	return Window{Host: t.Name, Spec: spec}, err
}
