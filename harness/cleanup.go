package harness

import (
	"sync"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

// A cleanup removes what a launch leaves behind, such as its container.
type cleanup struct {
	owner   string
	session *ptycore.Session
	sandbox api.Sandbox
	run     func() // runs once; every call returns when that is over
}

// cleanups are those that are still to finish.
type cleanups struct {
	pending sync.Map // of *cleanup
}

// add cleans up after a launch when its session ends, or now if it has none.
func (cs *cleanups) add(owner string, session *ptycore.Session, launch approvedLaunch) {
	if launch.Cleanup == nil && launch.TempFile == "" && launch.sandbox.Mode == spawn.FullAccess {
		return
	}
	c := &cleanup{owner: owner, session: session, sandbox: launch.sandbox}
	c.run = sync.OnceFunc(func() {
		defer cs.pending.Delete(c)
		defer launch.release()
		if session != nil {
			<-session.Done()
		}
	})
	cs.pending.Store(c, nil)
	go c.run()
}

// sandbox returns that of a live session, if it was to have one.
func (cs *cleanups) sandbox(id string) (api.Sandbox, bool) {
	for key := range cs.pending.Range {
		if c := key.(*cleanup); c.session != nil && c.session.ID() == id {
			return c.sandbox, true
		}
	}
	return api.Sandbox{}, false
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
