package harness

import (
	"fmt"
	"strings"

	"github.com/ptyctl/ptyctl/ptycore"
)

// A shownScreen is the screen that a conversation has last been shown of a session.
type shownScreen struct{ conversation, text string }

// swapScreen remembers the screen that is being shown, and returns the one before.
func (b *inbox) swapScreen(session string, screen shownScreen) (before shownScreen) {
	if b == nil {
		return before
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if before, b.screens[session] = b.screens[session], screen; screen.text == "" {
		delete(b.screens, session)
	}
	return before
}

// splitScreen returns the text of a reply, and the screen with which that ends, if any.
func splitScreen(reply ptycore.Reply) (output, screen string) {
	if reply.Screen == nil {
		return reply.Output, ""
	}
	start := len(reply.Output) - reply.Screen.Bytes
	return reply.Output[:start], reply.Output[start:]
}

// screenText says what a reply's screen shows: only what has changed, if that is shorter.
func (c call) screenText(reply ptycore.Reply, screen string) (t toolText) {
	shown, m := reply.Screen, &t.markers
	if screen == "" {
		if m.addIf(reply.Status.FullScreen, "full screen; pty_screen shows it"); !reply.Status.FullScreen {
			c.inbox.swapScreen(reply.SessionID, shownScreen{})
		}
		if shown != nil {
			m.add("highlighted: %s", highlightText(shown.Highlights, false))
		}
		return t
	}

	before := c.inbox.swapScreen(reply.SessionID, shownScreen{c.Conversation, screen})
	switch changes := changedRows(before.text, screen); {
	case shown.Cut:
		c.inbox.swapScreen(reply.SessionID, shownScreen{})
		t.output, *m = screen, markers{"full screen, of which only the start fits; pty_screen shows it all"}
	case before.text == "" || before.conversation != c.Conversation || len(changes) >= len(screen):
		t.output, *m = screen, markers{"full screen"}
	case changes == "":
		m.add("full screen, with the same text as before")
	default:
		t.output, *m = changes, markers{ofText + "full screen, of which only the rows that changed; pty_screen shows it all", ofValue + "full screen"}
	}
	m.addIf(len(shown.Highlights) > 0, "highlighted: %s", highlightText(shown.Highlights, true))
	m.add("cursor: row %d, col %d", shown.Cursor.Row, shown.Cursor.Col)
	return t
}

// changedRows returns each row of a screen that differs from before, after its number.
func changedRows(before, screen string) string {
	var changes strings.Builder
	for row := 0; before != "" || screen != ""; row++ {
		var old, now string
		old, before, _ = strings.Cut(before, "\n")
		if now, screen, _ = strings.Cut(screen, "\n"); now != old {
			fmt.Fprintf(&changes, "row %d: %s\n", row, now)
		}
	}
	return changes.String()
}

func highlightText(highlights []ptycore.Highlight, withRows bool) string {
	const maxText = 120
	parts := make([]string, len(highlights))
	for i, h := range highlights {
		if parts[i] = quote(strings.Join(strings.Fields(h.Text), " "), maxText); withRows {
			parts[i] += fmt.Sprintf(" in row %d", h.Row)
		}
	}
	return strings.Join(parts, ", ")
}
