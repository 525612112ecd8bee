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
func (playback) Sight() (turn.Sight, int64)                            { return turn.Sight{Wait: turn.Busy, Working: true}, 0 }
func (playback) Wait() spawn.Exit                                      { return spawn.Exit{} }
func (p playback) Signal(string) error                                 { return p.end.Close() }
func (p playback) Hangup(time.Duration) error                          { return p.end.Close() }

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

func TestALogKeeps64MiBAndThenDrops4(t *testing.T) {
	t.Parallel()
	log := &outputLog{disk: &diskBudget{}, beforeDrop: func(int64) {}}
	defer log.release()
	mebibyte := make([]byte, 1<<20)
	for range 64 {
		log.append(mebibyte)
	}
	if held := log.bounds(); held.From != 0 || cap(log.memory) > 256<<10 {
		t.Errorf("it holds %+v, %d bytes of it in memory", held, cap(log.memory))
	}
	log.append(mebibyte)
	if held := log.bounds(); held.From != 4<<20 || held.To != 65<<20 {
		t.Errorf("it holds %+v", held)
	}
}

func TestAllLogsTogetherKeep1GiB(t *testing.T) {
	disk := &diskBudget{}
	log := &outputLog{disk: disk, beforeDrop: func(int64) {}}
	defer log.release()
	log.append(make([]byte, 1<<20))
	for _, past := range []bool{false, true} {
		// Other logs are only charged for, which saves writing a gibibyte.
		for disk.total < 1<<30 {
			disk.charge(&outputLog{}, 128<<10)
		}
		if past {
			disk.charge(&outputLog{}, 1)
		}
		if disk.enforce(); (log.bounds().From > 0) != past {
			t.Errorf("past the limit: %v; the log holds %+v", past, log.bounds())
		}
	}
}

func TestNamesAndSizesAtTheirLimits(t *testing.T) {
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
	m := matcher{session: s, pattern: regexp.MustCompile(`(?s)BEGIN.*END`)}
	matches := func(output string) bool {
		s.print(output)
		return m.matches(observation{end: s.end})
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
