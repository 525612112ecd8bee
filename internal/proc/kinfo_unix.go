//go:build unix

package proc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/ptyctl/ptyctl/internal/turn"
)

// This file reads FreeBSD's tables. It builds on every Unix, so that it is tested on Linux.

// The size of struct kinfo_proc (sys/user.h) on amd64 and arm64, and offsets in it.
const (
	kinfoSize    = 1088
	kinfoPID     = 72
	kinfoParent  = 76
	kinfoSession = 88
	kinfoIgnored = 136
	kinfoStarted = 336
	kinfoState   = 388
	kinfoChannel = 411
)

// Values of a kinfo_proc's state.
const (
	kinfoSleeping = 3
	kinfoStopped  = 4
	kinfoZombie   = 5
)

// Offsets in struct kinfo_file, whose path is cut to its length, and two values of those fields.
const (
	fileType      = 4
	fileVnodeType = 32
	filePath      = 368

	typeVnode       = 1
	vnodeCharDevice = 4
)

// A kinfo is a row of the process table, for a process or one of its threads.
type kinfo struct {
	process
	state   byte
	channel string // the name of what it sleeps on
}

func parseKinfo(data []byte) ([]kinfo, error) {
	var rows []kinfo
	for row := range slices.Chunk(data, kinfoSize) {
		if len(row) < kinfoSize || intAt(row, 0) != kinfoSize {
			return nil, fmt.Errorf("its rows are not of %d bytes, as on 64-bit FreeBSD", kinfoSize)
		}
		rows = append(rows, kinfo{
			process: process{
				pid: intAt(row, kinfoPID), parent: intAt(row, kinfoParent), session: intAt(row, kinfoSession),
				zombie: row[kinfoState] == kinfoZombie, started: string(row[kinfoStarted:][:16]),
				ignoresHUP: hasSignal(uint32(intAt(row, kinfoIgnored)), unix.SIGHUP),
			},
			state: row[kinfoState], channel: stringAt(row, kinfoChannel),
		})
	}
	return rows, nil
}

// working reports whether it runs, or waits only for something such as a lock of the kernel's.
func (k kinfo) working() bool {
	return k.state != kinfoSleeping && k.state != kinfoStopped && k.state != kinfoZombie
}

// withReader adds to a terminal's state that a thread of its foreground is blocked reading it, if
// that is proved. No thread that selects or polls shows what for, so the wait is never Busy.
// files returns a process's kinfo_file records.
func withReader(state turn.TTYState, leader int, threads []kinfo, files func(pid int) []byte) turn.TTYState {
	// A relay reads whatever its far side does, and nothing here tells one from a program in that mode.
	if state.Unread || state.Discipline == turn.Unknown || state.Discipline == turn.Transparent {
		return state
	}
	i := slices.IndexFunc(threads, func(t kinfo) bool {
		return t.state == kinfoSleeping && t.channel == "ttyin" && hasOneTerminal(files(t.pid))
	})
	if i < 0 {
		return state
	}
	reader := threads[i].pid
	state.Wait, state.Leader = turn.Reading, reader == leader
	state.Working = slices.ContainsFunc(threads, kinfo.working)
	state.BusyInOtherProcess = !slices.ContainsFunc(threads, func(t kinfo) bool { return t.pid == reader && t.working() })
	return state
}

// hasOneTerminal reports whether a process has no device open that could be a terminal other
// than its controlling one, which is among its files. Every terminal's channel has the same name.
func hasOneTerminal(files []byte) bool {
	terminal := ""
	for len(files) > 0 {
		if len(files) <= filePath || intAt(files, 0) <= filePath || intAt(files, 0) > len(files) {
			return false
		}
		file := files[:intAt(files, 0)]
		files = files[len(file):]
		switch path := stringAt(file, filePath); {
		case intAt(file, fileType) != typeVnode, intAt(file, fileVnodeType) != vnodeCharDevice:
		case slices.Contains([]string{"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"}, path):
		case path == "", terminal != "" && path != terminal:
			return false
		default:
			terminal = path
		}
	}
	return terminal != ""
}

func intAt(data []byte, offset int) int { return int(int32(binary.NativeEndian.Uint32(data[offset:]))) }

func stringAt(data []byte, offset int) string {
	text, _, _ := bytes.Cut(data[offset:], []byte{0})
	return string(text)
}

// hasSignal reports whether a signal is in the first word of a BSD signal set.
func hasSignal(set uint32, signal unix.Signal) bool { return set&(1<<(signal-1)) != 0 }
