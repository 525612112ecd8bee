package proc

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ptyctl/ptyctl/internal/turn"
)

// relatives returns the whole process table.
func relatives(int, map[int]process) ([]process, error) {
	rows, err := readKinfo("kern.proc.proc")
	table := make([]process, len(rows))
	for i, row := range rows {
		table[i] = row.process
	}
	return table, err
}

func readKinfo(name string, args ...int) (rows []kinfo, err error) {
	data, err := unix.SysctlRaw(name, args...)
	for tries := 0; errors.Is(err, unix.ENOMEM) && tries < 10; tries++ { // The table grew after it was measured.
		data, err = unix.SysctlRaw(name, args...)
	}
	if err == nil {
		rows, err = parseKinfo(data)
	}
	if err != nil {
		return nil, fmt.Errorf("sysctl %s: %w", name, err)
	}
	return rows, nil
}

// threadsOf returns the threads of a process group that can be seen.
func threadsOf(group int) []kinfo {
	threads, _ := readKinfo("kern.proc.pgrp_td", group)
	return threads
}

// Working reports whether a process of the group is seen on a processor.
func Working(group int) bool { return slices.ContainsFunc(threadsOf(group), kinfo.working) }

// Probe returns all that the platform shows of a terminal. On FreeBSD that includes a
// thread that is blocked reading it.
func Probe(tty TTY) turn.TTYState {
	// Input is looked for first. If it is gone, then a read seen after this is a new one.
	state, threads := ReadTermios(tty), threadsOf(tty.Foreground)
	state.Discipline = discipline(tty.Slave) // as that read has it
	state = withReader(state, tty.Leader, threads, func(pid int) []byte {
		files, _ := unix.SysctlRaw("kern.proc.filedesc", pid) // A setuid program's are hidden.
		return files
	})
	if modes, err := unix.IoctlGetTermios(tty.Slave, getTermios); err == nil && state.Waiting() && state.Discipline.Keys() && modes.Cc[unix.VMIN] == 0 {
		state.Timeout = time.Duration(modes.Cc[unix.VTIME]) * time.Second / 10
	}
	return state
}

// ProgramOf returns what a process is running, if that can be seen.
func ProgramOf(int) (Program, bool) { return Program{}, false }

// Foreground returns the program that leads a terminal's foreground, if that can be seen.
func Foreground(TTY) (Program, bool) { return Program{}, false }

// startedOf returns a process's started, or nothing if there is no such process.
func startedOf(pid int) string {
	rows, _ := readKinfo("kern.proc.pid", pid)
	if len(rows) == 0 {
		return ""
	}
	return rows[0].started
}
