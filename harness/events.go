package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/ptycore"
)

// maxQueuedEvents is how far a subscriber may fall behind.
const maxQueuedEvents = 10_000

// Event embeds a [ptycore.Event], and has the other fields of `ptyctl events --json`: Seq,
// JobID and Dropped. The end of a job has the Type "job", and no SessionID.
type Event = api.Event

// Events yields the events of the sessions and jobs that filter chooses, from this call
// on, until ctx is done or the host is closed. It can be ranged over once.
//
// It takes no output from any reader, and holds nobody up: a caller that is 10,000 events
// behind loses the oldest, and Event.Dropped says so.
func (h *Host) Events(ctx context.Context, filter ptycore.EventFilter) iter.Seq[Event] {
	h.init()
	queue := eventQueue{added: make(chan struct{}, 1)}
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, h.subscribe(filter, queue.add))
	return func(yield func(Event) bool) {
		defer cancel()
		for open := true; ctx.Err() == nil; {
			if event, ok := queue.take(); ok && yield(event) {
				continue
			} else if ok || !open {
				return
			}
			select {
			case <-queue.added:
			case <-h.gone:
				open = false
			case <-ctx.Done():
			}
		}
	}
}

// subscribe is [ptycore.Registry.Subscribe] for jobs and other daemons' sessions too, whose
// events may come at the same time as the registry's.
func (h *Host) subscribe(filter ptycore.EventFilter, hear func(Event)) (stop func()) {
	stopSessions := h.sessions.Subscribe(filter, func(event ptycore.Event) {
		if _, standsIn := h.holders.standIns.Load(event.SessionID); !standsIn || event.Type != ptycore.EventOpened {
			hear(Event{Event: event})
		}
	})
	hearOther := func(event Event) {
		id := cmp.Or(event.SessionID, event.JobID)
		if (filter.Owner == "" || filter.Owner == event.Owner) && (len(filter.IDs) == 0 || slices.Contains(filter.IDs, id)) {
			hear(event)
		}
	}
	h.subscribers.Store(&hearOther, hearOther)
	return func() {
		h.subscribers.Delete(&hearOther)
		stopSessions()
	}
}

func (h *Host) publish(event Event) {
	for _, hear := range h.subscribers.Range {
		hear.(func(Event))(event)
	}
}

// An eventQueue numbers one subscriber's events, and keeps them until they are taken.
type eventQueue struct {
	added chan struct{}

	mu           sync.Mutex
	events       []Event
	newest, last int64 // the numbers of the last that was added, and of the last that was taken
}

func (q *eventQueue) add(event Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.newest++
	event.Seq = q.newest
	q.events = append(q.events[max(0, len(q.events)+1-maxQueuedEvents):], event)
	wake.Notify(q.added)
}

func (q *eventQueue) take() (event Event, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.events) == 0 {
		return event, false
	}
	event, q.events = q.events[0], q.events[1:]
	event.Dropped, q.last = event.Seq-q.last-1, event.Seq
	return event, true
}

func events(ctx context.Context, c call, in api.EventsInput) (none struct{}, err error) {
	if c.output == nil {
		return none, invalid("events needs a request with an Output")
	}
	filter := ptycore.EventFilter{Owner: c.Owner}
	if in.All {
		filter.Owner = ""
	}
	unclosed := map[string]bool{}
	for _, id := range in.IDs {
		id, err := c.sessionID(ctx, id, in.All)
		if err != nil {
			return none, err
		}
		unclosed[id] = true
	}
	filter.IDs = slices.Collect(maps.Keys(unclosed))
	if silent := c.host.holders.sessions(func(s heldSession) bool { return unclosed[s.Info.SessionID] && s.holder.link == nil }); len(silent) > 0 {
		return none, silent[0].holder.tooOld("it has no events")
	}

	watching, cancel := until(ctx, c.host.handedOver)
	defer cancel()
	stream := c.host.Events(watching, filter)
	for _, id := range filter.IDs {
		if _, err := c.sessionID(ctx, id, in.All); err != nil { // It was closed too early for an event.
			return none, err
		}
	}
	if _, err := c.output.Write([]byte{'\n'}); err != nil {
		return none, err
	}
	lines := json.NewEncoder(c.output)
	for event := range stream {
		if event.Type == ptycore.EventClosed {
			delete(unclosed, event.SessionID)
		}
		if err := lines.Encode(event); err != nil || len(in.IDs) > 0 && len(unclosed) == 0 {
			return none, err
		}
	}
	return none, cmp.Or(ctx.Err(), c.host.checkCurrent())
}

// sessionID returns the id of the session that an id or a name means, wherever that is.
func (c call) sessionID(ctx context.Context, id string, anyOwner bool) (_ string, err error) {
	if id, err = c.expandID(ctx, id, anyOwner); err != nil {
		return "", err
	}
	defer func() { err = c.suggestOwner(ctx, []string{id}, err) }()
	switch held, err := c.heldElsewhere(ctx, id, anyOwner); {
	case err != nil:
		return "", err
	case held != nil:
		return held.Info.SessionID, nil
	}
	session, err := c.session(id)
	if anyOwner {
		session, err = c.host.sessions.Find(c.Owner, id)
	}
	if err != nil {
		return "", c.explainMiss(id, err)
	}
	return session.ID(), nil
}
