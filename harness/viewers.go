package harness

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
)

// viewers are the terminals and pages that show sessions. The zero value has none.
type viewers struct {
	mu        sync.Mutex
	bySession map[string][]string
}

func (vs *viewers) of(id string) []string {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	return slices.Clone(vs.bySession[id])
}

func (vs *viewers) add(id, who string) (remove func()) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if vs.bySession == nil {
		vs.bySession = map[string][]string{}
	}
	vs.bySession[id] = append(vs.bySession[id], who)
	return func() {
		vs.mu.Lock()
		defer vs.mu.Unlock()
		i := slices.Index(vs.bySession[id], who)
		if vs.bySession[id] = slices.Delete(vs.bySession[id], i, i+1); len(vs.bySession[id]) == 0 {
			delete(vs.bySession, id)
		}
	}
}

// noteViewer counts the caller as a viewer until done is called, if its call shows a session.
func (c call) noteViewer(ctx context.Context, to address) (done func()) {
	if !to.Mirror && !to.Frames || c.forwarded != nil {
		return func() {}
	}
	id, err := c.sessionID(ctx, to.ID, to.AnyOwner)
	if err != nil { // The call says so.
		return func() {}
	}
	who := cmp.Or(c.getenv("USER"), c.getenv("LOGNAME"), c.getenv("USERNAME"), "a terminal")
	if from, _, _ := strings.Cut(c.getenv("SSH_CLIENT"), " "); to.Frames {
		who = "web page"
	} else if from != "" {
		who += " from " + from
	}
	return c.host.viewers.add(id, who)
}
