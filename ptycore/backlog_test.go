package ptycore

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore/internal/outlog"
	"github.com/ptyctl/ptyctl/ptycore/internal/pty"
	"github.com/ptyctl/ptyctl/ptycore/internal/render"
	"github.com/ptyctl/ptyctl/spawn"
)

// These tests time nothing. Each gives a call work that would take far longer than any
// test may, or no time at all, and checks what it says of the part left undone.

func TestAScreenThatIsSlowToDrawHoldsUpNoCall(t *testing.T) {
	p := newPuppet(t, outlog.Limits{}, Options{Size: spawn.Size{Cols: 1000, Rows: 1000}})
	p.print("before\r\n\x1b[?1049h" + strings.Repeat("x\x1b[2J", 500_000)) // most of an hour's work
	reply, err := p.Wait(t.Context(), WaitOptions{Timeout: time.Millisecond, Until: regexp.MustCompile("never")})
	if err != nil || !reply.TimedOut || !reply.More || reply.Output != "before\n" || !reply.Status.FullScreen {
		t.Errorf("got %+v, %v", reply, err)
	}
	p.resize(spawn.Size{Cols: 900, Rows: 900})
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := p.WriteScreen(ctx, io.Discard, ScreenText); err == nil || p.Info().Size.Cols != 900 {
		t.Errorf("the screen gave %v, and the session is %+v", err, p.Info())
	}
}

func TestABacklogIsDeliveredInPiecesThatAddUp(t *testing.T) {
	var text strings.Builder
	for i := range 40_000 {
		fmt.Fprintf(&text, "%d 中文\n", i)
	}
	s := offline(&Registry{})
	defer s.discard()
	s.print(strings.ReplaceAll(text.String(), "\n", "\x1b[m\r\n"))
	expired, cancel := context.WithCancel(t.Context())
	cancel()
	var got strings.Builder
	pieces := 0
	for span := s.log.Bounds(); !span.Empty(); pieces++ {
		result, _ := s.view(render.Replies).Render(expired, span, func(p []byte) error {
			got.Write(p)
			return nil
		})
		span.From = result.End
	}
	if got.String() != text.String() || pieces < 10 {
		t.Errorf("%d pieces have %d bytes of %d", pieces, got.Len(), text.Len())
	}
}

func TestUntilStopsSearchingAtItsTimeoutEvenAtATurn(t *testing.T) {
	p := newPuppet(t, outlog.Limits{}, Options{Size: spawn.Size{Cols: 80, Rows: 24}})
	p.print(strings.Repeat("the quick brown fox\r\n", 60_000) + "needle\r\n")
	p.output.Close()
	<-p.Done()
	// With no literal text to look for, the search outlasts a tick of Windows's clock.
	opts := WaitOptions{Timeout: time.Nanosecond, Until: regexp.MustCompile(`\w*.*\w{6}`)}
	lines := 0
	for calls := 1; ; calls++ {
		reply, err := p.Wait(t.Context(), opts)
		if lines += strings.Count(reply.Output, "\n"); err != nil || reply.Matched {
			if err != nil || calls < 2 || lines != 60_001 {
				t.Errorf("call %d matched after %d lines: %v", calls, lines, err)
			}
			return
		}
		if !reply.TimedOut || !reply.More {
			t.Fatalf("call %d got %+v, timed out %v, more %v", calls, reply.Status, reply.TimedOut, reply.More)
		}
	}
}

func TestABlockedRecordingHoldsUpNoCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unread, file := io.Pipe()
		defer unread.Close()
		p := newPuppet(t, outlog.Limits{}, Options{Size: spawn.Size{Cols: 80, Rows: 24}, Record: file})
		p.print("output")
		p.resize(spawn.Size{Cols: 90, Rows: 30})
		if reply, err := p.Tail(TailOptions{}); err != nil || reply.Output != "output" || p.Info().Size.Cols != 90 {
			t.Errorf("got %+v, %v", reply, err)
		}
		if err := p.Close(); err == nil || !strings.Contains(err.Error(), "recording is incomplete") {
			t.Errorf("Close gave %v", err)
		}
	})
}

// A lossyWriter is told what to do if its text turns out not to have arrived.
type lossyWriter struct {
	strings.Builder
	giveBack func(arrived int64)
}

func (w *lossyWriter) OnLoss(giveBack func(int64)) { w.giveBack = giveBack }

func TestOutputThatNeverArrivedIsUnreadAgainEvenBehindALaterRead(t *testing.T) {
	s := offline(&Registry{})
	s.print("one\r\n\x1b[1mtwo\x1b[m\r\nthree\r\n")
	var lossy lossyWriter
	mustTail(t, s, TailOptions{Output: &lossy})
	s.print("four\r\n")
	mustTail(t, s, TailOptions{})
	lossy.giveBack(int64(len("one\ntw")))
	s.print("five\r\n")
	if got := mustTail(t, s, TailOptions{}).Output; got != "two\nthree\nfive\n" {
		t.Errorf("got %q", got)
	}
}

func TestAResizeChangesNoEarlierText(t *testing.T) {
	p := newPuppet(t, outlog.Limits{}, Options{Size: spawn.Size{Cols: 120, Rows: 40}})
	var want strings.Builder
	p.print("\x1b[H\x1b[2J")
	for row := 1; row <= 35; row++ {
		p.print(fmt.Sprintf("\x1b[%d;100Hr\rresult %[1]d", row))
		fmt.Fprintf(&want, "%-99sr\n", fmt.Sprint("result ", row))
	}
	p.print("\r\n")
	p.resize(spawn.Size{Cols: 20, Rows: 5})
	p.print("\x1b[90Cx\r\n")
	if got := mustTail(t, p.Session, TailOptions{}).Output; got != want.String()+strings.Repeat(" ", 19)+"x\n" {
		t.Errorf("got %q", got)
	}
}

// markedShell is a session with no terminal, whose shell the test plays.
func markedShell(r *Registry, quirks turn.Quirks) (s *Session, run func(command, output string)) {
	s = offline(r)
	s.prober = quirkyProber{quirks: quirks}
	s.setUp(turn.Config{Size: spawn.Size{Cols: 80, Rows: 24}, Shell: string(presets.HookBash), Nonce: "N", Quirks: quirks})
	const prompt = "\x1b]133;D;0;ptyctl=N;cwd=/home\a\x1b]133;A;ptyctl=N\a$ \x1b]133;B;ptyctl=N;exec\a"
	s.print(prompt)
	return s, func(command, output string) {
		s.tracker.update(func(t *turn.Tracker) {
			t.Input(turn.InputEvent{Text: command, Submits: true, Listening: true}, time.Now())
		})
		s.print(command + "\r\n\x1b]133;C;ptyctl=N\a" + output + prompt)
	}
}

type quirkyProber struct {
	pty.Opaque
	quirks turn.Quirks
}

func (p quirkyProber) Quirks() pty.Quirks { return pty.Quirks{Quirks: p.quirks} }

func TestAConsolesNumberedRowsCountFromWhereTheCommandBegan(t *testing.T) {
	s, run := markedShell(&Registry{}, turn.Quirks{NumbersRows: true})
	run("first", "1\r\n2\r\n")
	run("second", "a\x1b[8;1Hb\r\n") // That is how a console skips empty lines.
	if got := mustTail(t, s, TailOptions{Command: 2}).Output; got != "a\n\n\nb\n" {
		t.Errorf("got %q", got)
	}
}

func TestAHundredThousandCommandsKeepMemoryBounded(t *testing.T) {
	testenv.Large(t)
	heap := func() uint64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	before := heap()
	s, run := markedShell(&Registry{}, turn.Quirks{})
	defer s.discard()
	for i := 1; i <= 100_000; i++ {
		run(fmt.Sprint("echo ", i), fmt.Sprint(i, "\r\n"))
	}
	if grown := int64(heap() - before); grown > 12<<20 {
		t.Errorf("the session takes %d bytes", grown)
	}
	history, _ := s.History(0)
	if len(history) != 10_000 || history[0].Number != 90_001 || history[9_999].Text != "echo 100000" {
		t.Errorf("the history has %d commands, from %+v", len(history), history[0])
	}
	if _, err := s.Tail(TailOptions{Command: 1}); err == nil || !strings.Contains(err.Error(), "keeps 90001 to 100000") {
		t.Errorf("the first command gave %v", err)
	}
	if got := mustTail(t, s, TailOptions{Replies: true, MaxLines: 2}); got.Output != "1\n2\n" || got.Dropped > 0 {
		t.Errorf("the first replies are %+v", got)
	}
}

func TestALongCommandIsKeptInPart(t *testing.T) {
	s, run := markedShell(&Registry{}, turn.Quirks{})
	defer s.discard()
	for range 40 {
		run("x"+strings.Repeat("长", 30_000), "")
	}
	history, _ := s.History(0)
	if last := history[len(history)-1]; len(history) != 31 || !last.Truncated || last.Text != "x"+strings.Repeat("长", 21_845) {
		t.Errorf("%d commands are kept, the last in %d bytes", len(history), len(last.Text))
	}
}
