package harness

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"sync"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

// A sessionRecord is what the harness knows about a session and ptycore does not.
// Its fields never change.
type sessionRecord struct {
	owner   string
	sandbox api.Sandbox
	ended   <-chan struct{} // closed when the session's processes are gone
	cleanUp func() error    // then removes its container and temporary files, once
	forget  func()
}

// sessionRecords holds each record from its session's start until its cleanup is
// over or, if that failed, until a close has said so. The zero value is empty.
type sessionRecords struct {
	mu   sync.Mutex
	byID map[string]sessionRecord
}

// add records a session, and releases its launch when it ends. A session with no
// sandbox and nothing to clean up needs no record. A nil session is one that
// failed to open, whose launch is released at once.
func (rs *sessionRecords) add(owner string, session *ptycore.Session, launch approvedLaunch) {
	if launch.Cleanup == nil && launch.TempFile == "" && launch.sandbox.Mode == spawn.FullAccess {
		return
	}
	var id string
	r := sessionRecord{owner: owner, sandbox: launch.sandbox}
	if session != nil {
		id, r.ended = session.ID(), session.Done()
	} else { // It still gets a record, so that closing its owner waits for the cleanup.
		ended := make(chan struct{})
		close(ended)
		id, r.ended = rand.Text(), ended
	}

	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.byID == nil {
		rs.byID = map[string]sessionRecord{}
	}
	r.forget = func() { rs.remove(id) }
	r.cleanUp = sync.OnceValue(func() error {
		defer launch.release()
		if err := launch.removeContainer(); err != nil && session != nil {
			return fmt.Errorf("%s could not be ended completely: %w", id, err)
		}
		return nil
	})
	rs.byID[id] = r
	go func() {
		<-r.ended
		if r.cleanUp() == nil { // Otherwise whoever closes the session gets the error, now or later.
			r.forget()
		}
	}()
}

func (rs *sessionRecords) remove(id string) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	delete(rs.byID, id)
}

// get returns a session's record, or the zero one if it has none.
func (rs *sessionRecords) get(id string) (r sessionRecord, ok bool) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r, ok = rs.byID[id]
	return r, ok
}

// closeAndCleanUp calls closeSessions, and then awaitCleanup on the records of the chosen owners.
func (rs *sessionRecords) closeAndCleanUp(chosen func(owner string) bool, closeSessions func() error) error {
	records := map[string]sessionRecord{}
	collect := func() {
		rs.mu.Lock()
		defer rs.mu.Unlock()
		maps.Copy(records, rs.byID)
	}
	collect() // Another close may take a record away.
	err := closeSessions()
	collect()
	for _, r := range records {
		if chosen(r.owner) {
			err = errors.Join(err, r.awaitCleanup())
		}
	}
	return err
}

// awaitCleanup waits for the cleanup of a session that has ended. It returns at
// once for a live session, and for the zero record.
func (r sessionRecord) awaitCleanup() error {
	select {
	case <-r.ended:
		defer r.forget()
		return r.cleanUp()
	default:
		return nil
	}
}

// sandboxOf returns the sandbox of a reply's session, if it was opened with one.
// streamed is the end of the output that the reply does not carry itself.
func (h *Host) sandboxOf(reply ptycore.Reply, streamed string) api.Sandbox {
	record, ok := h.records.get(reply.SessionID)
	box := record.sandbox
	code, _ := reply.Status.Code()
	box.Denied = ok && looksDenied(box, code, reply.Output+streamed)
	return box
}
