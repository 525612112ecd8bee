package oneshot_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/presets"
)

func TestJobHasNoDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		job := start(t, newRegistry(t), "", oneshot.Command{Process: make(idle), Timeout: time.Second})
		time.Sleep(1000 * time.Hour)
		if !job.Info().Running {
			t.Error("it was ended")
		}
	})
}

// A heldUp is a process that takes all its grace to end, and whose Wait is held up by a reader.
type heldUp struct{ survivor }

func (heldUp) End(grace time.Duration) error {
	time.Sleep(grace)
	return nil
}

func TestHeldOutputDelaysAResetOrCloseByASecondAtMost(t *testing.T) {
	for name, end := range map[string]func(*oneshot.Registry){
		"reset": func(r *oneshot.Registry) { r.Drop("ann", "k") },
		"close": func(r *oneshot.Registry) { r.CloseOwner("ann") },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, reader := newRegistry(t), make(survivor)
				defer close(reader)
				cmd := oneshot.Command{Process: heldUp{reader}, Grace: 5 * time.Second}
				go r.Keep(t.Context(), "ann", cmd, oneshot.Line{Shell: "k", Dialect: presets.POSIX}) //nolint:errcheck // it only starts the shell
				synctest.Wait()
				began := time.Now()
				if end(r); time.Since(began) < cmd.Grace || time.Since(began) > cmd.Grace+time.Second {
					t.Errorf("it took %v", time.Since(began))
				}
			})
		})
	}
}
