package proc

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Fields of /proc/PID/stat, numbered as in proc_pid_stat(5).
const (
	statState      = 3
	statParent     = 4
	statSession    = 6
	statTerminal   = 7
	statForeground = 8
	statFlags      = 9
	statThreads    = 20
	statStarted    = 22
	statStack      = 28
	statIgnored    = 33
)

// A stat holds the fields of a stat file, from the state on.
type stat []string

// readStat reads the stat file in a process's or a thread's folder.
func readStat(dir string) (stat, bool) {
	data, _ := os.ReadFile(dir + "/stat")
	// The name before the state may hold spaces and parentheses.
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	return fields, len(fields) > statIgnored-statState
}

func (s stat) text(field int) string { return s[field-statState] }

func (s stat) number(field int) int {
	n, _ := strconv.Atoi(s.text(field))
	return n
}

func (s stat) ignores(signal unix.Signal) bool { return s.number(statIgnored)&(1<<(signal-1)) != 0 }

func procDir(pid int) string { return "/proc/" + strconv.Itoa(pid) }

func threadDir(pid, tid int) string { return procDir(pid) + "/task/" + strconv.Itoa(tid) }

// numbered returns the entries of a folder whose names are numbers.
func numbered(path string) []int {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	numbers := make([]int, 0, len(names))
	for _, name := range names {
		if name[0] <= '9' {
			n, _ := strconv.Atoi(name)
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// relatives is a tableReader. Reading a row is slow, so it reads only those that it must,
// or closing a thousand sessions would read a million.
func relatives(session int, known map[int]process) ([]process, error) {
	everyone := numbered("/proc")
	if len(everyone) == 0 {
		return nil, errors.New("/proc lists no process")
	}
	pids := slices.DeleteFunc(slices.Clone(everyone), func(pid int) bool {
		sid, _ := unix.Getsid(pid)
		_, isKnown := known[pid]
		return !isKnown && sid != session
	})
	if _, err := os.Stat("/proc/thread-self/children"); err != nil && len(pids) > 0 {
		pids = everyone // This kernel does not list a process's children.
	}
	table := map[int]process{}
	for i := 0; i < len(pids); i++ {
		if _, seen := table[pids[i]]; seen {
			continue
		}
		if p, ok := readProcess(pids[i]); ok {
			table[p.pid] = p
			pids = append(pids, childrenOf(p.pid)...)
		}
	}
	return slices.Collect(maps.Values(table)), nil
}

func readProcess(pid int) (process, bool) {
	s, ok := readStat(procDir(pid))
	if !ok {
		return process{}, false
	}
	return process{
		pid: pid, parent: s.number(statParent), session: s.number(statSession),
		zombie:  s.text(statState) == "Z" && s.number(statThreads) <= 1, // or only its first thread has ended
		started: s.text(statStarted), ignoresHUP: s.ignores(unix.SIGHUP),
	}, true
}

// startedOf returns a process's started, or nothing if there is no such process.
func startedOf(pid int) string {
	p, _ := readProcess(pid)
	return p.started
}

// Working reports whether a process of the group is on a processor. It is for where Probe does not tell.
func Working(group int) bool {
	return slices.ContainsFunc(groupMembers(group), func(pid int) bool {
		s, ok := readStat(procDir(pid))
		return ok && s.text(statState) == "R"
	})
}

// childrenOf returns the children of all a process's threads.
func childrenOf(pid int) []int {
	var children []int
	for _, tid := range numbered(procDir(pid) + "/task") {
		data, _ := os.ReadFile(threadDir(pid, tid) + "/children")
		for field := range strings.FieldsSeq(string(data)) {
			child, _ := strconv.Atoi(field)
			children = append(children, child)
		}
	}
	return children
}
