package harness

import (
	"slices"
	"sync"
)

// An attachment is a terminal that is attached to a session.
type attachment struct {
	session string
	inside  string // the session in which that terminal runs, if any
}

// attachments are a host's attached terminals. They never form a cycle, in which
// output would go round for ever.
type attachments struct {
	mu      sync.Mutex
	open    []attachment
	awaited map[string]chan struct{} // by session
}

func (as *attachments) check(a attachment) error {
	as.mu.Lock()
	defer as.mu.Unlock()
	return as.checkCycle(a)
}

func (as *attachments) checkCycle(a attachment) error {
	if a.session == a.inside {
		return invalid("cannot attach session %s to itself; attach from another terminal "+
			"(if this is one, unset PTYCTL_SESSION)", a.session)
	}
	reached := []string{a.session}
	for i := 0; i < len(reached); i++ {
		for _, other := range as.open {
			if other.inside == reached[i] && !slices.Contains(reached, other.session) {
				reached = append(reached, other.session)
			}
		}
	}
	if slices.Contains(reached, a.inside) {
		return invalid("cannot attach session %s to itself: it shows %s, in which this runs; detach there first", a.session, a.inside)
	}
	return nil
}

func (as *attachments) add(a attachment) error {
	as.mu.Lock()
	defer as.mu.Unlock()
	if err := as.checkCycle(a); err != nil {
		return err
	}
	as.open = append(as.open, a)
	if added := as.awaited[a.session]; added != nil {
		close(added)
		delete(as.awaited, a.session)
	}
	return nil
}

// admit is check if the call attaches, and add if it mirrors. The call ends with done.
func (as *attachments) admit(a attachment, attaches, mirrors bool) (done func(), _ error) {
	switch {
	case mirrors:
		return func() { as.remove(a) }, as.add(a)
	case attaches:
		return func() {}, as.check(a)
	}
	return func() {}, nil
}

func (as *attachments) remove(a attachment) {
	as.mu.Lock()
	defer as.mu.Unlock()
	i := slices.Index(as.open, a)
	as.open = slices.Delete(as.open, i, i+1)
}

// await returns a channel that is closed when a session next gets an attachment.
// Call stop when that no longer matters.
func (as *attachments) await(id string) (added <-chan struct{}, stop func()) {
	as.mu.Lock()
	defer as.mu.Unlock()
	if as.awaited == nil {
		as.awaited = map[string]chan struct{}{}
	}
	as.awaited[id] = make(chan struct{})
	return as.awaited[id], func() {
		as.mu.Lock()
		defer as.mu.Unlock()
		delete(as.awaited, id)
	}
}
