package harness

import (
	"context"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

// sessionVariable holds the id of the session in which a process runs.
const sessionVariable = "PTYCTL_SESSION"

func attach(_ context.Context, c call, in api.AttachInput) (ptycore.Info, error) {
	session, err := c.host.sessions.Find(c.Owner, in.ID)
	if err == nil {
		err = c.host.attachments.check(c.attachmentTo(session))
	}
	if err == nil && in.Size != (spawn.Size{}) {
		err = session.Resize(in.Size)
	}
	if err != nil {
		return ptycore.Info{}, err
	}
	return session.Info(), nil
}

func typeKeys(ctx context.Context, c call, in api.TypeInput) (none struct{}, err error) {
	session, err := c.host.sessions.Find(c.Owner, in.ID)
	if err != nil {
		return none, err
	}
	return none, session.Type(ctx, in.Keys)
}

// mirror is watch for an attached terminal.
func (c call) mirror(ctx context.Context, session *ptycore.Session, in api.WatchInput) (ptycore.Status, error) {
	a := c.attachmentTo(session)
	if err := c.host.attachments.add(a); err != nil {
		return ptycore.Status{}, err
	}
	defer c.host.attachments.remove(a)
	if err := session.Mirror(ctx, c.output, ptycore.MirrorOptions{Size: in.Size, Notice: in.Notice, Scrollback: in.Scrollback}); err != nil {
		return ptycore.Status{}, err
	}
	return session.Info().Status, nil
}

func (c call) attachmentTo(session *ptycore.Session) attachment {
	return attachment{session: session.ID(), inside: c.getenv(sessionVariable)}
}

func strokes(ctx context.Context, c call, in api.StrokesInput) (none struct{}, err error) {
	session, err := c.host.sessions.Find(c.Owner, in.ID)
	for _, stroke := range in.Strokes {
		switch {
		case err != nil:
			return none, err
		case stroke.Key != "":
			err = session.Press(ctx, stroke.Key)
		case stroke.Paste != "":
			err = session.Paste(ctx, stroke.Paste)
		case stroke.Mouse != nil:
			err = session.Mouse(ctx, *stroke.Mouse)
		default:
			err = session.Type(ctx, []byte(stroke.Text))
		}
	}
	return none, err
}
