package proc

import (
	"errors"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ptyctl/ptyctl/internal/turn"
)

const (
	// maxRelays bounds how many terminals within terminals are followed.
	maxRelays = 4

	// longestNap is the longest sleep of a loop that still feels responsive to keys.
	longestNap = 250 * time.Millisecond
)

// Probe returns all that the platform shows of a terminal. On Linux that
// includes the system call in which each thread of the foreground is blocked.
func Probe(tty TTY) turn.Sight { return probe(tty, maxRelays) }

func probe(tty TTY, relays int) turn.Sight {
	// Input is looked for first. If it is gone, then its reader has woken, and
	// a read seen after this is a new one.
	if sight := Glance(tty); sight.Unread {
		sight.Wait = turn.Busy
		return sight
	}
	var device unix.Stat_t
	if unix.Fstat(tty.Slave, &device) != nil {
		return turn.Sight{}
	}

	sight := turn.Sight{Wait: turn.Busy}
	denied, inner, waiter := false, -1, 0
	working := map[int]bool{}
	for _, pid := range groupMembers(tty.Foreground) {
		for _, tid := range numbered(procDir(pid) + "/task") {
			call := inspect(pid, tid, device.Rdev)
			denied = denied || call.denied
			if call.working {
				working[pid] = true
			}
			sight.Network = sight.Network || call.network
			sight.Napping = sight.Napping || call.timeout > 0 && call.timeout <= longestNap
			if call.wait > sight.Wait {
				sight.Wait, sight.Timeout, waiter = call.wait, call.timeout, pid
			}
			if call.master != nil {
				inner = *call.master
			}
		}
	}
	sight.Working = len(working) > 0
	if waiter != 0 {
		sight.Leader, sight.Elsewhere = waiter == tty.Leader, !working[waiter]
	}
	sight.Discipline = discipline(tty.Slave)

	switch {
	case sight.Wait == turn.Busy && hasReader(tty.Slave):
		// Either a setuid program, or a helper outside the group, such as pinentry.
		sight.Wait, sight.Working = turn.Reading, sight.Working && !denied
	case sight.Wait == turn.Busy && denied:
		sight.Wait = turn.Unseen
	case sight.Wait != turn.Busy && inner >= 0 && sight.Discipline == turn.Transparent && relays > 0:
		sight = probeInner(inner, relays-1, sight)
		if sight.Waiting() && !relayRests(tty) {
			sight.Wait, sight.Working = turn.Busy, true
		}
	}
	return sight
}

// relayRests reports whether a relay has nothing left to pass on, such as a
// question that was asked since it was last seen.
func relayRests(tty TTY) bool {
	time.Sleep(time.Millisecond) // The kernel wakes it from a work queue.
	sight := probe(tty, 0)
	return sight.Waiting() && !sight.Working
}

// probeInner judges the terminal to which the foreground relays, as script does.
func probeInner(index, relays int, outer turn.Sight) turn.Sight {
	unseen := turn.Sight{Discipline: outer.Discipline}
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
			sight := probe(TTY{Slave: slave, Foreground: s.number(statForeground)}, relays)
			sight.Relayed, sight.Working = true, sight.Working || outer.Working
			return sight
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
	_, err := unix.Read(slave, nil)
	return errors.Is(err, unix.EAGAIN)
}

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
