package harness

import (
	"cmp"
	"context"
	"fmt"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

func screenTool() operation {
	return defineTool(api.ScreenTool, tool[api.ScreenInput, ptycore.Screen]{
		entry:       PTY,
		description: "See a session's screen as a person would, for editors, menus and other full-screen programs.",
		readOnly:    true,
		handle: func(ctx context.Context, c call, in api.ScreenInput) (ptycore.Screen, error) {
			shown, err := screen(ctx, c, in)
			if limit := c.configOrDefaults().MaxOutputBytes; len(shown.Text) > limit {
				return ptycore.Screen{}, invalid("the screen takes %d bytes, and a reply at most %d; ask for text, or shrink it with pty_resize",
					len(shown.Text), limit)
			}
			return shown, err
		},
		text: func(_ api.ScreenInput, screen ptycore.Screen) string {
			return withMarkers(screen.Text, fmt.Sprintf("cursor: row %d, col %d", screen.Cursor.Row, screen.Cursor.Col))
		},
	})
}

func screen(_ context.Context, c call, in api.ScreenInput) (ptycore.Screen, error) {
	session, err := c.session(in.ID)
	if err != nil {
		return ptycore.Screen{}, err
	}
	return session.Screen(cmp.Or(blankToEmpty(in.Format), ptycore.ScreenText))
}
