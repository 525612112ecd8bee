package harness

import (
	"github.com/ptyctl/ptyctl/harness/api"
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

// notifyJobEnd tells the host when a new job, if there is one, has ended.
func (c call) notifyJobEnd(jobID string) {
	if jobID == "" || c.host.OnEnd == nil {
		return
	}
	job, err := c.job(jobID)
	go func() {
		var ran api.Ran
		if err == nil { // otherwise its owner has just been closed
			<-job.Done()
			if exit := job.Info().Exit; exit != nil {
				ran.ExitCode, ran.Signal = &exit.Code, exit.Signal
			}
		}
		c.host.OnEnd(Ending{Owner: c.Owner, JobID: jobID, Text: "[job " + jobID + " ended]\n" + ranText(ran)})
	}()
}

// notifySessionEnd tells the host that a session has ended.
func (h *Host) notifySessionEnd(info ptycore.Info) {
	text := replyText(ptycore.Reply{Status: info.Status}, "session "+sessionName(info))
	h.OnEnd(Ending{Owner: info.Owner, SessionID: info.SessionID, Text: text})
}
