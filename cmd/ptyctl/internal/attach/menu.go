package attach

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

// digits is how many entries have a key of their own.
const digits = 9

// A menu is what the picker shows.
type menu struct {
	entries []Entry
	listed  bool // the entries have come

	// selected is an ID, so that it follows its session when the order changes. Once that
	// is closed nothing is selected, since Enter may be on its way.
	selected string

	top     int    // the first entry on the screen
	message string // in place of the help, until the next key
}

func (m *menu) update(entries []Entry) {
	if m.entries, m.listed = entries, true; m.selected == "" && len(entries) > 0 {
		m.selected = entries[0].ID
	}
}

// index returns that of the selected entry, or -1.
func (m *menu) index() int {
	return slices.IndexFunc(m.entries, func(e Entry) bool { return e.ID == m.selected })
}

// press moves the selection, if the key is one that does.
func (m *menu) press(key string) {
	i := m.index()
	switch key {
	case "j", "\x1b[B", "\x1bOB":
		i++
	case "k", "\x1b[A", "\x1bOA":
		i = max(i-1, 0)
	default:
		number, _ := strconv.Atoi(key) // Any other key gives 0.
		i = number - 1
	}
	if 0 <= i && i < len(m.entries) {
		m.selected, m.message = m.entries[i].ID, ""
	}
}

// draw returns the bytes that fill a terminal with the menu.
func (m *menu) draw(size spawn.Size) string {
	size = cmp.Or(size, usualSize())
	var frame strings.Builder
	for y, line := range m.lines(size) {
		fmt.Fprintf(&frame, "\x1b[%dH\x1b[2K%s\x1b[0m", y+1, line)
	}
	return frame.String()
}

// lines returns one for each row. A short terminal does without the heading, and then the help.
func (m *menu) lines(size spawn.Size) (lines []string) {
	format, room := m.columns(size.Cols), size.Rows
	hasHelp := size.Rows > 2 || size.Rows == 2 && m.message != ""
	if hasHelp {
		room--
	}
	if size.Rows > 4 {
		lines, room = append(lines, format("", Entry{Owner: "OWNER", Name: "NAME", State: "STATE", Detail: "QUESTION OR COMMAND"})), room-1
	}
	selected := m.index()
	if selected >= 0 {
		m.top = max(min(m.top, selected), selected-room+1)
	}
	m.top = max(0, min(m.top, len(m.entries)-room))

	for i := m.top; i < m.top+room; i++ {
		switch {
		case i == 0 && m.listed && len(m.entries) == 0:
			lines = append(lines, fit("no sessions yet; they appear here as they open", size.Cols))
		case i >= len(m.entries):
			lines = append(lines, "")
		case i == selected:
			lines = append(lines, "\x1b[7m"+format(">"+digit(i), m.entries[i]))
		case m.entries[i].Waits:
			lines = append(lines, "\x1b[1m"+format(" "+digit(i), m.entries[i]))
		default:
			lines = append(lines, format(" "+digit(i), m.entries[i]))
		}
	}
	if hasHelp {
		help := "Enter attaches, q leaves; arrows, j, k and 1-9 select"
		if len(m.entries) > room {
			help = fmt.Sprintf("%d-%d of %d; %s", m.top+1, m.top+room, len(m.entries), help)
		}
		lines = append(lines, fit(cmp.Or(m.message, help), size.Cols))
	}
	return lines
}

func digit(i int) string {
	if i >= digits {
		return ""
	}
	return strconv.Itoa(i + 1)
}

// columns returns a function that lays an entry out in a row that is cells wide.
func (m *menu) columns(cells int) func(mark string, e Entry) string {
	owner, name, state := len("OWNER"), len("NAME"), len("STATE")
	for _, e := range m.entries {
		owner, name, state = max(owner, vt.Width(e.Owner)), max(name, vt.Width(e.Name)), max(state, vt.Width(e.State))
	}
	owner, name = min(owner, cells/5), min(name, cells/4) // which leaves room for the question
	return func(mark string, e Entry) string {
		return fit(strings.Join([]string{fit(mark, 2), fit(e.Owner, owner), fit(e.Name, name), fit(e.State, state), e.Detail}, " "), cells)
	}
}

// fit pads or cuts text to a width of cells. It marks a cut with a tilde, since terminals
// disagree about the width of an ellipsis.
func fit(text string, cells int) string {
	if width := vt.Width(text); width <= cells {
		return text + strings.Repeat(" ", cells-width)
	}
	used := 0
	for i, r := range text {
		width := vt.Width(string(r))
		if used+width >= cells && cells > 0 {
			return text[:i] + "~" + strings.Repeat(" ", cells-used-1)
		}
		used += width
	}
	return ""
}
