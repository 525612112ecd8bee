package ptycore

import (
	"context"
	"errors"
	"io"
	"log"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/ptycore/internal/render"
	"github.com/ptyctl/ptyctl/spawn"
)

// A faultyTerminal panics in the method of that name, once it is armed.
type faultyTerminal struct {
	playback
	armed chan struct{}
	name  string
}

func (f *faultyTerminal) trip(method string) {
	if method == f.name && wake.IsClosed(f.armed) {
		panic("hunter2")
	}
}

func (f *faultyTerminal) Read(p []byte) (int, error) {
	n, err := f.playback.Read(p)
	f.trip("Read")
	return n, err
}

func (f *faultyTerminal) WriteContext(ctx context.Context, p []byte) (int, error) {
	f.trip("Write")
	return f.playback.WriteContext(ctx, p)
}

func (f *faultyTerminal) Sight() (turn.TTYState, int64) {
	f.trip("Sight")
	return turn.TTYState{Wait: turn.Reading, Discipline: turn.Cooked}, 0
}

func (f *faultyTerminal) Resize(spawn.Size) error {
	f.trip("Resize")
	return nil
}

func TestAPanicEndsItsSessionAndNoOther(t *testing.T) {
	var logged strings.Builder
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	for name, test := range map[string]struct {
		method  string
		provoke func(*Session, io.Writer)
	}{
		"the pump":             {"Read", func(_ *Session, output io.Writer) { _, _ = output.Write([]byte("x")) }},
		"an answer to a query": {"Write", func(_ *Session, output io.Writer) { _, _ = output.Write([]byte("\x1b[c")) }},
		"a resize":             {"Resize", func(s *Session, _ io.Writer) { _ = s.Resize(spawn.Size{Cols: 9, Rows: 9}) }},
		"a send":               {"Write", func(s *Session, _ io.Writer) { _, _ = s.Send(t.Context(), "x", SendOptions{}) }},
		"the probe of a list": {"Sight", func(s *Session, _ io.Writer) {
			for s.registry.ListAll()[1].Status.Kind != Exited {
				time.Sleep(firstPause)
			}
		}},
		"the screen": {"", func(s *Session, _ io.Writer) {
			calls := 0
			m := render.Mirror{Screen: s.screen, Now: func() render.Moment { // The second call is made while it draws.
				if calls++; calls == 2 {
					panic("hunter2")
				}
				return s.moment()
			}}
			_, _, _ = m.Update(t.Context())
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRegistry(t)
			other := driveIn(t, r, asker(t))
			silence, output := io.Pipe()
			term := &faultyTerminal{playback{io.MultiReader(strings.NewReader("before\r\n"), silence), output}, make(chan struct{}), test.method}
			d := driveIn(t, r, Options{Start: func(context.Context, spawn.Size) (Terminal, error) { return term, nil }})
			d.wait(WaitOptions{Until: regexp.MustCompile("before")})
			close(term.armed)
			test.provoke(d.Session, output)
			<-d.Done()

			if got := d.tail(TailOptions{}); got.Status.Kind != Exited || got.Status.Reason != "internal-error" || got.Output != "before\n" {
				t.Errorf("got %+v", got)
			}
			if _, err := d.Send(t.Context(), "x", SendOptions{}); !errors.Is(err, ErrExited) {
				t.Errorf("a later send gave %v", err)
			}
			if reply := other.must(other.Send(t.Context(), "on", SendOptions{WaitOptions: WaitOptions{Until: regexp.MustCompile("got on"), Timeout: patience}})); !reply.Matched {
				t.Errorf("the other session gave %+v", reply)
			}
		})
	}
	if text := logged.String(); !strings.Contains(text, "panic in session") || strings.Contains(text, "hunter2") {
		t.Errorf("the log has %q", text)
	}
}
