package outlog

import (
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/spawn"
)

// The bounds of an index. A shell's log fills long before the spans do, and past a
// bound the oldest quarter goes.
const (
	maxSpans   = 1 << 18 // of each kind
	maxResizes = 1 << 16
	maxInputs  = 1 << 10
)

// An Index says what the bytes of a log mean. A [turn.Tracker] writes it, and any
// goroutine may read it.
type Index struct {
	mu sync.Mutex

	start  int64 // before which it has forgotten what is needed to make text
	frozen int64 // before which nothing more is hidden

	promptAndEcho  turn.Spans
	altScreenSpans turn.Spans // one that has not ended reaches to the largest offset
	resizes        []Resize   // never empty
	inputs         []turn.InputRecord
	history        history

	unsaved unsaved
	changed chan struct{}
}

// A Resize gives the terminal's size from an offset on.
type Resize struct {
	Serial int // 0 for the size at the start
	Offset int64
	Size   spawn.Size
}

// NewIndex returns the index of a terminal that starts with the given size.
func NewIndex(size spawn.Size) *Index {
	return &Index{resizes: []Resize{{Size: size}}, changed: make(chan struct{}, 1)}
}

// Start returns the offset before which no text can be made any more.
func (x *Index) Start() int64 {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.start
}

// Freeze notes that the output up to offset has been read without its prompts, so
// that no later Hide changes that text.
func (x *Index) Freeze(offset int64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.frozen = max(x.frozen, offset)
}

// Frozen returns the largest offset that Freeze was given.
func (x *Index) Frozen() int64 {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.frozen
}

// Hide implements [turn.Index].
func (x *Index) Hide(span Span) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.promptAndEcho.Add(Span{From: max(span.From, x.frozen), To: span.To})
	x.bound(&x.promptAndEcho)
	x.noteChange(span.From, math.MaxInt, math.MaxInt)
}

// SetAltScreen implements [turn.Index].
func (x *Index) SetAltScreen(offset int64, on bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if rest := (Span{From: offset, To: math.MaxInt64}); on {
		x.altScreenSpans.Add(rest)
	} else {
		x.altScreenSpans.Remove(rest)
	}
	x.bound(&x.altScreenSpans)
	x.noteChange(offset, math.MaxInt, math.MaxInt)
}

func (x *Index) bound(spans *turn.Spans) {
	if all := spans.All(); len(all) > maxSpans {
		x.start = max(x.start, all[maxSpans/4].To)
		spans.Remove(Span{To: x.start})
	}
}

// Shown returns the parts of span that are not on the alternate screen and, if
// withoutPrompts, not prompt or echo either.
func (x *Index) Shown(span Span, withoutPrompts bool) []Span {
	x.mu.Lock()
	defer x.mu.Unlock()
	parts := x.altScreenSpans.Outside(span)
	if !withoutPrompts {
		return parts
	}
	var shown []Span
	for _, part := range parts {
		shown = append(shown, x.promptAndEcho.Outside(part)...)
	}
	return shown
}

// Resize implements [turn.Index].
func (x *Index) Resize(offset int64, size spawn.Size) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.resizes = append(x.resizes, Resize{x.resizes[len(x.resizes)-1].Serial + 1, offset, size})
	x.noteChange(math.MaxInt64, x.resizes[len(x.resizes)-1].Serial, math.MaxInt)
	if len(x.resizes) > maxResizes {
		x.resizes = slices.Delete(x.resizes, 0, maxResizes/4)
		x.start = max(x.start, x.resizes[0].Offset)
	}
}

// Sizes returns the resize that holds at the start of span, and then those within it.
func (x *Index) Sizes(span Span) []Resize {
	x.mu.Lock()
	defer x.mu.Unlock()
	first := max(0, sort.Search(len(x.resizes), func(i int) bool { return x.resizes[i].Offset > span.From })-1)
	end := sort.Search(len(x.resizes), func(i int) bool { return x.resizes[i].Offset >= span.To })
	return slices.Clone(x.resizes[first:max(end, first+1)])
}

// NextResize returns the first resize after the one with the given serial.
func (x *Index) NextResize(serial int) (next Resize, ok bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if i := max(0, serial+1-x.resizes[0].Serial); i < len(x.resizes) {
		return x.resizes[i], true
	}
	return Resize{}, false
}

// PutInput implements [turn.Index].
func (x *Index) PutInput(input turn.InputRecord) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if i, found := x.findInput(input.ID); found {
		x.inputs[i] = input
	} else if i == len(x.inputs) {
		x.inputs = append(x.inputs, input)
	}
	if len(x.inputs) > maxInputs {
		// A person's keys come one by one, and must not push out a send that waits.
		old := x.inputs[maxInputs/2].ID
		x.inputs = slices.DeleteFunc(x.inputs, func(in turn.InputRecord) bool { return in.ID < old && in.By == turn.ByPerson && !in.Submits })
		x.inputs = slices.Delete(x.inputs, 0, max(0, len(x.inputs)-maxInputs*3/4))
	}
}

// Input returns the input with the given ID, unless it is long past.
func (x *Index) Input(id int) (input turn.InputRecord, ok bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if i, found := x.findInput(id); found {
		return x.inputs[i], true
	}
	return input, false
}

func (x *Index) findInput(id int) (int, bool) {
	return slices.BinarySearchFunc(x.inputs, id, func(input turn.InputRecord, id int) int { return input.ID - id })
}
