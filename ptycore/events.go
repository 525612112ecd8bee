package ptycore

import (
	"slices"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/wake"
)

// An EventType says what has happened.
type EventType string

// The types of event.
const (
	EventOpened EventType = "opened"
	EventTurn   EventType = "turn"   // the session has a new status, the last of which is Exited
	EventClosed EventType = "closed" // it can no longer be read
)

// An Event is a change in a session.
type Event struct {
	Time      time.Time `json:"time"`
	Type      EventType `json:"type"`
	SessionID string    `json:"sessionId,omitempty"`
	Owner     string    `json:"owner"`
	Name      string    `json:"name,omitempty"`
	Status    Status    `json:"status"`

	// Command is the number, as in History, of the command that this turn ends.
	Command CommandNumber `json:"command,omitempty"`
}

// An EventFilter chooses sessions. The zero value chooses them all.
type EventFilter struct {
	Owner string   // if set, only this owner's
	IDs   []string // if set, only these
}

func (f EventFilter) chooses(id *identity) bool {
	return !id.unlisted && (f.Owner == "" || f.Owner == id.owner) && (len(f.IDs) == 0 || slices.Contains(f.IDs, id.id))
}

// Subscribe has hear called with each event of the chosen sessions from now on, until
// stop has returned. That takes no output from any reader.
//
// Every command's end is a turn, and so is every question that lasts some milliseconds
// or that a reply gives. Running is one only if it lasts too. What a program does after
// five minutes without input or output is noticed at its next output.
//
// Calls to hear come one at a time and in order. They hold the session up, so hear
// must not block, nor use the registry or its sessions.
func (r *Registry) Subscribe(filter EventFilter, hear func(Event)) (stop func()) {
	sub := &subscriber{EventFilter{filter.Owner, slices.Clone(filter.IDs)}, hear}
	change := func(edit func([]*subscriber) []*subscriber) {
		r.subscribers.edit(edit)
		for _, s := range r.where(func(s *Session) bool { return sub.filter.chooses(&s.identity) && wake.IsClosed(s.life.started) }) {
			s.contain(func() { s.updateWatch(false) })
		}
	}
	change(func(all []*subscriber) []*subscriber { return append(all, sub) })
	return func() {
		change(func(all []*subscriber) []*subscriber {
			return slices.DeleteFunc(all, func(other *subscriber) bool { return other == sub })
		})
	}
}

type subscriber struct {
	filter EventFilter
	hear   func(Event)
}

// subscribers are those of one registry.
type subscribers struct {
	mu  sync.Mutex
	all []*subscriber
}

func (ss *subscribers) edit(edit func([]*subscriber) []*subscriber) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	ss.all = edit(ss.all)
}

func (ss *subscribers) want(s *Session) bool {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	return slices.ContainsFunc(ss.all, func(sub *subscriber) bool { return sub.filter.chooses(&s.identity) })
}

func (s *Session) publish(eventType EventType, status Status, command int) {
	ss, id := &s.registry.subscribers, &s.identity
	ss.mu.Lock()
	defer ss.mu.Unlock()
	event := Event{time.Now(), eventType, id.id, id.owner, id.name, status, CommandNumber(command)}
	for _, sub := range ss.all {
		if sub.filter.chooses(id) {
			sub.hear(event)
		}
	}
}
