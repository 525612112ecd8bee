// Package outlog keeps a session's past: a [Log] of the bytes that its terminal
// printed, an [Index] of what they mean, and each [Reader]'s place in them. All are
// addressed by offset from the session's start, and are bounded.
package outlog

import (
	"bytes"
	"cmp"
	"os"
	"slices"
	"sync"

	"github.com/ptyctl/ptyctl/internal/turn"
)

// A Span is the output from one offset up to another.
type Span = turn.Span

// LongestLine is how far the end of a line is searched for.
const LongestLine = 256 << 10

// Limits are the sizes of a log. Only tests change them.
type Limits struct {
	Memory  int   // of the newest bytes, which are kept in memory
	Segment int64 // of one spill file, and so of one loss
	Session int64 // of one log's spill files
	Total   int64 // of a registry's
}

func (l Limits) orDefault() Limits {
	return cmp.Or(l, Limits{Memory: 256 << 10, Segment: 4 << 20, Session: 64 << 20, Total: 1 << 30})
}

// A Log is a session's output. Its newest bytes are in memory, older ones in files,
// and the oldest are dropped. One goroutine appends, and any may read.
type Log struct {
	disk       *Disk
	beforeDrop func(offset int64)
	freed      chan struct{}

	mu       sync.Mutex
	start    int64     // the offset of the oldest byte
	segments []segment // the bytes from start, in files
	spilled  int64     // their total size
	memory   []byte    // the bytes after those
	sealed   bool      // nothing more will be appended
	holds    int       // calls that may still read it
	closed   bool      // it is freed when the last of those ends
}

// A segment is a spill file, and is never empty.
type segment struct {
	file *os.File
	size int64
}

// New returns an empty log. It calls beforeDrop, with no lock held, before the bytes
// below an offset go: perhaps more than once for them, and from several goroutines.
func New(disk *Disk, beforeDrop func(offset int64)) *Log {
	return &Log{disk: disk, beforeDrop: beforeDrop, freed: make(chan struct{})}
}

// Append adds p to the log. It cannot fail: with no room, the oldest bytes go.
func (l *Log) Append(p []byte) {
	limit := l.disk.Limits.orDefault().Memory
	for len(p) > 0 {
		l.mu.Lock()
		n := min(len(p), limit-len(l.memory))
		if need := len(l.memory) + n; need > cap(l.memory) {
			l.memory = append(make([]byte, 0, min(2*need, limit)), l.memory...)
		}
		l.memory = append(l.memory, p[:n]...)
		l.mu.Unlock()
		if p = p[n:]; len(p) > 0 {
			l.makeRoom(limit / 2)
		}
	}
}

// Seal notes that the log is complete, and so among the first to give up its files.
func (l *Log) Seal() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sealed = true
}

func (l *Log) isSealed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.sealed
}

// Hold keeps Close from freeing the log until release is called.
func (l *Log) Hold() (release func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.holds++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.holds--
		l.freeIfUnused()
	}
}

// Close drops all of a complete log, as soon as nobody holds it.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.freeIfUnused()
}

func (l *Log) freeIfUnused() {
	if !l.closed || l.holds > 0 {
		return
	}
	for len(l.segments) > 0 {
		_ = l.removeOldest().Close() // Its contents are not wanted.
	}
	l.start += int64(len(l.memory))
	l.memory = nil
	select {
	case <-l.freed:
	default:
		close(l.freed)
	}
}

// Freed returns a channel that is closed once Close has taken effect.
func (l *Log) Freed() <-chan struct{} { return l.freed }

// Bounds returns the span that the log holds.
func (l *Log) Bounds() Span {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Span{From: l.start, To: l.start + l.spilled + int64(len(l.memory))}
}

// Read returns what is left of span, in buffer if it fits. Whatever is missing is
// missing from the front, and was dropped.
func (l *Log) Read(buffer []byte, span Span) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	data, offset := buffer[:0], l.start
	for _, seg := range l.segments {
		if from, to := max(span.From, offset), min(span.To, offset+seg.size); from < to {
			have := len(data)
			data = slices.Grow(data, int(span.To-from))[:have+int(to-from)]
			if _, err := seg.file.ReadAt(data[have:], from-offset); err != nil {
				data = data[:0] // As good as dropped, with all before it.
			}
		}
		offset += seg.size
	}
	if from, to := max(span.From, offset), min(span.To, offset+int64(len(l.memory))); from < to {
		data = append(data, l.memory[from-offset:to-offset]...)
	}
	return data
}

// NextLine returns the offset after the first newline near the start of span, or
// else the end of span.
func (l *Log) NextLine(span Span) int64 {
	for _, reach := range []int64{256, LongestLine} {
		near := Span{From: span.From, To: min(span.From+reach, span.To)}
		raw := l.Read(nil, near)
		if i := bytes.IndexByte(raw, '\n'); i >= 0 {
			return near.To - int64(len(raw)-i-1)
		}
	}
	return span.To
}

// LastLineEnd returns the offset after the last newline near the end of span, or
// else the start of span.
func (l *Log) LastLineEnd(span Span) (offset int64, found bool) {
	for _, reach := range []int64{256, LongestLine} {
		raw := l.Read(nil, Span{From: max(span.From, span.To-reach), To: span.To})
		if i := bytes.LastIndexByte(raw, '\n'); i >= 0 {
			return span.To - int64(len(raw)-i-1), true
		}
	}
	return span.From, false
}
