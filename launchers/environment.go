package launchers

import (
	"maps"
	"slices"
	"strings"
)

// An environment is a list of KEY=VALUE under one platform's rule for case.
type environment struct {
	entries  []string
	foldCase bool
}

// environment returns a copy of the caller's, which is never nil: a Spec with a
// nil Env would get the daemon's.
func (m Machine) environment() *environment {
	return &environment{append([]string{}, m.Env...), m.windows()}
}

// withoutCallersTerminal returns the caller's environment less what describes the
// terminal that the caller runs in, which is not the one that a session has.
func (m Machine) withoutCallersTerminal() []string {
	env := m.environment()
	for _, key := range []string{"TERM", "TERMCAP", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLUMNS", "LINES"} {
		env.unset(key)
	}
	return env.entries
}

func (m Machine) getenv(key string) string {
	return (&environment{m.Env, m.windows()}).get(key)
}

func (e *environment) hasKey(entry, key string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return name == key || e.foldCase && strings.EqualFold(name, key)
}

func (e *environment) get(key string) string {
	for _, entry := range slices.Backward(e.entries) {
		if e.hasKey(entry, key) {
			_, value, _ := strings.Cut(entry, "=")
			return value
		}
	}
	return ""
}

func (e *environment) unset(key string) {
	e.entries = slices.DeleteFunc(e.entries, func(entry string) bool { return e.hasKey(entry, key) })
}

func (e *environment) set(key, value string) {
	e.unset(key)
	e.entries = append(e.entries, key+"="+value)
}

// add sets each KEY=VALUE in turn.
func (e *environment) add(entries []string) {
	e.entries = append(e.entries, entries...) // as in a Spec, the last of a name counts
}

// apply sets a descriptor's variables, and removes those with no value.
func (e *environment) apply(vars map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(vars)) {
		if e.unset(key); vars[key] != "" {
			e.set(key, vars[key])
		}
	}
}

// prepend puts items at the front of a variable that holds a list.
func (e *environment) prepend(key, separator string, items []string) {
	if len(items) == 0 {
		return
	}
	value := strings.Join(items, separator)
	if old := e.get(key); old != "" {
		value += separator + old
	}
	e.set(key, value)
}

// extraEnv returns the variables that the user asked for, as KEY=VALUE.
func (p *plan) extraEnv() []string {
	var entries []string
	for key, value := range p.custom.Env {
		if !p.Unconfinable {
			value = p.m.expandHome(value)
		}
		entries = append(entries, key+"="+value)
	}
	slices.Sort(entries)
	return append(entries, p.req.Env...)
}

// pathPrefix returns the folders that the user wants at the front of PATH.
func (p *plan) pathPrefix() (dirs []string) {
	s := search{Machine: p.m, path: p.m.getenv("PATH")}
	for _, prefix := range p.custom.PathPrefix {
		paths, _ := s.expand(strings.TrimSpace(prefix))
		for _, dir := range paths {
			dirs = append(dirs, p.m.abs(p.m.Dir, p.m.nativePath(dir)))
		}
	}
	return dirs
}
