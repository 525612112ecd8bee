//go:build unix

package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/ptyctl/ptyctl/internal/leftover"
)

// The reaper is a second copy of this program, which ends the watched trees when this one
// is gone. It sleeps in a read of a pipe that only this process holds open, and then finds
// the trees in a nameless file. So a command costs a few writes to that file, and wakes nobody.
// A second file has the temporary paths that it removes afterwards.

const (
	// reaperName is the reaper's argv[0], by which it knows itself.
	reaperName = "ptyctl-reaper"

	// reaperGrace is the time between the reaper's SIGTERM and its SIGKILL.
	reaperGrace = 2 * time.Second

	// reaperRestartDelay keeps a reaper that cannot run from being started in a loop.
	reaperRestartDelay = time.Second

	// slotBytes is the size of a tree's entry in the file: its leader's pid and start time
	// as text, or 0 and the name of its pipe, and then zeros. An entry never spans two pages, so a kill cannot tear it.
	slotBytes = 128

	// pathSlotBytes is the size of a path's entry: the path, and then zeros.
	pathSlotBytes = 4096
)

// watched has the lists of the reaper, while there is one.
var watched atomic.Pointer[watchLists]

type watchLists struct{ trees, paths watchList }

// A watchList is a file of entries of one size.
type watchList struct {
	file      *os.File
	slotBytes int

	mu   sync.Mutex
	used []bool // by slot
}

// Watch has the reaper, if there is one, end the tree of a child that leads a session. Call it
// before waiting for the child, and call unwatch as soon as the tree is empty.
func Watch(leader int) (unwatch func()) {
	list := watched.Load()
	if list == nil {
		return func() {}
	}
	return list.trees.add(formatEntry(leader, startedOf(leader)))
}

// WatchStart covers the time until Watch, which on a busy machine is long enough for the
// child to run. Where it can, the reaper then knows the child by the pipe that is its output.
func WatchStart(output *os.File) (unwatch func()) {
	list := watched.Load()
	if list == nil {
		return func() {}
	}
	return list.trees.add(formatEntry(0, pipeName(output)))
}

// WatchPath has the reaper, if there is one, remove a temporary file or folder once it has
// ended the trees. The path is one that [leftover.RemoveNoted] accepts.
func WatchPath(path string) (unwatch func()) {
	list := watched.Load()
	if list == nil {
		return func() {}
	}
	return list.paths.add(path)
}

func (l *watchList) add(entry string) (remove func()) {
	slot := l.reserve()
	l.write(slot, entry)
	return sync.OnceFunc(func() {
		l.write(slot, "")
		l.mu.Lock()
		defer l.mu.Unlock()
		l.used[slot] = false
	})
}

func formatEntry(leader int, identity string) string { return fmt.Sprintf("%d %q", leader, identity) }

func (l *watchList) reserve() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	slot := slices.Index(l.used, false)
	if slot < 0 {
		slot, l.used = len(l.used), append(l.used, false)
	}
	l.used[slot] = true
	return slot
}

func (l *watchList) write(slot int, entry string) {
	padded := make([]byte, l.slotBytes)
	copy(padded, entry)
	_, _ = l.file.WriteAt(padded, int64(slot*l.slotBytes)) // A command that cannot be watched still runs.
}

func (l *watchList) empty() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !slices.Contains(l.used, true)
}

// ReapIfAsked returns at once, unless this process was started as a reaper. Then it
// does that work, and exits.
func ReapIfAsked() {
	if len(os.Args) != 1 || os.Args[0] != reaperName {
		return
	}
	if _, err := io.Copy(io.Discard, os.Stdin); err == nil {
		entries, _ := io.ReadAll(os.NewFile(3, "trees"))
		reap(entries)
		paths, _ := io.ReadAll(os.NewFile(4, "paths"))
		for note := range slices.Chunk(paths, pathSlotBytes) {
			leftover.RemoveNoted(note)
		}
	}
	os.Exit(0)
}

// reap ends the trees in a watchList's file.
func reap(entries []byte) {
	var ending sync.WaitGroup
	for entry := range slices.Chunk(entries, slotBytes) {
		for _, leader := range leadersOf(string(entry)) {
			ending.Go(func() { _ = FindTree(leader).End(syscall.SIGTERM, reaperGrace) }) // There is nobody to tell.
		}
	}
	ending.Wait()
}

// leadersOf returns the sessions that an entry stands for by now.
func leadersOf(entry string) []int {
	var leader int
	var identity string
	if _, err := fmt.Sscanf(entry, "%d %q", &leader, &identity); err != nil {
		return nil
	}
	if leader == 0 {
		return leadersWritingTo(identity)
	}
	// No process gets the id of a session that has members. So if another has it, the tree is gone.
	if started := startedOf(leader); started != "" && started != identity {
		return nil
	}
	return []int{leader}
}

// StartReaper starts the reaper, and another whenever that dies. The program must call
// ReapIfAsked as it starts. stop ends what is still watched, and then the reaper.
func StartReaper() (stop func(), err error) {
	trees, treesErr := namelessFile()
	paths, pathsErr := namelessFile()
	list := &watchLists{watchList{file: trees, slotBytes: slotBytes}, watchList{file: paths, slotBytes: pathSlotBytes}}
	var reaper *reaper
	if err = errors.Join(treesErr, pathsErr); err == nil {
		reaper, err = list.startReaper()
	}
	if err != nil {
		list.close()
		return nil, err
	}
	if !watched.CompareAndSwap(nil, list) {
		reaper.stop(true)
		list.close()
		return nil, errors.New("there is one already")
	}
	ctx, cancel := context.WithCancel(context.Background())
	var keeping sync.WaitGroup
	keeping.Go(func() { list.keepReaper(ctx, reaper) })
	return sync.OnceFunc(func() {
		watched.Store(nil)
		cancel()
		keeping.Wait()
		list.close()
	}), nil
}

func (l *watchLists) close() { _, _ = l.trees.file.Close(), l.paths.file.Close() }

// keepReaper replaces a reaper that has died, until ctx is done.
func (l *watchLists) keepReaper(ctx context.Context, r *reaper) {
	for {
		if r != nil {
			select {
			case <-r.exited:
			case <-ctx.Done():
			}
			r.stop(l.trees.empty() && l.paths.empty())
		}
		select {
		case <-time.After(reaperRestartDelay):
			r, _ = l.startReaper() // It is tried again.
		case <-ctx.Done():
			return
		}
	}
}

// A reaper is the process that was started as one.
type reaper struct {
	process *os.Process
	pipe    io.Closer
	exited  chan struct{}
}

func (l *watchLists) startReaper() (*reaper, error) {
	program, err := ownProgram()
	if err != nil {
		return nil, err
	}
	// In a session of its own, it is spared a signal to this process's group.
	cmd := &exec.Cmd{
		Path: program, Args: []string{reaperName}, Dir: "/",
		ExtraFiles: []*os.File{l.trees.file, l.paths.file}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	pipe, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	r := &reaper{process: cmd.Process, pipe: pipe, exited: make(chan struct{})}
	go func() {
		Wait(r.process)
		close(r.exited)
	}()
	return r, nil
}

// stop returns when the reaper is gone. One with nothing to do need not even finish starting.
func (r *reaper) stop(idle bool) {
	if idle {
		_ = r.process.Kill()
	}
	_ = r.pipe.Close()
	<-r.exited
}
