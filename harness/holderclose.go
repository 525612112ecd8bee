package harness

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/ptyctl/ptyctl/harness/api"
)

// closeHeld closes the chosen sessions of far daemons, and returns when they are gone.
func (h *Host) closeHeld(chosen func(heldSession) bool) error {
	far := h.holders.sessions(func(s heldSession) bool { return s.isFar() && s.Closing.IsZero() && chosen(s) })
	return inParallel(far, func(s heldSession) error {
		if err := s.holder.closeFar(s.Info.SessionID); err != nil {
			return fmt.Errorf("%s: %w", s.Info.SessionID, err)
		}
		return nil
	})
}

// closeOwnerElsewhere is closeOwner in the other daemons.
func (h *Host) closeOwnerElsewhere(owner string) (found bool, _ error) {
	h.adoptRecords()
	owned := func(s heldSession) bool { return s.Info.Owner == owner }
	var had atomic.Bool
	had.Store(len(h.holders.sessions(func(s heldSession) bool { return s.isFar() && s.listed() && owned(s) })) > 0)
	err := together(func() error { return h.closeHeld(owned) }, func() error {
		return inParallel(h.holders.predecessors(), func(hd *holder) error {
			defer hd.use()()
			result, err := ask(context.Background(), hd, h.ownCall(owner), api.CloseAll, struct{}{}, forwarding{patience: linkTimeout})
			if had.CompareAndSwap(false, result.Closed); isOver(err) {
				return nil
			}
			return errors.Join(err, hd.sync(context.Background(), false))
		})
	})
	return had.Load(), err
}

// leaveHolders ends every link. Far sessions are closed first, unless another host can find them.
func (h *Host) leaveHolders() (err error) {
	if h.State == "" {
		err = together(func() error { return h.closeHeld(heldSession.isFar) }, func() error {
			return inParallel(h.holders.where(func(hd *holder) bool { return !hd.isLocal() }), func(hd *holder) error {
				return hd.finishClosing(context.Background(), heldSession.isFar)
			})
		})
	}
	return errors.Join(err, inParallel(h.detachHolders(), func(hd *holder) error {
		if hd.beginEnding() {
			hd.end(nil)
		}
		<-hd.over
		return nil
	}))
}
