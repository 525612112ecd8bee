package ptycore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/ptycore/internal/outlog"
	"github.com/ptyctl/ptyctl/ptycore/internal/render"
	"github.com/ptyctl/ptyctl/spawn"
)

// An onlooker is a terminal that mirrors a puppet.
type onlooker struct {
	stalled gate // while held, it takes no output
	done    chan error

	screen  *vt.Screen
	scanner vt.Scanner

	mu  sync.Mutex
	got []byte
}

func (p *puppet) onlooker(opts MirrorOptions) *onlooker {
	o := &onlooker{stalled: newGate(), done: make(chan error, 1), screen: vt.NewScreen(opts.Size)}
	go func() { o.done <- p.Mirror(p.t.Context(), o, opts) }()
	synctest.Wait()
	return o
}

func (o *onlooker) Write(p []byte) (int, error) {
	_ = o.stalled.enter(context.Background())
	defer o.stalled.leave()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.got = append(o.got, p...)
	o.screen.Write(p)
	o.scanner.Scan(p, func(vt.Event) {})
	return len(p), nil
}

// settled returns what the terminal shows and was sent, once the mirror is idle.
func (o *onlooker) settled() (shot vt.Snapshot, modes vt.Modes, got string) {
	time.Sleep(3 * framePause) // on synctest's clock
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.screen.Snapshot(), o.scanner.Modes(), string(o.got)
}

func mirrorTest(t *testing.T, size spawn.Size, test func(*puppet)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		test(newPuppet(t, outlog.Limits{}, Options{Size: size}))
		time.Sleep(time.Second) // the clock stops with the test, and a mirror may be pausing
	})
}

func TestMirrorStartsWithTheScreenAndModesAndEndsWithTheLastOutput(t *testing.T) {
	size := spawn.Size{Cols: 10, Rows: 2}
	mirrorTest(t, size, func(p *puppet) {
		t := p.t
		p.print("shell\x1b[?1049h\x1b[H\x1b[?1h\x1b[?2004h编辑")
		o := p.onlooker(MirrorOptions{Size: size})
		shot, modes, _ := o.settled()
		if shot.Text() != "编辑\n\n" || modes != (vt.Modes{AltScreen: true, AppCursor: true, BracketedPaste: true}) {
			t.Errorf("got %q in %+v", shot.Text(), modes)
		}
		p.print("\x1b[?1049l bye")
		p.output.Close()
		err := <-o.done
		if shot, _, _ = o.settled(); err != nil || shot.Text() != "shell bye\n\n" {
			t.Errorf("got %q, %v", shot.Text(), err)
		}
	})
}

func TestQueryGetsOneAnswerHoweverManyMirror(t *testing.T) {
	size := spawn.Size{Cols: 10, Rows: 2}
	mirrorTest(t, size, func(p *puppet) {
		t := p.t
		viewers := []*onlooker{p.onlooker(MirrorOptions{Size: size}), p.onlooker(MirrorOptions{})}
		for _, b := range []byte("a\x1b[6nb\x1b[>1u\x1b[>4;2mc") {
			p.print(string(b))
			time.Sleep(framePause)
		}
		for _, o := range viewers {
			if _, _, got := o.settled(); !strings.HasSuffix(got, "abc") {
				t.Errorf("a viewer was sent %q", got)
			}
		}
		if answer := <-p.input; answer != "\x1b[1;2R" || len(p.input) > 0 {
			t.Errorf("got %q, and %d more answers", answer, len(p.input))
		}
	})
}

func TestStalledMirrorSlowsNobodyAndIsRepainted(t *testing.T) {
	size := spawn.Size{Cols: 20, Rows: 3}
	mirrorTest(t, size, func(p *puppet) {
		t := p.t
		slow, quick := p.onlooker(MirrorOptions{Size: size}), p.onlooker(MirrorOptions{Size: size})
		_ = slow.stalled.enter(t.Context())
		for i := range 100 {
			p.print(strings.Repeat("flood\r\n", 2000) + fmt.Sprintf("block %d\r\n", i))
			time.Sleep(framePause)
		}
		p.print("\x1b[?1000h")
		const want = "flood\nblock 99\n\n"
		if shot, _, got := quick.settled(); shot.Text() != want || strings.Count(got, "flood") != 100*2000 {
			t.Errorf("the other viewer shows %q, after %d lines", shot.Text(), strings.Count(got, "flood"))
		}
		slow.stalled.leave()
		if shot, modes, got := slow.settled(); shot.Text() != want || modes.Mouse != 1000 || len(got) > render.MaxLag {
			t.Errorf("it shows %q in %+v, after %d bytes", shot.Text(), modes, len(got))
		}
	})
}

func TestSmallerMirrorShowsTheLeftOfTheCursorsRows(t *testing.T) {
	mirrorTest(t, spawn.Size{Cols: 12, Rows: 4}, func(p *puppet) {
		t := p.t
		small, large := p.onlooker(MirrorOptions{Size: spawn.Size{Cols: 5, Rows: 2}}), p.onlooker(MirrorOptions{Size: spawn.Size{Cols: 30, Rows: 5}})
		p.print("top\r\n0123456789abcdefgh\r\n中文字")
		if shot, _, _ := small.settled(); shot.Text() != "cdefg\n中文\n" {
			t.Errorf("the small one shows %q", shot.Text())
		}
		if shot, _, _ := large.settled(); shot.Text() != "top\n0123456789ab\ncdefgh\n中文字\n\n" || shot.Cursor != (vt.Cursor{Row: 3, Col: 6}) {
			t.Errorf("the large one shows %q, with the cursor at %v", shot.Text(), shot.Cursor)
		}
	})
}

func TestMirrorKeepsUpWithAnyOutputAndResize(t *testing.T) {
	view := spawn.Size{Cols: 36, Rows: 12}
	mirrorTest(t, view, func(p *puppet) {
		t := p.t
		random, o := rand.New(rand.NewPCG(1, 2)), p.onlooker(MirrorOptions{Size: view, Notice: "hello"})
		p.print(randomOutput(random))
		time.Sleep(noticeTime)
		for step := range 400 {
			switch random.IntN(10) {
			case 0:
				p.resize(randomSize(random))
			case 1:
				p.resize(view)
			}
			p.print(randomOutput(random))
			shot, modes, _ := o.settled()
			want := p.shows(ScreenText)
			if strings.TrimRight(shot.Text(), "\n") != strings.TrimRight(want.Text, "\n") || Position(shot.Cursor) != want.Cursor || modes != p.moment().Modes {
				t.Fatalf("step %d: got %q at %v in %+v, want %+v", step, shot.Text(), shot.Cursor, modes, want)
			}
		}
	})
}

func TestNoticeStaysThroughRedrawsAndCostsNoOutput(t *testing.T) {
	size := spawn.Size{Cols: 12, Rows: 2}
	mirrorTest(t, size, func(p *puppet) {
		t := p.t
		o := p.onlooker(MirrorOptions{Size: size, Notice: "a\x1bnote"})
		const output = "\x1b[2Jone\r\ntwo\r\nsix\r\n$"
		p.print(output)
		if shot, _, _ := o.settled(); shot.Text() != "six  a note\n$\n" {
			t.Errorf("at first it shows %q", shot.Text())
		}
		time.Sleep(noticeTime)
		if shot, _, got := o.settled(); shot.Text() != "six\n$\n" || !strings.HasSuffix(got, output) {
			t.Errorf("then it shows %q, after %q", shot.Text(), got)
		}
	})
}

func TestMirrorRefusesASizeOutOfRange(t *testing.T) {
	p := newPuppet(t, outlog.Limits{}, Options{Size: spawn.Size{Cols: 2, Rows: 2}})
	if err := p.Mirror(t.Context(), io.Discard, MirrorOptions{Size: spawn.Size{Cols: 1 << 20, Rows: 1}}); !errors.Is(err, ErrInvalid) {
		t.Errorf("got %v", err)
	}
}
