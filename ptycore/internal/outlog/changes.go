package outlog

import (
	"cmp"
	"math"
	"os"
	"slices"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/wake"
)

// Changes bring a copy of an index up to date.
type Changes struct {
	Start int64 // as Index.Start returns

	// The spans replace those from From on. If it is nil, none has changed.
	From                     *int64
	PromptAndEcho, AltScreen []Span

	Resizes  []Resize
	Commands []turn.Command
}

// unsaved is how far back an index has changed since its Changes were last taken.
type unsaved struct {
	offset          int64
	resize, command int
}

// nothingUnsaved is past every change.
var nothingUnsaved = unsaved{math.MaxInt64, math.MaxInt, math.MaxInt}

func (x *Index) noteChange(offset int64, resize, command int) {
	x.unsaved = unsaved{min(x.unsaved.offset, offset), min(x.unsaved.resize, resize), min(x.unsaved.command, command)}
	wake.Notify(x.changed)
}

// Changed returns a channel that has a value after a change. It is for one receiver.
func (x *Index) Changed() <-chan struct{} { return x.changed }

// TakeChanges returns those since its last call, or with all the whole index, and whether there are any.
func (x *Index) TakeChanges(all bool) (changes Changes, changed bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	since := x.unsaved
	if x.unsaved = nothingUnsaved; all {
		since = unsaved{}
	}
	from := func(spans *turn.Spans) []Span {
		all := spans.All()
		i, _ := slices.BinarySearchFunc(all, since.offset, func(span Span, offset int64) int { return cmp.Compare(span.To, offset) })
		return slices.Clone(all[i:])
	}
	changes = Changes{Start: x.start, PromptAndEcho: from(&x.promptAndEcho), AltScreen: from(&x.altScreenSpans)}
	if since.offset != nothingUnsaved.offset {
		changes.From = &since.offset
	}
	changes.Resizes = slices.Clone(x.resizes[min(len(x.resizes), max(0, since.resize-x.resizes[0].Serial)):])
	for _, command := range slices.Backward(x.history.commands) {
		if command.Number < since.command {
			break
		}
		changes.Commands = append(changes.Commands, command.Command)
	}
	slices.Reverse(changes.Commands)
	return changes, since != nothingUnsaved
}

// Apply makes changes that were taken from another index.
func (x *Index) Apply(changes Changes) {
	for _, command := range changes.Commands {
		x.PutCommand(command)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.start = max(x.start, changes.Start)
	replace := func(spans *turn.Spans, with []Span) {
		if changes.From != nil {
			spans.Remove(Span{From: *changes.From, To: math.MaxInt64})
		}
		for _, span := range with {
			spans.Add(span)
		}
		x.bound(spans)
	}
	replace(&x.promptAndEcho, changes.PromptAndEcho)
	replace(&x.altScreenSpans, changes.AltScreen)
	for _, resize := range changes.Resizes {
		if last := x.resizes[len(x.resizes)-1]; resize.Serial == last.Serial+1 {
			x.resizes = append(x.resizes, resize)
		} else if resize.Serial > last.Serial { // The older ones have been forgotten.
			x.resizes = []Resize{resize}
		}
	}
}

// A File has some of a log's bytes.
type File struct {
	*os.File
	Size int64
}

// OfFiles returns a complete log whose bytes from start on are in files, which it closes.
func OfFiles(start int64, files []File) *Log {
	l := New(&Disk{}, func(int64) {})
	l.start, l.sealed = start, true
	for _, file := range files {
		l.segments, l.spilled = append(l.segments, segment{file.File, file.Size}), l.spilled+file.Size
	}
	return l
}
