package render

import (
	"bytes"
	"slices"

	"github.com/ptyctl/ptyctl/spawn"
)

// A terminal's scrollback gets at most so many lines, made from so many bytes of output.
const (
	scrollbackLines = 2000
	scrollbackBytes = 1 << 20
)

const leftOutNote = "[ptyctl: earlier output is left out; `ptyctl tail ID --since 0` prints all that is kept]\n"

// scrollback returns the bytes that scroll off a blank terminal the text that had left the
// main screen at an offset. They leave the terminal blank.
//
// It is text, and not the output itself, which would ring bells and set the clipboard again.
func (v View) scrollback(offset int64, size spawn.Size) []byte {
	parts, cut := v.lastParts(offset)
	if len(parts) == 0 {
		return nil
	}
	// Attaching has just resized the session, which may have pushed rows off its screen.
	view := newSizedText(v.Index.Sizes(Span{From: parts[0].From, To: offset + 1}), parts[0].From)
	view.HardWraps = v.Quirks.HardWraps
	for _, part := range parts {
		raw := v.Log.Read(nil, part)
		view.write(raw, part.To-int64(len(raw)))
	}
	for _, resize := range view.resizes {
		view.Resize(resize.Size)
	}
	view.Resize(size)

	lines := slices.Collect(bytes.Lines(view.Scrolled()))
	if cut || len(lines) > scrollbackLines {
		lines = append([][]byte{[]byte(leftOutNote)}, lines[max(0, len(lines)-scrollbackLines):]...)
	}
	if len(lines) == 0 {
		return nil
	}
	text := bytes.ReplaceAll(bytes.Join(lines, nil), []byte("\n"), []byte("\r\n"))
	return slices.Concat([]byte("\x1b[H"), text, bytes.Repeat([]byte("\n"), size.Rows-1))
}

// lastParts returns the last scrollbackBytes of the main screen's output before an offset,
// and whether there was more.
func (v View) lastParts(offset int64) (parts []Span, cut bool) {
	start := v.start()
	parts = v.Index.Shown(Span{From: start, To: offset}, false)
	room := int64(scrollbackBytes)
	for i, part := range slices.Backward(parts) {
		if room -= part.To - part.From; room < 0 {
			parts, start = parts[i:], part.From-room
			break
		}
	}
	if start > 0 && len(parts) > 0 && start >= parts[0].From { // It may fall within a line or a sequence.
		parts[0].From = v.Log.NextLine(Span{From: start, To: parts[0].To})
	}
	return parts, start > 0
}
