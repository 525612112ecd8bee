package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Fields of /proc/PID/stat, numbered as in proc_pid_stat(5).
const (
	statState      = 3
	statParent     = 4
	statGroup      = 5
	statSession    = 6
	statTerminal   = 7
	statForeground = 8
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

func procDir(pid int) string { return "/proc/" + strconv.Itoa(pid) }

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

// relatives returns a part of the process table that includes the session, the
// known processes and all their descendants. Reading a row is slow, so it reads
// none when a cheaper call shows that nobody is left.
func relatives(session int, known map[int]process) []process {
	pids := numbered("/proc")
	alive := false
	for _, pid := range pids {
		sid, _ := unix.Getsid(pid)
		if _, ok := known[pid]; ok || sid == session {
			alive = true
			break
		}
	}
	if !alive {
		return nil
	}
	var table []process
	for _, pid := range pids {
		if sid, _ := unix.Getsid(pid); sid == 0 { // a thread of the kernel
			continue
		}
		s, ok := readStat(procDir(pid))
		if !ok {
			continue
		}
		p := process{
			pid: pid, parent: s.number(statParent), group: s.number(statGroup), session: s.number(statSession),
			state: s.text(statState)[0], started: s.text(statStarted),
			deaf: s.number(statIgnored)&(1<<(unix.SIGHUP-1)) != 0,
		}
		if p.state == 'Z' && s.number(statThreads) > 1 { // Only its first thread has ended.
			p.state = 'S'
		}
		table = append(table, p)
	}
	return table
}

// ProgramOf returns what a process is running, if that can be seen.
func ProgramOf(pid int) (Program, bool) {
	s, ok := readStat(procDir(pid))
	cmdline, err := os.ReadFile(procDir(pid) + "/cmdline")
	if !ok || err != nil || len(cmdline) == 0 {
		return Program{}, false
	}
	args := strings.Split(strings.TrimSuffix(string(cmdline), "\x00"), "\x00")
	return Program{Args: args, Image: s.text(statStack)}, true
}
