package ptycore

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/ptycore/internal/outlog"
	"github.com/ptyctl/ptyctl/ptycore/internal/pty"
)

const (
	defaultMaxSessions = 8
	defaultGrace       = 3 * time.Second

	// An exited session stays readable, but an owner that never closes any
	// must not grow the registry for ever.
	maxExited      = 64
	exitedLifetime = 24 * time.Hour
)

// A Registry holds sessions. The zero value is ready to use. Set its fields
// before the first call, and do not copy it after.
//
// Owners keep callers from each other's sessions by mistake. They are no
// security boundary: that is the operating-system user.
type Registry struct {
	// MaxSessions caps each owner's live sessions. Zero means 8.
	MaxSessions int

	// Grace is how long a closed session's processes get to leave before they
	// are killed. Zero means 3 seconds.
	Grace time.Duration

	// OnExit, if set, is called once for each session that has ended, for
	// whatever reason, in a goroutine of that session's.
	OnExit func(Info)

	disk        outlog.Disk
	throttle    floodThrottle
	subscribers subscribers
	lastSweep   atomic.Int64 // of kept transcripts, in Unix seconds
	lateProbe   atomic.Pointer[time.Timer]

	// wrapProber lets a test stand in for a system that shows less.
	wrapProber func(pty.Prober) pty.Prober

	mu       sync.Mutex
	sessions map[string]*Session // by id, opens in flight included
	closed   bool
}

// Get returns the owner's session with the given id or name.
func (r *Registry) Get(owner, idOrName string) (*Session, error) {
	matches := r.matching(idOrName)
	if i := slices.IndexFunc(matches, ownedBy(owner)); i >= 0 {
		return matches[i], nil
	}
	if len(matches) == 1 && matches[0].identity.id == idOrName {
		return nil, fault.Errorf(ErrOwned, "session %s belongs to another owner than %q", idOrName, owner)
	}
	if own := r.where(ownedBy(owner)); len(own) > 0 {
		return nil, fault.Errorf(ErrNoSession, "no session %q; there are %s", idOrName, describe(own))
	}
	return nil, fault.Errorf(ErrNoSession, "no session %q, and none is open", idOrName)
}

// Find is Get for a person, who may look at any owner's session. A name means
// the owner's own session if there is one.
func (r *Registry) Find(owner, idOrName string) (*Session, error) {
	matches := r.matching(idOrName)
	switch {
	case len(matches) == 0 || slices.ContainsFunc(matches, ownedBy(owner)):
		return r.Get(owner, idOrName)
	case len(matches) > 1:
		return nil, fault.Errorf(ErrInvalid, "several owners have a session %q; use an id: %s", idOrName, describe(matches))
	}
	return matches[0], nil
}

// List describes the owner's sessions, oldest first.
func (r *Registry) List(owner string) []Info { return infos(r.where(ownedBy(owner))) }

// ListAll describes every owner's sessions, oldest first.
func (r *Registry) ListAll() []Info { return infos(r.where(anySession)) }

// Names is ListAll with only each session's id, name, owner and start. It looks at none of them.
func (r *Registry) Names() (names []Info) {
	for _, s := range r.where(func(s *Session) bool { return wake.IsClosed(s.life.started) }) {
		names = append(names, Info{SessionID: s.identity.id, Name: s.identity.name, Owner: s.identity.owner, Started: s.identity.openedAt})
	}
	return names
}

// Len returns the number of sessions held, exited ones included.
func (r *Registry) Len() int { return len(r.where(anySession)) }

// Live returns the number of sessions that have not exited.
func (r *Registry) Live() int { return len(r.where((*Session).live)) }

// CloseOwner closes the owner's sessions, and returns when they are gone.
func (r *Registry) CloseOwner(owner string) error { return closeAll(r.where(ownedBy(owner))) }

// Close closes every session, returns when they are gone, and refuses new ones.
func (r *Registry) Close() error {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	return closeAll(r.where(anySession))
}

// admit reserves a session slot before the start, so that no lock is held
// across that and racing opens cannot pass the cap.
func (r *Registry) admit(s *Session, limit int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return ErrClosed
	}
	if s.identity.unlisted {
		return nil
	}
	if r.sessions[s.identity.id] != nil {
		return fault.Errorf(ErrInvalid, "there is a session %s already", s.identity.id)
	}
	var live []*Session
	for _, other := range r.sessions {
		if other.identity.owner != s.identity.owner {
			continue
		}
		if s.identity.name != "" && other.identity.name == s.identity.name {
			return fault.Errorf(ErrInvalid, "the name %q is taken by session %s; close that, or choose another", s.identity.name, other.identity.id)
		}
		if other.live() {
			live = append(live, other)
		}
	}
	if limit = cmp.Or(limit, r.MaxSessions, defaultMaxSessions); len(live) >= limit {
		slices.SortFunc(live, byAge)
		return fault.Errorf(ErrLimit, "the limit of %d live sessions is reached; close one of %s", limit, describe(live))
	}
	if r.sessions == nil {
		r.sessions = map[string]*Session{}
	}
	r.sessions[s.identity.id] = s
	return nil
}

// remove reports whether the session was there.
func (r *Registry) remove(s *Session) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, there := r.sessions[s.identity.id]
	delete(r.sessions, s.identity.id)
	return there
}

// prune closes the owner's oldest exited sessions, beyond those that are kept.
func (r *Registry) prune(owner string) {
	exited := r.where(func(s *Session) bool { return s.identity.owner == owner && !s.live() })
	slices.SortFunc(exited, func(a, b *Session) int { return a.life.endedAt.Compare(b.life.endedAt) })
	for _, s := range exited[:max(0, len(exited)-maxExited)] {
		s.discard()
	}
}

// where returns the sessions that keep accepts, oldest first.
func (r *Registry) where(keep func(*Session) bool) []*Session {
	r.mu.Lock()
	sessions := slices.Collect(maps.Values(r.sessions))
	r.mu.Unlock()
	sessions = slices.DeleteFunc(sessions, func(s *Session) bool { return !keep(s) })
	slices.SortFunc(sessions, byAge)
	return sessions
}

func (r *Registry) matching(idOrName string) []*Session {
	r.mu.Lock()
	s := r.sessions[idOrName]
	r.mu.Unlock()
	if s != nil && wake.IsClosed(s.life.started) {
		return []*Session{s}
	}
	return r.where(func(s *Session) bool {
		return s.identity.name != "" && s.identity.name == idOrName && wake.IsClosed(s.life.started)
	})
}

func ownedBy(owner string) func(*Session) bool {
	return func(s *Session) bool { return s.identity.owner == owner }
}

func anySession(*Session) bool { return true }

func byAge(a, b *Session) int {
	return cmp.Or(a.identity.openedAt.Compare(b.identity.openedAt), cmp.Compare(a.identity.id, b.identity.id))
}

// infos looks at full-screen programs side by side, since each may wait for its screen.
func infos(sessions []*Session) []Info {
	sessions = slices.DeleteFunc(sessions, func(s *Session) bool { return !wake.IsClosed(s.life.started) })
	list := make([]Info, len(sessions))
	var looking sync.WaitGroup
	for i, s := range sessions {
		if look := func() { list[i] = s.Info() }; s.tracker.state().FullScreen {
			looking.Go(look)
		} else {
			look()
		}
	}
	looking.Wait()
	return list
}

// describe lists sessions for an error message.
func describe(sessions []*Session) string {
	words := make([]string, len(sessions))
	for i, s := range sessions {
		words[i] = s.identity.id
		if what := cmp.Or(s.identity.name, s.identity.label); what != "" {
			words[i] += " (" + what + ")"
		}
	}
	return strings.Join(words, ", ")
}

// closeAll closes sessions side by side, so that their graces do not add up. It frees
// even those whose machine cannot be reached, since their owner is leaving.
func closeAll(sessions []*Session) error {
	errs := make([]error, len(sessions))
	var closing sync.WaitGroup
	for i, s := range sessions {
		closing.Go(func() { errs[i] = s.free(s.hangUp()) })
	}
	closing.Wait()
	return errors.Join(errs...)
}
