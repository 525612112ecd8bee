package ptycore

import (
	"context"
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore/internal/render"
	"github.com/ptyctl/ptyctl/spawn"
)

// The numbers here are those of the manual, and not the package's constants.

// A playback is a terminal that shows some output and then stays busy. It lets a
// test run on synctest's clock, which no real process can.
type playback struct {
	io.Reader
	end *io.PipeWriter
}

func playing(output string) Options {
	return Options{Start: func(context.Context, spawn.Size) (Terminal, error) {
		silence, end := io.Pipe()
		return playback{io.MultiReader(strings.NewReader(output), silence), end}, nil
	}}
}

func (playback) WriteContext(_ context.Context, p []byte) (int, error) { return len(p), nil }
func (playback) Resize(spawn.Size) error                               { return nil }
func (playback) Nonce() string                                         { return "" }
func (playback) Sight() (turn.TTYState, int64) {
	return turn.TTYState{Wait: turn.Busy, Working: true}, 0
}
func (playback) Wait() spawn.Exit             { return spawn.Exit{} }
func (p playback) Signal(string) error        { return p.end.Close() }
func (p playback) Hangup(time.Duration) error { return p.end.Close() }

func TestCallsGiveUpOnABusyProgram(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		takes := func(want time.Duration, call func() Reply) {
			t.Helper()
			began := time.Now()
			if reply := call(); reply.Status.Kind != Running || time.Since(began) != want {
				t.Errorf("got %+v after %v, not %v", reply, time.Since(began), want)
			}
		}
		program, shell := playing(""), playing("")
		shell.Hook = presets.HookBash
		var d *driver
		takes(10*time.Second, func() Reply { return drive(t, shell).opened })
		takes(2*time.Second, func() Reply { d = drive(t, program); return d.opened })
		takes(30*time.Second, func() Reply { return d.must(d.Wait(t.Context(), WaitOptions{})) })
	})
}

func TestAnExitedSessionIsKeptForADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRegistry(t)
		d := driveIn(t, r, playing("bye\r\n"))
		_ = d.Signal("KILL")
		<-d.Done()
		time.Sleep(24*time.Hour - time.Second)
		if _, err := r.Get("test", d.ID()); err != nil || d.tail(TailOptions{}).Output != "bye\n" {
			t.Errorf("it went early: %v", err)
		}
		time.Sleep(2 * time.Second)
		if _, err := r.Get("test", d.ID()); !errors.Is(err, ErrNoSession) {
			t.Errorf("after a day: %v", err)
		}
	})
}

func TestNamesAndSizesAtTheirLimits(t *testing.T) {
	t.Parallel()
	name, opts := strings.Repeat("名", 21)+"n", playing("$ ")
	opts.Name, opts.Size = name, spawn.Size{Cols: 1000, Rows: 1000}
	d := drive(t, opts)
	if screen, err := d.Screen(ScreenText); err != nil || screen.Size != opts.Size || d.tail(TailOptions{Reader: name}).Output != "$ " {
		t.Errorf("got %+v, %v", screen.Size, err)
	}
	if _, err := d.Tail(TailOptions{Reader: name + "n"}); !errors.Is(err, ErrInvalid) {
		t.Errorf("a reader's name of 65 bytes gave %v", err)
	}
	if err := d.Resize(spawn.Size{Cols: 1000, Rows: 1001}); !errors.Is(err, ErrInvalid) {
		t.Errorf("1001 rows gave %v", err)
	}
}

func TestUntilMatchesAcross16KiB(t *testing.T) {
	s := offline(&Registry{})
	m := render.NewMatcher(s.view(render.Replies), regexp.MustCompile(`(?s)BEGIN.*END`), 0)
	matches := func(output string) bool {
		s.print(output)
		return m.Matches(t.Context(), s.log.Bounds().To)
	}
	kibibyte := strings.Repeat("x", 1023) + "\n"
	for line := range strings.Lines(strings.Repeat(kibibyte, 40) + "BEGIN" + strings.Repeat(kibibyte, 16)[len("BEGINEND"):]) {
		if matches(line) {
			t.Fatal("it matched early")
		}
	}
	if !matches("END") {
		t.Error("it was missed")
	}
}

func TestGrepMatchesALineOf256KiBWhole(t *testing.T) {
	s := offline(&Registry{})
	defer s.discard()
	line := "<" + strings.Repeat("x", 256<<10-3) + ">\n"
	s.print("before\n" + line + "after\n")
	if got := mustTail(t, s, TailOptions{Grep: regexp.MustCompile(`^<x+>$`)}).Output; got != line {
		t.Errorf("got %d bytes of %d", len(got), len(line))
	}
}
