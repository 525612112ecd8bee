package api

import "github.com/ptyctl/ptyctl/ptycore"

// Events writes an empty line to the request's Output once it is watching, and then an
// Event in JSON on each line. It ends when the sessions that it names are closed.
const Events Op[EventsInput, struct{}] = "events"

// EventJob is the type of the event for a job that has ended.
const EventJob ptycore.EventType = "job"

// EventsInput says what to watch: by default, all that the caller's owner has.
type EventsInput struct {
	IDs []string `json:"ids,omitempty"`
	All bool     `json:"all,omitempty"` // of any owner
}

// An Event is a change in a session, or the end of a job.
type Event struct {
	// Seq counts one subscriber's events from 1.
	Seq int64 `json:"seq"`

	ptycore.Event
	JobID string `json:"jobId,omitempty"`

	// Dropped counts the events just before this one that the subscriber was too slow for.
	Dropped int64 `json:"dropped,omitempty"`
}
