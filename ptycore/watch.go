package ptycore

import (
	"context"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
)

// A watched session is probed when its output stops, and then less and less often.
const (
	// quietTime is the silence before the first probe. Each later one comes after a
	// fraction of the silence so far.
	quietTime       = 5 * time.Millisecond
	silenceFraction = 4

	// settleTime is past the longest silence that a rule waits for. After it, a probe can
	// only find that a busy program has begun to read without printing anything.
	settleTime = 4 * time.Second

	// Such probes take turns across the registry. Each is followed by a gap of lateProbeGaps times
	// its length, which grows with the machine's processes. They stop after watchTime.
	lateProbeGaps = 1000
	longestGap    = 4 * time.Second
	watchTime     = 5 * time.Minute
)

// A watch turns what is seen of a session into events, while it has a subscriber.
type watch struct {
	mu      sync.Mutex
	stop    context.CancelFunc // nil while there is no subscriber
	current currentTurn

	// How far the terminal had come at the latest observation.
	output int64
	writes int
}

// updateWatch starts or stops the watch, as the subscribers need. Unless the session is
// new, the turn that it finds at its start is no event.
func (s *Session) updateWatch(isNew bool) {
	w := &s.watch
	w.mu.Lock()
	defer w.mu.Unlock()
	switch wanted := s.registry.subscribers.want(s); {
	case wanted && w.stop == nil:
		var ctx context.Context
		ctx, w.stop = context.WithCancel(context.Background())
		now := observation{status: Status{Kind: Running}}
		if !isNew {
			now = s.look()
		}
		w.current, w.output, w.writes = currentTurn{id: s.turnOf(now)}, now.End, now.Writes
		go s.contain(func() { s.watchTurns(ctx) })
	case !wanted && w.stop != nil:
		w.stop()
		w.stop = nil
	}
}

func (s *Session) watchTurns(ctx context.Context) {
	for ctx.Err() == nil && s.live() {
		prompt, output := s.tracker.prompt.Next(), s.tracker.output.Next()
		began := time.Now()
		now := s.lookAfter(quietTime)
		cost := time.Since(began)
		s.noteTurn(now)
		if now.Silence < quietTime && now.status.Kind != Prompt { // Waking for every read of a flood would only slow it.
			output = nil
		}
		sleep := func(due <-chan time.Time) (wasDue bool) {
			select {
			case <-due:
				return true
			case <-prompt:
			case <-output:
			case <-s.life.exited:
			case <-ctx.Done():
			}
			return false
		}
		pause := max(quietTime, now.Silence/silenceFraction)
		switch waits := isTurn(now.status); {
		case output != nil && waits && (now.status.Certain || now.Silence > settleTime), now.Silence > watchTime:
			sleep(nil)
		case sleep(time.After(pause)) && now.Silence > settleTime:
			if gap := s.registry.lateProbeGap(); sleep(gap.C) {
				gap.Reset(min(lateProbeGaps*cost, longestGap))
			}
		}
	}
}

// noteTurn publishes what is new in an observation, whoever made it.
func (s *Session) noteTurn(now observation) {
	w := &s.watch
	w.mu.Lock()
	watched, before := w.stop != nil, w.current.id
	w.mu.Unlock()
	if !watched {
		return
	}
	id, status := s.turnOf(now), now.status
	if id.kind == Running && now.Phase > turn.Executing { // The last command's end is told with the prompt that is coming.
		id.command = max(id.command-1, before.command)
	}
	if !before.same(id) { // The screen is drawn outside the lock.
		ctx, cancel := context.WithTimeout(context.Background(), lookTime)
		defer cancel()
		status = s.checkedStatus(ctx, now)
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	before = w.current.id
	if now.End < w.output || now.Writes < w.writes || before.kind == Exited { // A later one has overtaken it.
		return
	}
	id.command = max(id.command, before.command)
	if w.output, w.writes = now.End, now.Writes; !w.current.update(id) {
		return
	}
	ends := 0
	for number := before.command + 1; number <= id.command; number++ {
		switch command, kept := s.index.Command(number); {
		case number == id.command && (status.Kind == Prompt || command.Last):
			ends = number
		case kept: // The shell went on before anybody looked.
			s.publish(EventTurn, s.commandStatus(command), number)
		}
	}
	if id.kind == status.Kind || before.command == id.command { // Otherwise only half a command has come since the last end.
		s.publish(EventTurn, status, ends)
	}
}

// lateProbeGap returns the timer that lets one watch probe when it fires. That watch resets it.
func (r *Registry) lateProbeGap() *time.Timer {
	r.lateProbe.CompareAndSwap(nil, time.NewTimer(0))
	return r.lateProbe.Load()
}
