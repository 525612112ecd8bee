package harness

import (
	"context"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/ptycore"
)

// cleanupTimeout bounds the wait for a container engine that hangs.
const cleanupTimeout = 30 * time.Second

// A cleanup removes what a launch leaves behind, such as its container.
type cleanup struct {
	owner   string
	session *ptycore.Session
	run     func() // runs once; every call returns when that is over
}

// cleanups are those that are still to finish.
type cleanups struct {
	pending sync.Map // of *cleanup
}

// add cleans up after a launch when its session ends, or now if it has none.
func (cs *cleanups) add(owner string, session *ptycore.Session, launch launchers.Launch) {
	if launch.Cleanup == nil && launch.TempFile == "" {
		return
	}
	c := &cleanup{owner: owner, session: session}
	c.run = sync.OnceFunc(func() {
		defer cs.pending.Delete(c)
		defer launch.Release()
		if session != nil {
			<-session.Done()
		}
		if spec := launch.Cleanup; spec != nil {
			ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
			defer cancel()
			_, _, _ = launchers.Local(spec.Env, spec.Dir).Probe(ctx, *spec, "") // it fails if nothing is left
		}
	})
	cs.pending.Store(c, nil)
	go c.run()
}

// finish waits for the chosen cleanups whose sessions have ended.
func (cs *cleanups) finish(chosen func(*cleanup) bool) {
	for key := range cs.pending.Range {
		if c := key.(*cleanup); chosen(c) && c.due() {
			c.run()
		}
	}
}

func (c *cleanup) due() bool {
	if c.session == nil {
		return true
	}
	select {
	case <-c.session.Done():
		return true
	default:
		return false
	}
}
