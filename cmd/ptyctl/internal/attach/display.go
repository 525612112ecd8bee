package attach

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

const pushTitle, popTitle = "\x1b[22;0t", "\x1b[23;0t"

// A display writes to the terminal, and remembers what it will have to undo.
type display struct {
	w       io.Writer
	scanner vt.Scanner
	undo    []string
	painted chan struct{} // closed when the session's screen first comes
}

// paintStart is CAN, with which a mirror begins to paint a screen. Scrollback has none.
const paintStart = 0x18

func (d *display) isPainted() bool {
	select {
	case <-d.painted:
		return true
	default:
		return false
	}
}

// A setting is something that a program may change and that vt.Modes leaves out.
// It is reset only if it was changed, since the person may have set it too.
type setting struct{ change, reset string }

func settings() []setting {
	return []setting{
		{"\x1b]4;", "\x1b]104\a"},      // the palette
		{"\x1b]10;", "\x1b]110\a"},     // the colour of the text,
		{"\x1b]11;", "\x1b]111\a"},     // the background
		{"\x1b]12;", "\x1b]112\a"},     // and the cursor
		{"\x1b]8;", "\x1b]8;;\a"},      // a link
		{"\x1b[?5h", "\x1b[?5l"},       // reverse video
		{"\x1b[?69h", "\x1b[?69l"},     // side margins
		{"\x1b[?2031h", "\x1b[?2031l"}, // reports of the colour scheme
		{"\x1b[?2048h", "\x1b[?2048l"}, // and of the size
	}
}

// open scrolls what the terminal shows into its history, out of the session's way.
func (d *display) open(size spawn.Size) {
	_, _ = io.WriteString(d.w, pushTitle+"\r"+strings.Repeat("\n", size.Rows)) // if this fails, so does the next write
}

func (d *display) Write(p []byte) (int, error) {
	d.scanner.Scan(p, func(vt.Event) {})
	for _, s := range settings() {
		if !slices.Contains(d.undo, s.reset) && bytes.Contains(p, []byte(s.change)) {
			d.undo = append(d.undo, s.reset)
		}
	}
	if !d.isPainted() && bytes.IndexByte(p, paintStart) >= 0 {
		close(d.painted)
	}
	return d.w.Write(p)
}

// close puts the terminal back to normal, with the cursor on a fresh line.
func (d *display) close() {
	restore := string(vt.Restore(d.scanner.Modes())) + strings.Join(d.undo, "")
	_, _ = io.WriteString(d.w, restore+popTitle+"\r\n\x1b[J") // a terminal that is gone needs nothing
}
