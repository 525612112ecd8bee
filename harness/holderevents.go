package harness

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/harness/internal/link"
	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

// This file keeps what a host knows of a holder's sessions up to date.

const (
	// eventsTimeout is how long a result waits for the events that came before it.
	eventsTimeout = time.Second

	// followPause keeps a holder that refuses to give its events from being asked all the time.
	followPause = time.Second

	// maxEventLine bounds an event, which may quote a long line.
	maxEventLine = 1 << 20

	// reasonDaemonLost is the Reason of a session whose holder is gone.
	reasonDaemonLost = "daemon-lost"
)

// follow passes a holder's events on until that is over. It is also how a host hears that one is gone.
func (hd *holder) follow() {
	go hd.watchLink()
	began := sync.OnceFunc(func() { close(hd.following) })
	for {
		err := hd.followOnce(began)
		if errors.Is(err, link.ErrGone) {
			hd.lose(err)
			return
		}
		if err == nil && hd.isLocal() {
			hd.forgetAll()
			return
		}
		select {
		case <-hd.over:
			return
		case <-time.After(followPause):
		}
	}
}

// watchLink marks the sessions as unreachable while the link stays down, so that whoever
// shows them hears of that without asking.
func (hd *holder) watchLink() {
	var overdue <-chan time.Time
	for down := false; ; {
		connected, changed := hd.link.Connected()
		switch {
		case connected && down:
			down, overdue = false, nil
			go hd.sync(context.Background(), true) //nolint:errcheck // The next listing tries again.
		case !connected && !down:
			down, overdue = true, time.After(listTimeout)
		}
		select {
		case <-changed:
		case <-overdue:
			hd.markUnreachable()
		case <-hd.over:
			return
		}
	}
}

func (hd *holder) followOnce(began func()) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	r, w := io.Pipe()
	read := make(chan struct{})
	stale := make(chan struct{}, 1) // However often the holder says so, one listing at a time will do.
	go func() {
		for range stale {
			_ = hd.sync(ctx, true) // The next listing tries again.
		}
	}()
	go func() {
		defer close(read)
		defer close(stale)
		defer r.Close()
		lines := bufio.NewScanner(r)
		lines.Buffer(nil, maxEventLine)
		for lines.Scan() {
			var event Event
			if json.Unmarshal(lines.Bytes(), &event) != nil {
				return
			}
			if began(); event.Type == "" || event.Dropped > 0 {
				wake.Notify(stale)
			}
			hd.hear(event)
		}
	}()
	c := hd.host.ownCall(defaultOwner)
	c.output = w
	_, err := ask(ctx, hd, c, opFollow, struct{}{}, forwarding{background: true})
	w.Close()
	<-read
	return err
}

// hear takes one of a holder's events. Of a far daemon's, only those of sessions that were opened from here count.
func (hd *holder) hear(event Event) {
	at := event.Time.UnixNano()
	defer hd.heard.Wake()
	defer hd.update(func() { hd.lastEvent = max(hd.lastEvent, at) })
	event.Time = time.Now() // The other clock may be wrong.
	switch {
	case event.Type == api.EventJob && hd.isLocal():
		hd.host.publish(event)
	case event.Type == ptycore.EventClosed:
		hd.noteStatus(event.SessionID, event.Status)
		hd.noteClosed(event.SessionID)
	case event.Type == ptycore.EventOpened || event.Type == ptycore.EventTurn:
		if s, ok := hd.noteStatus(event.SessionID, event.Status); ok || hd.isLocal() {
			if event.JobID = ""; ok {
				event.Owner, event.Name = s.Owner, s.Name
			}
			hd.host.publish(event)
		}
	}
}

// awaitEvents waits until a holder's events up to some time of its own have been heard.
func (hd *holder) awaitEvents(ctx context.Context, upTo int64) {
	ctx, cancel := context.WithTimeout(ctx, eventsTimeout)
	defer cancel()
	for ctx.Err() == nil {
		next, caughtUp := hd.heard.Next(), false
		if hd.update(func() { caughtUp = hd.lastEvent >= upTo }); caughtUp {
			return
		}
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
}

// noteStatus notes whose turn it is in a session, and tells the host once that has ended.
func (hd *holder) noteStatus(id string, status ptycore.Status) (info ptycore.Info, known bool) {
	ended := false
	hd.update(func() {
		s := hd.sessions[id]
		if known = s != nil; !known {
			return
		}
		if !hasExited(s.Info) {
			s.Info.Status, ended = status, status.Kind == ptycore.Exited
		}
		info = s.Info
	})
	if ended && hd.host.OnEnd != nil {
		go hd.host.notifySessionEnd(info)
	}
	return info, known
}

// noteClosed is for a session that its holder no longer has.
func (hd *holder) noteClosed(id string) {
	if hd.isLocal() {
		hd.forget(id)
	} else if s, ok := hd.session(id); ok && s.listed() && hd.host.checkCurrent() == nil {
		// It has expired there, and may have left a transcript. After an upgrade that is the successor's to fetch.
		go hd.closeFar(id) //nolint:errcheck // It goes on trying by itself.
	}
}

func (hd *holder) session(id string) (s heldSession, ok bool) {
	hd.update(func() {
		if ok = hd.sessions[id] != nil; ok {
			s = *hd.sessions[id]
		}
	})
	return s, ok
}

// forget takes a session that has been closed out of the table.
func (hd *holder) forget(id string) {
	defer hd.use()()
	if s, ok := hd.remove(id); ok && (hasExited(s.Info) || !s.Opening) {
		info := s.Info
		hd.host.publish(Event{Event: ptycore.Event{
			Time: time.Now(), Type: ptycore.EventClosed, SessionID: id, Owner: info.Owner, Name: info.Name, Status: info.Status,
		}})
	}
}

func (hd *holder) remove(id string) (s heldSession, ok bool) {
	hd.update(func() {
		if ok = hd.sessions[id] != nil; ok {
			s = *hd.sessions[id]
			delete(hd.sessions, id)
		}
	})
	_ = hd.saveRecord() // At worst the next daemon learns the same again.
	return s, ok
}

// forgetAll is for a predecessor that holds nothing more.
func (hd *holder) forgetAll() {
	for _, s := range hd.snapshot() {
		hd.forget(s.Info.SessionID)
	}
	hd.update(func() { hd.empty = true })
}

func (hd *holder) snapshot() (all []heldSession) {
	hd.host.holders.mu.Lock()
	defer hd.host.holders.mu.Unlock()
	for s := range maps.Values(hd.sessions) {
		all = append(all, *s)
	}
	slices.SortFunc(all, func(a, b heldSession) int { return byAge(a.Info, b.Info) })
	return all
}

// sync asks a holder for its sessions. If it does not answer, they are marked as unreachable.
func (hd *holder) sync(ctx context.Context, background bool) error {
	before := hd.snapshot()
	list, err := ask(ctx, hd, hd.host.ownCall(defaultOwner), api.ListAll, struct{}{}, forwarding{background: background})
	if errors.Is(err, link.ErrGone) {
		hd.lose(err)
		return nil
	}
	if err != nil {
		hd.markUnreachable()
		return fmt.Errorf("%w: %s has not said which sessions it has: %w", ErrRemoteUnreachable, hd.name, err)
	}
	for _, info := range list.Sessions {
		hd.noteInfo(info)
	}
	for _, s := range before {
		id := s.Info.SessionID
		switch {
		case !s.listed() || slices.ContainsFunc(list.Sessions, func(info ptycore.Info) bool { return info.SessionID == id }):
		case hd.isLocal() || hasExited(s.Info):
			hd.noteClosed(id)
		default:
			hd.standIn(id, errors.New("its daemon no longer has it"))
		}
	}
	return nil
}

// noteInfo takes a holder's description of a session, and returns it as callers are to see it.
func (hd *holder) noteInfo(info ptycore.Info) ptycore.Info {
	hd.noteStatus(info.SessionID, info.Status)
	isBack := false
	hd.update(func() {
		s := hd.sessions[info.SessionID]
		switch {
		case s != nil:
			isBack = s.Info.Unreachable && s.listed() && !hasExited(s.Info)
			s.Info.Command, s.Info.Cwd, s.Info.Size, s.Info.Cursor, s.Info.Unreachable = info.Command, info.Cwd, info.Size, info.Cursor, false
			s.Info.Running, s.Info.Attached = info.Running, info.Attached
			info = s.Info
		case hd.isLocal() && !hd.ending:
			hd.sessions[info.SessionID] = &heldSession{Info: info, holder: hd}
		}
	})
	if isBack {
		hd.publishTurn(info)
	}
	return info
}

func (hd *holder) markUnreachable() {
	var marked []ptycore.Info
	hd.update(func() {
		for _, s := range hd.sessions {
			was := s.Info.Unreachable
			if s.Info.Unreachable = true; hasExited(s.Info) {
				continue
			}
			if s.Info.Status = (ptycore.Status{Kind: ptycore.Running, Rule: "unreachable"}); !was && s.listed() {
				marked = append(marked, s.Info)
			}
		}
	})
	for _, info := range marked {
		hd.publishTurn(info)
	}
}

func (hd *holder) publishTurn(s ptycore.Info) {
	hd.host.publish(Event{Event: ptycore.Event{
		Time: time.Now(), Type: ptycore.EventTurn, SessionID: s.SessionID, Owner: s.Owner, Name: s.Name, Status: s.Status,
	}})
}

// lose ends a holder that is gone, and returns when that is done.
func (hd *holder) lose(cause error) {
	if hd.beginEnding() {
		for _, s := range hd.snapshot() {
			hd.standIn(s.Info.SessionID, cause)
			hd.forget(s.Info.SessionID)
		}
		hd.end(cause)
	}
	<-hd.over
}

// standIn replaces a session that is lost by one in this host that has exited, and whose output says why.
func (hd *holder) standIn(id string, cause error) {
	h := hd.host
	if _, busy := h.holders.standIns.LoadOrStore(id, true); busy {
		return
	}
	defer h.holders.standIns.Delete(id)
	s, ok := hd.session(id)
	if !ok || !s.listed() || h.checkCurrent() != nil { // A successor makes its own.
		return
	}
	info := s.Info
	notice := fmt.Sprintf("ptyctl: this session on %s is lost, with the output that was not read: %v\r\n", hd.name, cause)
	session, _, err := h.sessions.Open(context.Background(), info.Owner, ptycore.Options{
		ID: id, Name: info.Name, Label: info.Label, MaxSessions: math.MaxInt, Spec: spawn.Spec{Executable: hd.name, Dir: info.Cwd},
		Start: func(context.Context, spawn.Size) (ptycore.Terminal, error) {
			return lostTerminal{strings.NewReader(notice)}, nil
		},
	})
	if err == nil { // Otherwise the host is closing, and the next one finds out the same.
		<-session.Done()
		hd.remove(id)
	}
}

// A lostTerminal prints a notice and ends.
type lostTerminal struct{ io.Reader }

func (lostTerminal) WriteContext(context.Context, []byte) (int, error) { return 0, io.ErrClosedPipe }
func (lostTerminal) Resize(spawn.Size) error                           { return nil }
func (lostTerminal) Signal(string) error                               { return nil }
func (lostTerminal) Wait() spawn.Exit                                  { return spawn.Exit{Reason: reasonDaemonLost} }
func (lostTerminal) Hangup(time.Duration) error                        { return nil }
