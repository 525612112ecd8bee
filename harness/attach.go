package harness

import (
	"context"
	"slices"
	"sync"

	"github.com/ptyctl/ptyctl/internal/api"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

// sessionVariable holds the id of the session in which a process runs.
const sessionVariable = "PTYCTL_SESSION"

func attach(_ context.Context, c call, in api.AttachInput) (ptycore.Info, error) {
	session, err := c.host.sessions.Find(c.Owner, in.ID)
	if err == nil {
		err = c.host.views.check(c.viewOf(session))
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

// mirror is the part of watch that serves a terminal.
func (c call) mirror(ctx context.Context, session *ptycore.Session, in api.WatchInput) (ptycore.Status, error) {
	v := c.viewOf(session)
	if err := c.host.views.add(v); err != nil {
		return ptycore.Status{}, err
	}
	defer c.host.views.remove(v)
	if err := session.Mirror(ctx, c.output, ptycore.MirrorOptions{Size: in.Size, Notice: in.Notice}); err != nil {
		return ptycore.Status{}, err
	}
	return session.Info().Status, nil
}

// A view is a terminal that shows a session.
type view struct {
	shown  string
	inside string // the session that is that terminal, if one is
}

func (c call) viewOf(session *ptycore.Session) view {
	return view{shown: session.ID(), inside: c.getenv(sessionVariable)}
}

// views are a host's open views. They never form a ring, in which output would
// go round for ever.
type views struct {
	mu      sync.Mutex
	open    []view
	awaited map[string]chan struct{} // by session
}

func (vs *views) check(v view) error {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	return vs.refuseRing(v)
}

func (vs *views) refuseRing(v view) error {
	if v.shown == v.inside {
		return invalid("cannot attach session %s to itself; attach from another terminal "+
			"(if this is one, unset PTYCTL_SESSION)", v.shown)
	}
	reached := []string{v.shown}
	for i := 0; i < len(reached); i++ {
		for _, other := range vs.open {
			if other.inside == reached[i] && !slices.Contains(reached, other.shown) {
				reached = append(reached, other.shown)
			}
		}
	}
	if slices.Contains(reached, v.inside) {
		return invalid("cannot attach session %s to itself: it shows %s, in which this runs; detach there first", v.shown, v.inside)
	}
	return nil
}

func (vs *views) add(v view) error {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if err := vs.refuseRing(v); err != nil {
		return err
	}
	vs.open = append(vs.open, v)
	if viewed := vs.awaited[v.shown]; viewed != nil {
		close(viewed)
		delete(vs.awaited, v.shown)
	}
	return nil
}

func (vs *views) remove(v view) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	i := slices.Index(vs.open, v)
	vs.open = slices.Delete(vs.open, i, i+1)
}

// await returns a channel that is closed when a session next gets a view. Call
// stop when that no longer matters.
func (vs *views) await(id string) (viewed <-chan struct{}, stop func()) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if vs.awaited == nil {
		vs.awaited = map[string]chan struct{}{}
	}
	vs.awaited[id] = make(chan struct{})
	return vs.awaited[id], func() {
		vs.mu.Lock()
		defer vs.mu.Unlock()
		delete(vs.awaited, id)
	}
}
