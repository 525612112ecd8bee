package harness

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/ptycore"
)

// listTimeout is how long a listing waits for a holder.
const listTimeout = 3 * time.Second

// holders are the other daemons that hold sessions of a host. The zero value has none.
type holders struct {
	admitting sync.Mutex // held from the check of a far session's name until it is in the table
	standIns  sync.Map   // the ids of the stand-ins that are being opened

	adopting   sync.Mutex       // held while records are read
	unreadable map[string]error // the records that could not be read the last time, by path

	mu       sync.Mutex // also guards each holder's sessions and users
	all      []*holder
	detached bool // the host has closed or handed over, and takes no more
}

// A heldSession is what a host knows of a session that another daemon holds.
type heldSession struct {
	// Info is as it was last seen. Its id, owner and name never change, and are not a far daemon's word.
	Info ptycore.Info `json:"info"`

	Opening bool      `json:"opening,omitempty"` // nobody has been told its id yet
	Closing time.Time `json:"closing,omitzero"`  // when it was to be closed, which is not yet known to be done

	// Held says that its owner lasts only as long as a call of api.Hold.
	Held bool `json:"held,omitempty"`

	// Transcripts is the folder that gets its transcript when it is closed, if one is kept.
	Transcripts string `json:"transcripts,omitempty"`

	holder      *holder
	runsLine    bool              // it is opened with a command line, which must not run twice
	stopOpening func(cause error) // if set, cancels the open and returns when that has
}

// listed reports whether callers can see the session.
func (s heldSession) listed() bool { return !s.Opening && s.Closing.IsZero() }

func (s heldSession) isFar() bool { return !s.holder.isLocal() }

// sessions returns copies of those that keep accepts, oldest first.
func (hs *holders) sessions(keep func(heldSession) bool) (found []heldSession) {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	for _, hd := range hs.all {
		for s := range maps.Values(hd.sessions) {
			if keep(*s) {
				found = append(found, *s)
			}
		}
	}
	slices.SortFunc(found, func(a, b heldSession) int { return byAge(a.Info, b.Info) })
	return found
}

func (hs *holders) where(keep func(*holder) bool) []*holder {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(hs.all), func(hd *holder) bool { return !keep(hd) })
}

func (hs *holders) predecessors() []*holder { return hs.where((*holder).isLocal) }

// refresh learns what holders have now: the predecessors, in which older clients may open
// sessions, and the far daemons that have a session which chosen accepts.
func (h *Host) refresh(ctx context.Context, chosen func(heldSession) bool) (err error) {
	h.adoptRecords()
	asked := h.holders.where(func(hd *holder) bool {
		return hd.isLocal() || slices.ContainsFunc(slices.Collect(maps.Values(hd.sessions)), func(s *heldSession) bool { return s.listed() && chosen(*s) })
	})
	if len(asked) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	return inParallel(asked, func(hd *holder) error { return hd.sync(ctx, hd.far.isRefused()) })
}

func noSession(heldSession) bool { return false }

// heldElsewhere returns the session that an id or a name means, if another daemon holds it.
// It chooses among owners as the registry's Get does, or with anyOwner its Find.
func (c call) heldElsewhere(ctx context.Context, id string, anyOwner bool) (_ *heldSession, err error) {
	h := c.host
	if _, err := h.sessions.Get(c.Owner, id); err == nil || id == "" || c.forwarded != nil {
		return nil, nil
	}
	matching := func(s heldSession) bool { return s.listed() && (s.Info.SessionID == id || s.Info.Name == id) }
	matches := h.holders.sessions(matching)
	_, notHere := h.sessions.Find(c.Owner, id)
	if len(matches) == 0 && notHere != nil {
		err = h.refresh(ctx, noSession)
		matches = h.holders.sessions(matching)
	}
	own := slices.IndexFunc(matches, func(s heldSession) bool { return s.Info.Owner == c.Owner })
	switch {
	case own >= 0:
		return &matches[own], nil
	case len(matches) == 0 && notHere != nil:
		return nil, cmp.Or(h.checkCurrent(), err)
	case len(matches) == 0:
		return nil, nil
	case !anyOwner && matches[0].Info.SessionID == id:
		return nil, fault.Errorf(ptycore.ErrOwned, "session %s belongs to another owner than %q", id, c.Owner)
	case !anyOwner:
		return nil, nil
	case len(matches) > 1 || !errors.Is(notHere, ptycore.ErrNoSession):
		return nil, invalid("several owners have a session %q; use an id, which `ptyctl list --all` has", id)
	}
	return &matches[0], nil
}

// explainMiss corrects the registry's error for an unknown id, which lists only its own sessions.
func (c call) explainMiss(id string, err error) error {
	if !errors.Is(err, ptycore.ErrNoSession) {
		return err
	}
	held := c.host.holders.sessions(func(s heldSession) bool { return s.listed() && s.Info.Owner == c.Owner })
	if len(held) == 0 {
		return err
	}
	return fault.Errorf(ptycore.ErrNoSession, "no session %q; there are %s", id, describeSessions(withHeld(c.host.sessions.List(c.Owner), held)))
}

func describeSessions(sessions []ptycore.Info) string {
	names := make([]string, len(sessions))
	for i, s := range sessions {
		s.Name = cmp.Or(s.Name, s.Label)
		names[i] = sessionName(s)
	}
	return strings.Join(names, ", ")
}

// roomFor checks a new session's name and the cap against the caller's sessions everywhere. It
// returns how many of them may live in this host. Without a far session, the registry's own check is enough.
func (c call) roomFor(name string, limit int, far bool) (int, error) {
	held := c.host.holders.sessions(func(s heldSession) bool { return s.Closing.IsZero() && s.Info.Owner == c.Owner })
	if len(held) == 0 && !far {
		return limit, nil
	}
	all := withHeld(c.host.sessions.List(c.Owner), held)
	if i := slices.IndexFunc(all, func(s ptycore.Info) bool { return s.Name == name }); i >= 0 && name != "" {
		return 0, invalid("the name %q is taken by session %s; close that, or choose another", name, all[i].SessionID)
	}
	live := slices.DeleteFunc(all, hasExited)
	if len(live) >= limit {
		return 0, fault.Errorf(ptycore.ErrLimit, "the limit of %d live sessions is reached; close one of %s", limit, describeSessions(live))
	}
	return limit - len(slices.DeleteFunc(withHeld(nil, held), hasExited)), nil
}

func hasExited(s ptycore.Info) bool { return s.Status.Kind == ptycore.Exited }
