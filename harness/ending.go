package harness

import (
	"time"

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

// notifyJobEnd tells subscribers and the host when a new job, if there is one, has ended.
func (c call) notifyJobEnd(jobID string) {
	if jobID == "" {
		return
	}
	job, err := c.job(jobID)
	go func() {
		var ran api.Ran
		status := ptycore.Status{Kind: ptycore.Exited, Reason: "status-lost", Certain: true}
		if err == nil { // otherwise its owner has just been closed
			<-job.Done()
			if exit := job.Info().Exit; exit != nil {
				ran.ExitCode, ran.Signal = &exit.Code, exit.Signal
				status.Reason, status.ExitCode, status.Signal = "exit", new(exit.Code), exit.Signal
			}
		}
		c.host.publish(Event{Event: ptycore.Event{Time: time.Now(), Type: api.EventJob, Owner: c.Owner, Status: status}, JobID: jobID})
		if c.host.OnEnd != nil {
			text := "[job " + jobID + " ended]\n" + ranText(ran).String()
			if ran.ExitCode == nil {
				text = "[job " + jobID + " was lost: how it ended, or whether, is not known]"
			}
			c.host.OnEnd(Ending{Owner: c.Owner, JobID: jobID, Text: text})
		}
	}()
}

// notifySessionEnd tells the host that a session has ended.
func (h *Host) notifySessionEnd(info ptycore.Info) {
	text := append(markers{"session " + sessionName(info)}, statusMarkers(info.Status)...)
	h.OnEnd(Ending{Owner: info.Owner, SessionID: info.SessionID, Text: text.String()})
}
