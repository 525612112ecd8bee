package outlog

import (
	"errors"
	"os"
	"slices"
)

// makeRoom moves the oldest n bytes out of memory.
func (l *Log) makeRoom(n int) {
	for l.diskSize()+int64(n) > l.disk.Limits.orDefault().Session {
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
	l.disk.enforce()
}

// spill writes the oldest n bytes of memory to the newest file. If it fails, the log
// is as it was.
func (l *Log) spill(n int) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i, last := len(l.segments), segment{}
	if i > 0 && l.segments[i-1].size < l.disk.Limits.orDefault().Segment {
		i, last = i-1, l.segments[i-1]
	} else if last.file, err = l.disk.createFile(); err != nil {
		return err
	}
	if _, err := last.file.WriteAt(l.memory[:n], last.size); err != nil {
		if last.size == 0 {
			return errors.Join(err, last.file.Close())
		}
		return err
	}
	last.size += int64(n)
	l.segments, l.spilled = append(l.segments[:i], last), l.spilled+int64(n)
	l.memory = slices.Delete(l.memory, 0, n)
	l.disk.charge(l, int64(n))
	return nil
}

// dropSegment drops the oldest file, and reports whether there was one.
func (l *Log) dropSegment() bool {
	file := l.retireOldest()
	_ = file.Close() // Its contents are not wanted.
	return file != nil
}

// rotate is dropSegment for a log that goes on overflowing. Another goroutine frees
// the file and prepares the next drop, since the program waits for as long as Append does.
func (l *Log) rotate() bool {
	file := l.retireOldest()
	if file == nil {
		return false
	}
	next := l.Bounds().From + min(l.diskSize(), l.disk.Limits.orDefault().Segment)
	go func() {
		_ = file.Close()
		l.beforeDrop(next)
	}()
	return true
}

// retireOldest takes the oldest file out of the log. It returns nil if there is none.
func (l *Log) retireOldest() *os.File {
	for announced := int64(-1); ; l.beforeDrop(announced) {
		file, end := l.removeOldestUpTo(announced)
		if file != nil || end == 0 {
			return file
		}
		announced = end
	}
}

// removeOldestUpTo takes the oldest file out of the log, unless it ends after offset.
// It returns where that file ends, or 0 if there is none.
func (l *Log) removeOldestUpTo(offset int64) (file *os.File, end int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.segments) == 0 {
		return nil, 0
	}
	if end = l.start + l.segments[0].size; end <= offset {
		file = l.removeOldest()
	}
	return file, end
}

func (l *Log) removeOldest() *os.File {
	oldest := l.segments[0]
	l.segments = l.segments[1:]
	l.start += oldest.size
	l.spilled -= oldest.size
	l.disk.charge(l, -oldest.size)
	return oldest.file
}

// dropMemory drops the oldest n bytes of a log that has no files.
func (l *Log) dropMemory(n int) {
	l.beforeDrop(l.Bounds().From + int64(n))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.start += int64(n)
	l.memory = slices.Delete(l.memory, 0, n)
}

func (l *Log) diskSize() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.spilled
}
