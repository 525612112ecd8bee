package harness

import (
	"cmp"
	"sync"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/ptycore"
)

var errStopping = fault.Errorf(ptycore.ErrClosed, "ptyctl is being stopped, so nothing was started; try again")

// A startGate counts the calls that may be starting a process, of which the registries
// know nothing yet. The zero value is open.
type startGate struct {
	mu       sync.Mutex
	starting int
	shut     error // why no call is admitted
}

// enter admits a call, which must then leave.
func (g *startGate) enter() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.shut != nil {
		return g.shut
	}
	g.starting++
	return nil
}

func (g *startGate) leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.starting--
}

func (g *startGate) count() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.starting
}

func (g *startGate) shutWith(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.shut = err
}

// refusal is the error for a call that was admitted, and can no longer start anything.
func (h *Host) refusal() error { return cmp.Or(h.checkCurrent(), errStopping) }

// Retire counts the sessions, commands and kept shells that live or are being started.
// If there are none, it refuses all later ones, so that a Close after it ends nothing.
func (h *Host) Retire() (live int) {
	h.starts.mu.Lock()
	defer h.starts.mu.Unlock()
	live, _ = h.Usage()
	live = max(live, h.starts.starting)
	if live == 0 {
		h.starts.shut = h.refusal()
	}
	return live
}
