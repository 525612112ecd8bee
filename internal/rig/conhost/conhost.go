// Package conhost is a test terminal that stands between a program and a
// session, as the pseudoconsole of Windows does. It draws the program's output
// on a screen with no scrollback, and sends frames that repaint what changed.
//
// It was written from the source of microsoft/terminal, and never compared with
// a running Windows. Each [Generation] names the revision that it follows. The
// renderer's own faults are kept, so a frame does not always draw the screen right.
//
// A PTY does not show where a program's writes end, so one read counts as one
// write. Windows 10 passes on only the tail of a sequence that spans two writes.
// The model does that to each one of over 256 characters, as happens to
// PowerShell (microsoft/terminal#15551), and to no other.
//
// Not modelled: the console API and its cooked input, the key events that input
// is turned into, the title at the start, hyperlinks (dropped), tab stops other
// than every eighth column, origin mode, left and right margins, double-size
// lines, glyphs for control characters, the palette of Windows 10, and queries
// other than DA and DSR (passed on). Scrolling within margins always repaints
// them, a resize reflows the alternate screen too, and a CSI with colons is dropped.
package conhost

import "fmt"

// A Generation is a version of the console.
type Generation int

// The generations, oldest first.
const (
	Windows10      Generation = iota // 74e68447d3, of August 2019
	Windows11                        // 4e46c855e9, of January 2022
	Windows11v24H2                   // 4db5e0eefd, the inbox branch of February 2024
)

// Generations lists every generation, oldest first.
var Generations = []Generation{Windows10, Windows11, Windows11v24H2}

func (g Generation) String() string {
	switch g {
	case Windows10:
		return "Windows10"
	case Windows11:
		return "Windows11"
	case Windows11v24H2:
		return "Windows11v24H2"
	}
	return fmt.Sprintf("Generation(%d)", int(g))
}
