package ptycore

import (
	"cmp"
	"os"
	"slices"
	"sync"

	"github.com/ptyctl/ptyctl/internal/turn"
)

// logLimits are the sizes of a log. Only tests change them.
type logLimits struct {
	memory  int   // of the newest bytes, which are kept in memory
	segment int64 // of one spill file, and so of one loss
	session int64 // of one log's spill files
	total   int64 // of a registry's
}

func (l logLimits) orDefault() logLimits {
	return cmp.Or(l, logLimits{memory: 256 << 10, segment: 4 << 20, session: 64 << 20, total: 1 << 30})
}

// An outputLog is a session's output, addressed by absolute offset. Its newest
// bytes are in memory, older ones in files, and the oldest are dropped. One
// goroutine appends, and any may read.
type outputLog struct {
	disk *diskBudget

	// beforeDrop is called, with no lock held, before the bytes below an offset go.
	// It may be called for them more than once, and from several goroutines.
	beforeDrop func(offset int64)

	mu       sync.Mutex
	start    int64     // the offset of the oldest byte
	segments []segment // the bytes from start, in files
	spilled  int64     // their total size
	memory   []byte    // the bytes after those
	sealed   bool      // nothing more will be appended
}

type segment struct {
	file *os.File
	size int64
}

// append adds p to the log. It cannot fail: with no room, the oldest bytes go.
func (l *outputLog) append(p []byte) {
	limit := l.disk.limits.orDefault().memory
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

// makeRoom moves the oldest n bytes out of memory.
func (l *outputLog) makeRoom(n int) {
	for l.diskSize()+int64(n) > l.disk.limits.orDefault().session {
		if !l.rotate() {
			break
		}
	}
	for l.spill(n) != nil {
		// The disk is full, or descriptors have run out. Our own may be enough.
		if !l.dropSegment() {
			l.dropMemory(n)
			return
		}
	}
	l.disk.charge(l, int64(n))
	l.disk.enforce()
}

func (l *outputLog) spill(n int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.segments) == 0 || l.segments[len(l.segments)-1].size >= l.disk.limits.orDefault().segment {
		file, err := l.disk.createFile()
		if err != nil {
			return err
		}
		l.segments = append(l.segments, segment{file: file})
	}
	last := &l.segments[len(l.segments)-1]
	if _, err := last.file.WriteAt(l.memory[:n], last.size); err != nil {
		return err
	}
	last.size += int64(n)
	l.spilled += int64(n)
	l.memory = slices.Delete(l.memory, 0, n)
	return nil
}

// dropSegment drops the oldest file, and reports whether there was one.
func (l *outputLog) dropSegment() bool {
	file := l.retireOldest()
	_ = file.Close() // Its contents are not wanted.
	return file != nil
}

// rotate is dropSegment for a log that goes on overflowing. The file is freed, and
// the next drop prepared, beside the pump: while that waits, so does the program.
func (l *outputLog) rotate() bool {
	file := l.retireOldest()
	if file == nil {
		return false
	}
	l.mu.Lock()
	next := l.start + min(l.spilled, l.disk.limits.orDefault().segment)
	l.mu.Unlock()
	go func() {
		_ = file.Close()
		l.beforeDrop(next)
	}()
	return true
}

// retireOldest takes the oldest file out of the log. It returns nil if there is none.
func (l *outputLog) retireOldest() *os.File {
	l.mu.Lock()
	defer l.mu.Unlock()
	for seen := int64(-1); len(l.segments) > 0; {
		end := l.start + l.segments[0].size
		if end <= seen {
			return l.removeOldest()
		}
		l.mu.Unlock()
		l.beforeDrop(end)
		l.mu.Lock()
		seen = end
	}
	return nil
}

func (l *outputLog) removeOldest() *os.File {
	oldest := l.segments[0]
	l.segments = l.segments[1:]
	l.start += oldest.size
	l.spilled -= oldest.size
	l.disk.charge(l, -oldest.size)
	return oldest.file
}

// dropMemory drops the oldest n bytes of a log that has no files.
func (l *outputLog) dropMemory(n int) {
	l.beforeDrop(l.bounds().From + int64(n))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.start += int64(n)
	l.memory = slices.Delete(l.memory, 0, n)
}

// seal notes that the log is complete, and so among the first to give up its files.
func (l *outputLog) seal() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sealed = true
}

// release drops all of a complete log.
func (l *outputLog) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.segments) > 0 {
		_ = l.removeOldest().Close()
	}
	l.start += int64(len(l.memory))
	l.memory = nil
}

func (l *outputLog) isSealed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.sealed
}

func (l *outputLog) diskSize() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.spilled
}

// bounds returns the span that the log holds.
func (l *outputLog) bounds() turn.Span {
	l.mu.Lock()
	defer l.mu.Unlock()
	return turn.Span{From: l.start, To: l.start + l.spilled + int64(len(l.memory))}
}

// read returns what is left of span, in buffer if it fits. Whatever is missing
// is missing from the front, and was dropped.
func (l *outputLog) read(buffer []byte, span turn.Span) []byte {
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

// peek is read for a short span.
func (l *outputLog) peek(span turn.Span) []byte { return l.read(nil, span) }
