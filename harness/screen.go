package harness

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

func screenTool() operation {
	return defineTool(api.ScreenTool, tool[api.ScreenInput, ptycore.Screen]{
		entry:       PTY,
		description: "See a session's screen as a person would, for editors, menus and other full-screen programs.",
		readOnly:    true,
		handle: func(ctx context.Context, c call, in api.ScreenInput) (ptycore.Screen, error) {
			text := &boundedText{room: c.configOrDefaults().MaxOutputBytes}
			c.output = text
			shown, err := screen(ctx, c, in)
			if err == nil && text.size > text.room {
				return ptycore.Screen{}, invalid("the screen takes %d bytes, and a reply at most %d; shrink it with pty_resize (text is the shortest format)",
					text.size, text.room)
			}
			shown.Text = text.kept.String()
			return shown, err
		},
		text: func(c call, in api.ScreenInput, screen ptycore.Screen) toolText {
			if session, err := c.session(in.ID); err == nil { // Changes since the last reply would mislead now.
				c.inbox.swapScreen(session.ID(), shownScreen{})
			}
			var m markers
			if screen.Highlights != nil {
				m.add("highlighted: %s", highlightText(*screen.Highlights, true))
			}
			m.addIf(screen.Partial, api.PartialNote)
			m.add("cursor: row %d, col %d", screen.Cursor.Row, screen.Cursor.Col)
			return toolText{screen.Text, m}
		},
	})
}

// A boundedText counts what is written to it, and keeps that only while it fits.
type boundedText struct {
	kept       strings.Builder
	size, room int
}

func (b *boundedText) Write(p []byte) (int, error) {
	if b.size += len(p); b.size <= b.room {
		b.kept.Write(p)
	}
	return len(p), nil
}

func screen(ctx context.Context, c call, in api.ScreenInput) (ptycore.Screen, error) {
	session, done, err := c.readable(in.ID)
	defer done()
	if err != nil {
		return ptycore.Screen{}, err
	}
	var text strings.Builder
	shown, err := session.WriteScreen(ctx, cmp.Or(c.output, io.Writer(&text)), blankToEmpty(in.Format))
	shown.Text = text.String()
	return shown, err
}
