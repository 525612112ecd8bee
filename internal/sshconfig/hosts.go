package sshconfig

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Host is a name that a config defines.
type Host struct {
	Name string
	File string // where it is first defined
}

// Hosts lists the hosts of the config in a home folder and the files that it
// includes, without patterns and without those that are logged in to as git. It
// runs nothing, so it does not evaluate Match.
func Hosts(home string) []Host {
	l := newLister(home)
	l.include(filepath.Join(home, ".ssh", "config"), []string{"*"})
	return slices.DeleteFunc(l.hosts, func(h Host) bool { return l.user(h.Name) == "git" })
}

type lister struct {
	home         string
	read, listed map[string]bool
	hosts        []Host
	users        map[string]string // of the hosts that no earlier rule gave one
	rules        []userRule
	fileLists    options // each line that names files of host keys
}

func newLister(home string) *lister {
	return &lister{home: home, read: map[string]bool{}, users: map[string]string{}, listed: map[string]bool{}}
}

// A userRule is a User line whose Host line has patterns.
type userRule struct {
	patterns []string
	user     string
}

// include reads a file, whose first lines belong to the block with these patterns.
func (l *lister) include(file string, patterns []string) {
	reading := file + "\n" + strings.Join(patterns, " ") // Several blocks may share a file.
	if l.read[reading] {
		return
	}
	l.read[reading] = true
	data, _ := os.ReadFile(file) // To ssh too, a missing file is an empty one.
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		key, value := splitOption(line)
		switch args := words(value); strings.ToLower(key) {
		case "host":
			patterns = args
			l.addHosts(args, file)
		case "match":
			patterns = nil
		case "user":
			l.addUser(patterns, strings.Join(args, " "))
		case "userknownhostsfile", "globalknownhostsfile", "revokedhostkeys":
			l.fileLists = append(l.fileLists, option{key, value})
		case "include":
			for _, arg := range args {
				for _, file := range l.glob(arg) {
					l.include(file, patterns)
				}
			}
		}
	}
}

// glob returns the files that an Include names. Unlike Go's patterns, those of ssh negate
// with [!, and leave out hidden files, such as an editor's copies.
func (l *lister) glob(pattern string) []string {
	pattern = resolver{Local: Local{Dir: filepath.Join(l.home, ".ssh")}, home: l.home}.path(pattern)
	files, _ := filepath.Glob(strings.ReplaceAll(pattern, "[!", "[^")) // A bad pattern matches nothing.
	hidden := func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }
	return slices.DeleteFunc(files, func(file string) bool { return hidden(file) && !hidden(pattern) })
}

func (l *lister) addHosts(names []string, file string) {
	for _, name := range names {
		if checkHost(name) == nil && !l.listed[name] {
			l.listed[name] = true
			l.hosts = append(l.hosts, Host{name, file})
		}
	}
}

// addUser keeps plain names apart from patterns, so that a generated config of
// thousands of hosts is not matched against itself.
func (l *lister) addUser(patterns []string, user string) {
	if strings.ContainsAny(strings.Join(patterns, ""), "*?!") {
		l.rules = append(l.rules, userRule{patterns, user})
		return
	}
	for _, name := range patterns {
		if l.user(name) == "" {
			l.users[name] = user
		}
	}
}

// user returns the first User that applies to a host.
func (l *lister) user(name string) string {
	if user, ok := l.users[name]; ok {
		return user
	}
	for _, rule := range l.rules {
		if MatchList(rule.patterns, name) {
			return rule.user
		}
	}
	return ""
}
