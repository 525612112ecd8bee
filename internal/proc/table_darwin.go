package proc

import (
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/ptyctl/ptyctl/internal/turn"
)

const (
	stateZombie       = 5 // SZOMB
	forkedWithoutExec = 1 // AFORK, among the accounting flags
)

// relatives returns the whole process table.
func relatives(int, map[int]process) ([]process, error) {
	rows, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil, fmt.Errorf("sysctl kern.proc.all: %w", err)
	}
	table := make([]process, len(rows))
	for i := range rows {
		row := &rows[i]
		table[i] = process{
			pid: int(row.Proc.P_pid), parent: int(row.Eproc.Ppid), zombie: row.Proc.P_stat == stateZombie,
			started: fmt.Sprint(row.Proc.P_starttime.Nano()), ignoresHUP: hasSignal(row.Proc.P_sigignore, unix.SIGHUP),
		}
		table[i].session, _ = unix.Getsid(table[i].pid) // The row leaves it out.
	}
	return table, nil
}

// Probe returns all that the platform shows of a terminal. macOS does not tell what a thread waits for.
func Probe(tty TTY) turn.TTYState { return ReadTermios(tty) }

// Working reports whether a process of the group is seen on a processor. Another user's never is.
func Working(group int) bool {
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.pgrp", group)
	return slices.ContainsFunc(rows, func(row unix.KinfoProc) bool {
		running, _ := isRunning(int(row.Proc.P_pid))
		return running
	})
}

// isRunning reports whether a process has a thread that runs, and whether that can be seen.
// Its row does not tell: there the state is SRUN even while it sleeps.
func isRunning(pid int) (running, ok bool) {
	const flavor = 4 // PROC_PIDTASKINFO
	var info struct {
		_       [6]uint64
		_       [10]int32
		running int32
		_       int32
	}
	ok = procInfo(pid, flavor, &info)
	return info.running > 0, ok
}

// execVersion returns a number that is new for each process, and at each exec.
func execVersion(pid int) (version int32, ok bool) {
	const flavor = 17 // PROC_PIDUNIQIDENTIFIERINFO
	var info struct {
		_       [4]uint64
		version int32
		_       [5]int32
	}
	ok = procInfo(pid, flavor, &info)
	return info.version, ok
}

// procInfo does what libproc's proc_pidinfo does, and reports whether it filled all of info.
func procInfo[T any](pid int, flavor uintptr, info *T) bool {
	const pidInfo = 2 // PROC_INFO_CALL_PIDINFO
	size := unsafe.Sizeof(*info)
	//nolint:staticcheck // x/sys has no wrapper for it, and libproc needs cgo.
	n, _, errno := unix.Syscall6(unix.SYS_PROC_INFO, pidInfo, uintptr(pid), flavor, 0, uintptr(unsafe.Pointer(info)), size)
	return errno == 0 && n == size
}

// startedOf returns a process's started, or nothing if there is no such process.
func startedOf(pid int) string {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return ""
	}
	return fmt.Sprint(row.Proc.P_starttime.Nano())
}
