package proc

import (
	"errors"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ptyctl/ptyctl/internal/turn"
)

// maxRelays bounds how many terminals within terminals are followed.
const maxRelays = 4

// Probe returns all that the platform shows of a terminal. On Linux that
// includes the system call in which each thread of the foreground is blocked.
func Probe(tty TTY) turn.TTYState {
	if !kernelTells() {
		return ReadTermios(tty)
	}
	return probe(tty, maxRelays)
}

func probe(tty TTY, relays int) turn.TTYState {
	// Input is looked for first. If it is gone, then its reader has woken, and
	// a read seen after this is a new one.
	if state := ReadTermios(tty); state.Unread {
		state.Wait = turn.Busy
		return state
	}
	var device unix.Stat_t
	if unix.Fstat(tty.Slave, &device) != nil {
		return turn.TTYState{}
	}

	state := turn.TTYState{Wait: turn.Busy}
	denied, inner, waiter := false, -1, 0
	working := map[int]bool{}
	var sleep time.Duration // the shortest
	for _, pid := range groupMembers(tty.Foreground) {
		for _, tid := range numbered(procDir(pid) + "/task") {
			call := inspect(pid, tid, device.Rdev)
			denied = denied || call.denied
			if call.working {
				working[pid] = true
			}
			state.Network = state.Network || call.network
			if call.timeout > 0 && (sleep == 0 || call.timeout < sleep) {
				sleep = call.timeout
			}
			if call.wait > state.Wait {
				state.Wait, state.Timeout, state.Epoll, waiter = call.wait, call.timeout, call.epoll, pid
			}
			if call.master != nil {
				inner = *call.master
			}
		}
	}
	state.Working, state.ShortSleeps = len(working) > 0, 0 < sleep && sleep <= LongestShortSleep
	if waiter != 0 {
		state.Leader, state.BusyInOtherProcess = waiter == tty.Leader, !working[waiter]
	}
	state.Discipline = discipline(tty.Slave)

	switch {
	case state.Wait == turn.Busy && hasReader(tty.Slave):
		// Either a setuid program, or a helper outside the group, such as pinentry.
		state.Wait, state.Working = turn.Reading, state.Working && !denied
	case state.Wait == turn.Busy && denied:
		state.Wait = turn.Unseen
	case state.Wait == turn.Busy:
		state.Timeout = sleep
	case inner >= 0 && state.Discipline == turn.Transparent && relays > 0:
		state = probeInner(inner, relays-1, state)
		if state.Waiting() && !relayIsIdle(tty) {
			state.Wait, state.Working = turn.Busy, true
		}
	}
	return state
}

// relayIsIdle reports whether a relay has nothing left to pass on, such as a
// question that was asked since it was last seen.
func relayIsIdle(tty TTY) bool {
	time.Sleep(time.Millisecond) // The kernel wakes it from a work queue.
	state := probe(tty, 0)
	return state.Waiting() && !state.Working
}

// probeInner judges the terminal to which the foreground relays, as script does.
func probeInner(index, relays int, outer turn.TTYState) turn.TTYState {
	unseen := turn.TTYState{Discipline: outer.Discipline}
	slave, err := unix.Open("/dev/pts/"+strconv.Itoa(index), unix.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return unseen
	}
	defer unix.Close(slave)
	var device unix.Stat_t
	if unix.Fstat(slave, &device) != nil {
		return unseen
	}
	for _, pid := range numbered("/proc") {
		if sid, _ := unix.Getsid(pid); sid != pid {
			continue
		}
		if s, ok := readStat(procDir(pid)); ok && uint64(s.number(statTerminal)) == device.Rdev {
			state := probe(TTY{Slave: slave, Foreground: s.number(statForeground)}, relays)
			state.Relayed, state.Working = true, state.Working || outer.Working
			return state
		}
	}
	return unseen
}

func groupMembers(group int) []int {
	var members []int
	for _, pid := range numbered("/proc") {
		if pgid, err := unix.Getpgid(pid); err == nil && pgid == group {
			members = append(members, pid)
		}
	}
	return members
}

// hasReader reports whether anybody is blocked reading the terminal. That
// reader holds a lock, which a non-blocking read of nothing fails to take.
func hasReader(slave int) bool {
	tryingRead.Lock()
	defer tryingRead.Unlock()
	_, err := unix.Read(slave, nil)
	return errors.Is(err, unix.EAGAIN)
}

// tryingRead keeps one probe from taking another's read for a program's.
var tryingRead sync.Mutex

// inspect says what one thread is doing.
func inspect(pid, tid int, device uint64) call {
	t := thread{dir: threadDir(pid, tid), device: device}
	data, err := os.ReadFile(t.dir + "/syscall")
	// The state is read second: a thread that has just stopped or died still
	// shows its last call.
	s, ok := readStat(t.dir)
	switch {
	case !ok:
		return call{working: true} // It has just ended, so its parent is about to act.
	case s.text(statState) == "R", s.text(statState) == "D", string(data) == "running\n":
		return call{working: true}
	case s.text(statState) != "S":
		return call{}
	case err != nil:
		return call{denied: true}
	}
	return t.decode(string(data))
}
