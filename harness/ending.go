package harness

import (
	"context"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

// An Ending tells a host that a session or a job is over, and its processes gone.
type Ending struct {
	Owner string

	// One of these is set. The output can still be read, unless it was closed.
	SessionID string
	JobID     string

	// Text says so to a model, with the exit code if there is one.
	Text string
}

// prepare connects the parts of a zero Host, at its first use.
func (h *Host) prepare() {
	h.prepared.Do(func() {
		h.life, h.endLife = context.WithCancel(context.Background())
		if h.OnEnd != nil {
			h.sessions.OnExit = func(info ptycore.Info) {
				text := replyText(ptycore.Reply{Status: info.Status}, "session "+sessionName(info))
				h.OnEnd(Ending{Owner: info.Owner, SessionID: info.SessionID, Text: text})
			}
		}
	})
}

// announce tells the host when a new job, if there is one, has ended.
func (c call) announce(jobID string) {
	if jobID == "" || c.host.OnEnd == nil {
		return
	}
	job, err := c.job(jobID)
	if err != nil { // its owner has just been disposed of
		return
	}
	go func() {
		<-job.Done()
		var ran api.Ran
		if exit := job.Info().Exit; exit != nil {
			ran.ExitCode, ran.Signal = &exit.Code, exit.Signal
		}
		c.host.OnEnd(Ending{Owner: c.Owner, JobID: jobID, Text: "[job " + jobID + " ended]\n" + ranText(ran)})
	}()
}

// A lifetime ends when its Host is closed.
type lifetime struct {
	prepared sync.Once
	life     context.Context
	endLife  context.CancelFunc
}

// straggleTime is ample for a call that was on its way when its client died.
const straggleTime = time.Second

// hold disposes of the caller's owner when the call is cancelled.
func hold(ctx context.Context, c call, _ struct{}) (none struct{}, err error) {
	if c.output == nil {
		return none, invalid("hold needs a request with an Output")
	}
	_, _ = c.output.Write([]byte{'\n'}) // if the client has gone, ctx says so
	select {
	case <-c.host.life.Done():
		return none, nil
	case <-ctx.Done():
		time.AfterFunc(straggleTime, func() { _ = c.host.CloseOwner(c.Owner) })
		return none, c.host.CloseOwner(c.Owner)
	}
}
