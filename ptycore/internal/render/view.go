// Package render makes text and screens from a session's log and index. A [View] of
// a span is a function of those two, and so the same whenever it is read.
package render

import (
	"cmp"
	"context"
	"regexp"
	"unicode/utf8"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/ptycore/internal/outlog"
)

// A Span is the output from one offset up to another.
type Span = turn.Span

const (
	// chunkBytes is how much of the log is rendered at a time.
	chunkBytes = 64 << 10

	// contextBytes is how much output before a span is replayed, for the lines
	// that the span goes back to redraw.
	contextBytes = 8 << 10
)

// A Kind is a way to read a log.
type Kind int

// The kinds of view.
const (
	Transcript Kind = iota // text, with prompts and commands
	Replies                // text, without them
	Raw                    // the bytes as they came
)

// A View is one way to read one log.
type View struct {
	Log    *outlog.Log
	Index  *outlog.Index
	Screen *Screen
	Quirks turn.Quirks

	Kind Kind
	Grep *regexp.Regexp // if set, only the lines that match
	Skip turn.Spans     // output that is left out, because it is another caller's
}

// A Result says how a rendering went.
type Result struct {
	// End is how far it came. That is short of the span's end if time ran out.
	End int64

	// Dropped counts the bytes before End that had left the log.
	Dropped int64
}

// Render streams the text of span to emit. When ctx is done it stops at a boundary,
// which is no error; but it always gets through some of the span.
func (v View) Render(ctx context.Context, span Span, emit func([]byte) error) (Result, error) {
	if v.Grep == nil {
		return v.render(ctx, span, false, func(text []byte, _ []vt.Origin) error { return emit(text) })
	}
	var matches []byte
	lines := lineSplitter{filter: newPrefilter(v.Grep), each: func(line []byte, _ int64) error {
		if matchesLine(v.Grep, line) {
			matches = append(matches, line...)
		}
		return nil
	}}
	flush := func(err error) error {
		found := matches
		matches = matches[:0]
		return cmp.Or(err, emitSome(emit, found))
	}
	result, err := v.render(ctx, span, false, func(text []byte, _ []vt.Origin) error { return flush(lines.write(text, nil)) })
	if err != nil {
		return result, err
	}
	return result, flush(lines.flush())
}

// start returns the first offset from which text can be made.
func (v View) start() int64 {
	if v.Kind == Raw {
		return v.Log.Bounds().From
	}
	return max(v.Log.Bounds().From, v.Index.Start())
}

// An emitter takes some text, and where its lines begin if that was asked for.
type emitter func(text []byte, origins []vt.Origin) error

func (v View) render(ctx context.Context, span Span, locate bool, emit emitter) (Result, error) {
	r := rendering{View: v, ctx: ctx, locate: locate, emit: emit, first: true}
	return r.run(span)
}

func (r *rendering) run(span Span) (Result, error) {
	v := r.View
	for _, piece := range v.Skip.Outside(span) {
		// Bytes that left the log count as dropped whether or not they would have shown.
		kept := min(max(piece.From, v.start()), piece.To)
		r.dropped, piece.From = r.dropped+kept-piece.From, kept
		parts := []Span{piece}
		if v.Kind != Raw {
			parts = v.Index.Shown(Span{From: piece.From - contextBytes, To: piece.To}, v.Kind == Replies)
		}
		for _, part := range parts {
			if part.To <= piece.From {
				continue
			}
			if end, err := r.part(part, max(part.From, piece.From)); err != nil || end < part.To {
				return Result{end, r.dropped}, err
			}
		}
	}
	return Result{span.To, r.dropped}, nil
}

// A rendering is one pass over a span.
type rendering struct {
	View
	ctx     context.Context
	locate  bool
	emit    emitter
	chunk   []byte
	first   bool // no chunk has been read yet
	dropped int64

	growing bool       // a part may go on in the next run, so its last lines are not taken
	text    *sizedText // of the part that is being read
	textEnd int64      // how far that has been
}

// part emits the text of a part from an offset on, and returns how far it came. What
// lies before that offset has been read, and comes again only where it is redrawn.
func (r *rendering) part(part Span, from int64) (end int64, err error) {
	if r.Kind == Raw {
		return r.chunks(Span{From: from, To: part.To}, func(raw []byte, offset int64) error {
			return r.emit(raw, rawOrigins(raw, offset, r.locate))
		})
	}
	severed := false
	if r.text != nil && r.textEnd == from {
		r.text.resizes = r.Index.Sizes(Span{From: from, To: part.To})
	} else {
		if err := r.endPart(); err != nil {
			return from, err
		}
		startRow, err := r.startRow(part)
		if err != nil {
			return from, nil //nolint:nilerr // Time has run out, which the short result says.
		}
		before := r.Log.Read(nil, Span{From: part.From, To: from})
		r.text = newSizedText(r.Index.Sizes(Span{From: from - int64(len(before)), To: part.To}), from-int64(len(before)))
		r.text.HardWraps, r.text.Locate, r.text.StartRow = r.Quirks.HardWraps, r.locate, startRow
		r.text.write(before, from-int64(len(before)))
		_ = r.text.emit(r.text.Take(), func([]byte, []vt.Origin) error { return nil })
		severed = len(before) == 0 && from > 0 // A loss may have taken half a character.
	}

	text := r.text
	end, err = r.chunks(Span{From: from, To: part.To}, func(raw []byte, offset int64) error {
		for i := 0; severed && i < utf8.UTFMax-1 && len(raw) > 0 && !utf8.RuneStart(raw[0]); i++ {
			raw, offset = raw[1:], offset+1
		}
		severed = false
		text.write(raw, offset)
		return text.emit(text.Settled(), r.emit)
	})
	if r.textEnd = end; err != nil || r.growing {
		return end, err
	}
	return end, r.endPart()
}

// endPart emits the last lines of the part that is being read, if there is one.
func (r *rendering) endPart() error {
	text := r.text
	if r.text = nil; text == nil {
		return nil
	}
	return text.emit(text.Take(), r.emit)
}

// startRow returns the row of the screen on which a part begins, or nil. It is needed
// when a Windows console moves to a numbered row within a command's output, and only
// then is the screen drawn to find it.
func (r *rendering) startRow(part Span) (row *int, err error) {
	if !r.Quirks.NumbersRows {
		return nil, nil
	}
	command, ok := r.Index.CommandFrom(part.From)
	if !ok || command.Output.From != part.From {
		return nil, nil
	}
	if r.chunk = r.Log.Read(r.chunk, Span{From: part.From, To: min(part.To, part.From+contextBytes)}); !r.growing && !vt.MovesToRow(r.chunk) {
		return nil, nil
	}
	if command.Row == nil {
		err = r.Screen.CatchUp(r.ctx, part.From)
		command, _ = r.Index.Command(command.Number)
	}
	return command.Row, err
}

// chunks passes span to use, a chunk at a time, and returns how far it came. Chunks
// end at boundaries, so that it can stop after any.
func (r *rendering) chunks(span Span, use func(raw []byte, offset int64) error) (end int64, err error) {
	for span.From < span.To && err == nil && (r.first || r.ctx.Err() == nil) {
		to := min(max(span.From, r.Log.Bounds().From)+chunkBytes, span.To)
		r.chunk, r.first = r.Log.Read(r.chunk, Span{From: span.From, To: to}), false
		offset := to - int64(len(r.chunk))
		if to < span.To {
			r.chunk = r.chunk[:boundary(r.chunk)]
		}
		r.dropped, span.From = r.dropped+offset-span.From, offset+int64(len(r.chunk))
		if len(r.chunk) > 0 {
			err = use(r.chunk, offset)
		}
	}
	return span.From, err
}

func emitSome(emit func([]byte) error, text []byte) error {
	if len(text) == 0 {
		return nil
	}
	return emit(text)
}
