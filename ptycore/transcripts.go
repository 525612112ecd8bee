package ptycore

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/pty"
	"github.com/ptyctl/ptyctl/ptycore/internal/render"
	"github.com/ptyctl/ptyctl/ptycore/internal/transcript"
)

const (
	// flushDelay gathers output for one write, and is about what a killed process's transcript lacks.
	flushDelay = 200 * time.Millisecond

	// touchesPerKeep is how often a quiet session shows that it lives, in the time that its transcript would last.
	touchesPerKeep = 10

	// sweepGap is the least time between two sweeps that opens cause.
	sweepGap = time.Minute
)

// Transcripts is a folder in which the output and history of sessions outlast them, and this
// process. It holds at most about 1 GiB, and several processes may use it.
type Transcripts struct {
	Dir string

	// Keep is how long one lasts after its session's end. With zero no new one is kept, and
	// each that is there lasts as long as was meant for it.
	Keep time.Duration
}

func (t Transcripts) store() transcript.Store { return transcript.Store{Dir: t.Dir, Keep: t.Keep} }

// List describes every owner's sessions that are over and have a transcript, oldest first, and
// removes those whose time is up. unreadable has an error for each that it cannot read.
func (t Transcripts) List() (sessions []Info, unreadable []error) {
	t.store().Sweep()
	for _, id := range t.store().IDs() {
		if kept, err := t.read(id); err == nil {
			last := kept.Index.Sizes(turn.Span{From: kept.Cursor})[0]
			sessions = append(sessions, Info{
				SessionID: id, Name: kept.Name, Owner: kept.Owner, Label: kept.Label, Command: kept.Command, Cwd: kept.Cwd,
				Size: last.Size, Started: kept.Started, Cursor: kept.Cursor, Status: exitStatus(kept.End.Exit()),
			})
		} else if !errors.Is(err, ErrNoSession) {
			unreadable = append(unreadable, err)
		}
	}
	slices.SortStableFunc(sessions, func(a, b Info) int { return a.Started.Compare(b.Started) })
	return sessions, unreadable
}

func (t Transcripts) read(id string) (*transcript.Kept, error) {
	kept, err := t.store().Read(id)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.Errorf(ErrNoSession, "no transcript of %q is kept", id)
	case err != nil:
		return nil, fmt.Errorf("the transcript of %s in %s cannot be read: %w", id, t.Dir, err)
	}
	return kept, nil
}

// Open returns an owner's session that is over, by its id. It has exited, and is in no registry:
// its output, screen and history can be read until Close, which leaves the transcript as it is.
// An empty owner means any.
func (t Transcripts) Open(owner, id string) (*Session, error) {
	kept, err := t.read(id)
	if err != nil {
		return nil, err
	}
	if owner != "" && kept.Owner != owner {
		return nil, fault.Errorf(ErrOwned, "the transcript of %s belongs to the owner %q, not %q", id, kept.Owner, owner)
	}
	quirks := turn.Quirks{HardWraps: kept.HardWraps, NumbersRows: kept.NumbersRows}
	s := &Session{
		registry: &Registry{}, life: newLifeCycle(), prober: keptTerminal{quirks: quirks}, log: kept.OpenLog(), index: kept.Index,
		identity: identity{id: id, name: kept.Name, owner: kept.Owner, label: kept.Label, command: kept.Command, dir: kept.Cwd, openedAt: kept.Started, unlisted: true},
		input:    inputGates{typing: newGate(), writing: newGate()},
		calls:    calls{sending: newGate()},
	}
	size := kept.Index.Sizes(turn.Span{From: kept.Cursor})[0].Size
	s.tracker.tracker = turn.NewEnded(s.index, turn.Config{Size: size}, kept.Cursor, kept.End.Time)
	s.screen = render.NewScreen(s.log, s.index, quirks, s.contain)
	s.life.exit, s.life.endedAt = kept.End.Exit(), kept.End.Time
	s.life.end(nil)
	for _, stage := range []chan struct{}{s.life.started, s.life.exited, s.life.gone} {
		close(stage)
	}
	return s, nil
}

// A keptTerminal is what is known of the terminal that a transcript came from.
type keptTerminal struct {
	pty.Opaque
	quirks turn.Quirks
}

func (t keptTerminal) Quirks() pty.Quirks { return pty.Quirks{Quirks: t.quirks} }

// createTranscript begins the session's transcript, if one is to be kept.
func (s *Session) createTranscript(opts Options) (*transcript.Writer, error) {
	if opts.Transcripts.Keep <= 0 || opts.Transcripts.Dir == "" {
		return nil, nil //nolint:nilnil // None is wanted.
	}
	id, last := s.identity, s.registry.lastSweep.Load()
	if time.Since(time.Unix(last, 0)) > sweepGap && s.registry.lastSweep.CompareAndSwap(last, time.Now().Unix()) {
		opts.Transcripts.store().Sweep()
	}
	w, err := opts.Transcripts.store().Create(transcript.Header{
		ID: id.id, Name: id.name, Owner: id.owner, Label: id.label, Command: id.command, Cwd: id.dir, Size: opts.Size, Started: id.openedAt,
	}, s.log, s.index)
	if err != nil {
		return nil, fmt.Errorf("nothing was started, since its transcript cannot be kept: %w", err)
	}
	return w, nil
}

// A keeper writes a session's transcript in its own goroutine, so that the disk never slows
// the pump. A nil keeper does nothing.
type keeper struct {
	stopped chan struct{} // closed after the first try at writing the end
	finish  func() error  // tries again if need be, for the last time
}

func (s *Session) keepTranscript(w *transcript.Writer, keep time.Duration) *keeper {
	if w == nil {
		return nil
	}
	w.SetQuirks(s.prober.Quirks().Quirks)
	complete := false
	end := func() (err error) {
		defer s.recoverAsError(&err)
		if exit := s.life.exit; !complete {
			if err := w.End(transcript.End{Time: s.life.endedAt, Code: exit.Code, Signal: exit.Signal, Reason: exit.Reason}); err != nil {
				return fmt.Errorf("the transcript of %s is incomplete: %w", s.ID(), err)
			}
		}
		complete = true
		return w.Close()
	}
	k := &keeper{stopped: make(chan struct{})}
	k.finish = sync.OnceValue(func() error { <-k.stopped; return errors.Join(end(), w.Close()) })
	go func() {
		defer close(k.stopped)
		s.contain(func() { s.flushUntilExit(w, min(keep/touchesPerKeep, time.Minute)) })
		<-s.life.exited
		_ = end() // The disk may have room when the session is closed.
	}()
	return k
}

func (s *Session) flushUntilExit(w *transcript.Writer, touchGap time.Duration) {
	for s.live() {
		output := s.tracker.output.Next()
		if w.Flush() == nil { // Otherwise it tries again, since the disk may have room then.
			select {
			case <-output:
			case <-s.index.Changed():
			case <-s.life.exited:
			case <-time.After(touchGap):
				_ = w.Touch() // A journal that is gone is written anew with the next change.
			}
		}
		select {
		case <-time.After(flushDelay):
		case <-s.life.exited:
		}
	}
}

func (k *keeper) wait() {
	if k != nil {
		<-k.stopped
	}
}

// close is for when the log is about to go. It says why the transcript is not complete.
func (k *keeper) close() error {
	if k == nil {
		return nil
	}
	return k.finish()
}
