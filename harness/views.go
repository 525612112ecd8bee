package harness

import (
	"slices"
	"sync"
)

// A view is a terminal that shows a session.
type view struct {
	shown  string
	inside string // the session that is that terminal, if one is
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
