package harness

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

const (
	// maxMentions bounds the events that one result mentions, and maxUnmentioned those that an inbox keeps.
	maxMentions    = 6
	maxUnmentioned = 1024
)

// An inbox holds the events that an owner's next result is to mention: the ends of commands,
// sessions and jobs, and the questions that are still open. It also has the screens that its results have shown, by session.
// A nil inbox holds nothing.
type inbox struct {
	unsubscribe func()

	mu      sync.Mutex
	events  []Event
	screens map[string]shownScreen
}

// inboxes has one for each owner for whom a model has called. The zero value has none.
type inboxes struct {
	mu      sync.Mutex
	byOwner map[string]*inbox
}

func (h *Host) inboxOf(owner string) *inbox {
	all := &h.inboxes
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byOwner[owner] == nil {
		if all.byOwner == nil {
			all.byOwner = map[string]*inbox{}
		}
		b := &inbox{screens: map[string]shownScreen{}}
		b.unsubscribe, all.byOwner[owner] = h.subscribe(ptycore.EventFilter{Owner: owner}, b.add), b
	}
	return all.byOwner[owner]
}

func (all *inboxes) remove(owner string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if b := all.byOwner[owner]; b != nil {
		b.unsubscribe()
		delete(all.byOwner, owner)
	}
}

func (b *inbox) add(event Event) {
	noteworthy := event.Status.Kind == ptycore.Exited || asks(event.Status) || event.Command != 0
	b.mu.Lock()
	defer b.mu.Unlock()
	b.events = slices.DeleteFunc(b.events, func(old Event) bool {
		return old.SessionID == event.SessionID && (asks(old.Status) || event.Type == ptycore.EventClosed)
	})
	if event.Type == ptycore.EventClosed {
		delete(b.screens, event.SessionID)
	}
	if noteworthy {
		b.events = append(b.events[max(0, len(b.events)+1-maxUnmentioned):], event)
	}
}

// take removes and returns the events that chosen accepts.
func (b *inbox) take(chosen func(Event) bool) (taken []Event) {
	if b == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.events = slices.DeleteFunc(b.events, func(event Event) bool {
		if chosen(event) {
			taken = append(taken, event)
			return true
		}
		return false
	})
	return taken
}

// mentions returns a marker for each session and job that has had news since the last
// result. It leaves out what value, the result of the call that began at began, already says.
func (c call) mentions(value any, began time.Time) (m markers) {
	own, _ := value.(ptycore.Reply)
	if opened, ok := value.(api.Opened); ok {
		own = opened.Reply
	}
	_, listed := value.(api.Sessions)
	isOwn := func(event Event) bool { return event.SessionID != "" && event.SessionID == own.SessionID }
	c.inbox.take(func(event Event) bool {
		switch endsCommand := event.Status.Kind == ptycore.Prompt; {
		case listed:
			return !endsCommand && event.Time.Before(began) && event.Type != ptycore.EventClosed
		case endsCommand: // A text of several lines may be several commands.
			return isOwn(event) && (event.Command == own.Command || event.Command < own.Command && event.Time.After(began))
		}
		return isOwn(event) && event.Status.Kind == own.Status.Kind
	})

	var events []Event // the last of each
	for _, event := range c.inbox.take(func(event Event) bool { return !isOwn(event) || event.Time.Before(began) }) {
		events = slices.DeleteFunc(events, func(old Event) bool { return old.SessionID == event.SessionID && old.JobID == event.JobID })
		if event.JobID == "" || !c.hasReadEnd(event.JobID) {
			events = append(events, event)
		}
	}
	for _, event := range events[:min(len(events), maxMentions)] {
		m.add("meanwhile, %s", mention(event))
	}
	m.addIf(len(events) > maxMentions, "%d more have ended or begun to ask; pty_list shows them", len(events)-maxMentions)
	return m
}

func mention(event Event) string {
	status := event.Status
	session := "session " + sessionName(ptycore.Info{SessionID: event.SessionID, Name: event.Name})
	switch {
	case event.Type == api.EventJob && status.ExitCode == nil:
		return fmt.Sprintf("job %s was lost; job_output says why", event.JobID)
	case event.Type == api.EventJob:
		return fmt.Sprintf("job %s has ended%s; job_output reads it", event.JobID, endText(status))
	case event.Type == ptycore.EventClosed:
		return session + " has been closed"
	case status.Kind == ptycore.Exited:
		return session + " has ended" + cmp.Or(endText(status), ": "+status.Reason)
	case asks(status):
		return session + " is " + probably(status) + "waiting for " + string(status.Kind) + questionText(status)
	}
	return fmt.Sprintf("command %d in %s has %sended%s", event.Command, session, probably(status), endText(status))
}
