//go:build unix

package proc

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// killWait bounds the wait for killed processes. One outlasts it only if it is
// stuck in the kernel, or belongs to another user.
const killWait = 2 * time.Second

// A process is one row of the system's process table.
type process struct {
	pid, parent, session int

	zombie     bool
	started    string // tells it from a later process with the same pid
	ignoresHUP bool   // it ignores SIGHUP
}

// A Tree is the processes of one session, in the sense of setsid, and their
// descendants. A daemon that has left both the session and its parent is not
// part of it.
type Tree struct {
	session int
	members map[int]process

	read tableReader
	err  error // why the last look at the table failed
}

// A tableReader returns a part of the process table that includes the session, the
// known processes and all their descendants.
type tableReader func(session int, known map[int]process) ([]process, error)

// FindTree returns the tree of the session that leader started. Call it before signalling
// them: a descendant in a session of its own can be found only while its parent lives.
func FindTree(leader int) *Tree { return findTree(leader, relatives) }

func findTree(leader int, read tableReader) *Tree {
	t := &Tree{session: leader, members: map[int]process{}, read: read}
	t.refresh()
	return t
}

// End sends every member sig, waits up to grace for them to exit, and kills the
// rest. It returns as soon as they are gone. If the process table cannot be read, it
// ends the leader's process group, and says so.
func (t *Tree) End(sig syscall.Signal, grace time.Duration) error {
	for _, p := range t.parentsFirst() {
		if sig == unix.SIGHUP && p.ignoresHUP {
			_ = unix.Kill(p.pid, unix.SIGTERM)
		}
		_ = unix.Kill(p.pid, sig)
		_ = unix.Kill(p.pid, unix.SIGCONT) // A stopped job handles no signal.
	}
	gone := t.await(grace, 0) || t.await(killWait, unix.SIGKILL)
	switch {
	case t.err != nil:
		return fmt.Errorf("processes outside group %d may be left, since the process table cannot be read: %w", t.session, t.err)
	case gone:
		return nil
	}
	return fmt.Errorf("processes %v survived SIGKILL", slices.Sorted(maps.Keys(t.members)))
}

// await reports whether the tree emptied in time. It sends sig again on each
// look, because members may fork meanwhile.
func (t *Tree) await(limit time.Duration, sig syscall.Signal) bool {
	deadline := time.Now().Add(limit)
	for pause := 200 * time.Microsecond; len(t.members) > 0; pause = min(2*pause, 25*time.Millisecond) {
		for _, p := range t.parentsFirst() {
			_ = unix.Kill(p.pid, sig)
		}
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
		t.refresh()
	}
	return true
}

// parentsFirst returns the members in the order in which to signal them. A shell
// whose child died first would go on to its next command.
func (t *Tree) parentsFirst() []process {
	return slices.SortedFunc(maps.Values(t.members), func(a, b process) int { return t.depth(a) - t.depth(b) })
}

func (t *Tree) depth(p process) (depth int) {
	for ok := true; ok && depth <= len(t.members); depth++ {
		p, ok = t.members[p.parent]
	}
	return depth
}

func (t *Tree) refresh() {
	table, err := t.read(t.session, t.members)
	if t.err = err; err != nil {
		t.members[-t.session] = process{pid: -t.session} // To kill, that means the group.
		maps.DeleteFunc(t.members, func(pid int, _ process) bool { return Gone(pid) })
		return
	}
	members := map[int]process{}
	children := map[int][]process{}
	var add func(p process)
	add = func(p process) {
		if _, ok := members[p.pid]; !ok && !p.zombie {
			members[p.pid] = p
			for _, child := range children[p.pid] {
				add(child)
			}
		}
	}
	for _, p := range table {
		children[p.parent] = append(children[p.parent], p)
	}
	for _, p := range table {
		if known, ok := t.members[p.pid]; p.session == t.session || ok && known.started == p.started {
			add(p)
		}
	}
	t.members = members
}

// Empty reports whether the tree had no member when it was last looked at.
func (t *Tree) Empty() bool { return len(t.members) == 0 }

// Gone reports whether a process has ended, and its parent has taken note.
func Gone(pid int) bool { return errors.Is(unix.Kill(pid, 0), unix.ESRCH) }
