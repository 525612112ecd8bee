package harness

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/harness/internal/link"
	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/ptycore"
)

// This file closes the sessions of daemons on other machines.

// closeFar closes a far session, and returns when it is gone. If the link stays down, the
// session is out of every list at once, and is closed when the link is back.
func (hd *holder) closeFar(id string) error {
	defer hd.use()()
	if s, _ := hd.session(id); s.stopOpening != nil { // Otherwise the close could overtake the open.
		s.stopOpening(fault.Errorf(ptycore.ErrExited, "the session was closed while it was being opened"))
	}
	var err error
	if !hd.markClosing(id) {
		err = hd.finishClosing(context.Background(), func(s heldSession) bool { return s.Info.SessionID == id })
	} else if err = hd.tryClose(context.Background(), id, forwarding{patience: linkTimeout}); errors.Is(err, ErrRemoteUnreachable) {
		hd.closeLater(id)
	}
	if errors.Is(err, ErrRemoteUnreachable) {
		return fault.Errorf(ErrRemoteUnreachable, "%s cannot be reached, so the session may still run. It is closed when the link is back, "+
			"and its daemon closes it after %v with no link", hd.name, hd.far.keep)
	}
	return err
}

// markClosing reports whether its caller is the first, and so the one who fetches the transcript.
func (hd *holder) markClosing(id string) (first bool) {
	hd.change(id, func(s *heldSession) { first, s.Closing = s.Closing.IsZero(), cmp.Or(s.Closing, time.Now()) })
	_ = hd.saveRecord() // At worst the next daemon lists the session again.
	return first
}

// closeLater goes on trying to close a session, for as long as its daemon would keep it with no link.
func (hd *holder) closeLater(id string) {
	hd.markClosing(id)
	s, _ := hd.session(id)
	go func() {
		ctx, cancel := context.WithDeadline(context.Background(), s.Closing.Add(hd.far.keep))
		defer cancel()
		for errors.Is(hd.tryClose(ctx, id, forwarding{background: true}), ErrRemoteUnreachable) {
			time.Sleep(followPause)
		}
	}()
}

// tryClose closes a session and fetches its transcript. It forgets the session unless that is to be tried again.
func (hd *holder) tryClose(ctx context.Context, id string, f forwarding) error {
	s, ok := hd.session(id)
	if !ok {
		return nil
	}
	c := hd.host.ownCall(s.Info.Owner)
	_, err := ask(ctx, hd, c, api.Close, api.CloseInput{ID: id}, f)
	if _, answered := errors.AsType[*Error](err); (err == nil || answered) && s.Transcripts != "" {
		err = errors.Join(err, hd.fetchTranscript(ctx, s, f))
	}
	switch {
	case errors.Is(err, ErrRemoteUnreachable), errors.Is(err, ptycore.ErrClosed):
		return err
	case errors.Is(err, link.ErrGone): // Its sessions have ended with it.
		hd.lose(err)
		return nil
	}
	hd.forget(id)
	return err
}

// finishClosing returns when the chosen sessions that are already being closed have ended.
func (hd *holder) finishClosing(ctx context.Context, chosen func(heldSession) bool) error {
	return inParallel(hd.snapshot(), func(s heldSession) error {
		if s.Closing.IsZero() || !chosen(s) {
			return nil
		}
		in := api.CloseInput{ID: s.Info.SessionID}
		_, err := ask(ctx, hd, hd.host.ownCall(s.Info.Owner), api.Close, in, forwarding{patience: linkTimeout})
		if errors.Is(err, ErrRemoteUnreachable) {
			return err
		}
		return nil // Whoever began the closing hears of any other failure.
	})
}
