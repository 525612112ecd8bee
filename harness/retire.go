package harness

import (
	"sync"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/ptycore"
)

// A startGate counts the calls that may be starting a process, of which the registries
// know nothing yet. The zero value is open.
type startGate struct {
	mu       sync.Mutex
	starting int
	shut     bool
}

// enter admits a call, which must then leave.
func (g *startGate) enter() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.shut {
		return fault.Errorf(ptycore.ErrClosed, "ptyctl is being stopped, so nothing was started; try again")
	}
	g.starting++
	return nil
}

func (g *startGate) leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.starting--
}

// Retire counts the sessions, commands and kept shells that live or are being started.
// If there are none, it refuses all later ones, so that a Close after it ends nothing.
func (h *Host) Retire() (live int) {
	h.starts.mu.Lock()
	defer h.starts.mu.Unlock()
	live, _ = h.Usage()
	live = max(live, h.starts.starting)
	h.starts.shut = h.starts.shut || live == 0
	return live
}
