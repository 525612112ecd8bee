package ptycore

import (
	"io"
	"sync"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/outlog"
	"github.com/ptyctl/ptyctl/ptycore/internal/render"
)

// maxReaders bounds the named readers of one session.
const maxReaders = 1024

// readers are a session's places in its log.
type readers struct {
	replies outlog.Reader // shared by Send, Keys and Wait

	mu    sync.Mutex
	named map[string]*outlog.Reader
}

// reader returns the reader of that name, which starts at the beginning.
func (s *Session) reader(name string) (*outlog.Reader, error) {
	r := &s.readers
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.named[name] == nil {
		if len(r.named) >= maxReaders {
			return nil, fault.Errorf(ErrInvalid, "session %s has %d readers already; use one of those, or a cursor", s.ID(), maxReaders)
		}
		if r.named == nil {
			r.named = map[string]*outlog.Reader{}
		}
		r.named[name] = new(outlog.Reader)
	}
	return r.named[name], nil
}

// position returns where the reader of that name is, without making one.
func (r *readers) position(name string) int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	if reader := r.named[name]; reader != nil {
		return reader.Position()
	}
	return 0
}

// A claim is output that a reader counts as read, and that is on its way to a caller.
type claim struct {
	session *Session
	reader  *outlog.Reader
	kind    render.Kind
	spans   []turn.Span
}

// keepUpTo gives back what lies after end.
func (c *claim) keepUpTo(end int64) {
	c.reader.GiveBack(c.spans, end)
	c.spans = clip(c.spans, end)
}

// giveBackLoss gives back what has not reached w, or leaves that to w if it learns of losses
// later. err is that of writing, and abridged says that w was not given all the text.
func (c *claim) giveBackLoss(w io.Writer, abridged bool, err error) {
	late, ok := w.(interface{ OnLoss(func(arrived int64)) })
	switch {
	case ok:
		late.OnLoss(func(arrived int64) {
			if abridged {
				arrived = 0
			}
			c.session.contain(func() {
				view, span := c.session.viewOf(c.kind, c.spans, 0)
				if c.reader.GiveBack(c.spans, view.OffsetOf(span, arrived)); c.reader == &c.session.readers.replies {
					c.session.calls.forgetTurn()
				}
			})
		})
	case err != nil:
		c.reader.GiveBack(c.spans, 0)
	}
}
