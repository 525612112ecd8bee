package ptycore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/ptycore/internal/outlog"
	"github.com/ptyctl/ptyctl/spawn"
)

// A puppet is a session whose program is the test, so that each byte and resize
// comes exactly when the test says.
type puppet struct {
	*Session
	t      testing.TB
	output *io.PipeWriter
	input  chan string
}

type puppetTerminal struct {
	io.Reader
	*puppet
}

func (t puppetTerminal) WriteContext(_ context.Context, p []byte) (int, error) {
	t.input <- string(p)
	return len(p), nil
}
func (puppetTerminal) Resize(spawn.Size) error      { return nil }
func (puppetTerminal) Signal(string) error          { return errors.ErrUnsupported }
func (puppetTerminal) Wait() spawn.Exit             { return spawn.Exit{} }
func (t puppetTerminal) Hangup(time.Duration) error { return t.output.Close() }

func newPuppet(t testing.TB, limits outlog.Limits, opts Options) *puppet {
	t.Helper()
	r := new(Registry)
	r.disk.Limits = limits
	output, w := io.Pipe()
	p := &puppet{Session: newSession(r, identity{owner: "test"}, opts), t: t, output: w, input: make(chan string, 16)}
	opts.Start = func(context.Context, spawn.Size) (Terminal, error) { return puppetTerminal{output, p}, nil }
	if err := p.start(t.Context(), opts); err != nil { // Open would wait for a turn
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Close() })
	return p
}

// print returns when the session has taken the output in.
func (p *puppet) print(output string) {
	_, _ = io.WriteString(p.output, output)
	_, _ = p.output.Write(nil) // taken only by the pump's next read
}

func (p *puppet) resize(size spawn.Size) {
	p.t.Helper()
	if err := p.Resize(size); err != nil {
		p.t.Fatal(err)
	}
}

func (p *puppet) shows(format ScreenFormat) Screen {
	p.t.Helper()
	screen, err := p.Screen(format)
	if err != nil {
		p.t.Fatal(err)
	}
	return screen
}

func tinyLog() outlog.Limits {
	return outlog.Limits{Memory: 4 << 10, Segment: 8 << 10, Session: 32 << 10, Total: 1 << 20}
}

func TestScreenKeepsWhatWasDrawnBeforeTheLogDroppedIt(t *testing.T) {
	p := newPuppet(t, tinyLog(), Options{Size: spawn.Size{Cols: 20, Rows: 4}})
	p.print("\x1b]2;标题\a表头\x1b[2;4r\x1b[2H\x1b[31m")
	for i := range 20000 {
		p.print(fmt.Sprintf("\r\nline %d", i))
	}
	if p.log.Bounds().From == 0 {
		t.Fatal("the log dropped nothing")
	}
	got := p.shows(ScreenText)
	if want := "表头\nline 19997\nline 19998\nline 19999\n"; got.Text != want || got.Title != "标题" || got.Cursor != (Position{3, 10}) {
		t.Errorf("got %+v, want %q", got, want)
	}
	if ansi := p.shows(ScreenANSI).Text; !strings.Contains(ansi, "31mline 19999") {
		t.Errorf("the colour was lost: %q", ansi)
	}
}

// randomOutput returns whole characters and sequences, such as programs print.
func randomOutput(random *rand.Rand) string {
	pieces := []string{
		"word ", "中文", "e\u0301", "😀", "\r\n", "\r", "\t", "\x1b[1;32m", "\x1b[m", "\x1b[K", "\x1b[2A", "\x1b[3;5H",
		"\x1b[2;4r", "\x1b[r", "\x1b[?1049h", "\x1b[?1049l", "\x1b[?2004h", "\x1b[?25l", "\x1b[?25h", strings.Repeat("a line\r\n", 200),
	}
	var output strings.Builder
	for range 1 + random.IntN(12) {
		output.WriteString(pieces[random.IntN(len(pieces))])
	}
	return output.String()
}

func randomSize(random *rand.Rand) spawn.Size {
	return spawn.Size{Cols: 5 + random.IntN(30), Rows: 2 + random.IntN(10)}
}

func TestLazyScreenMatchesOneThatSawEveryByteAndResize(t *testing.T) {
	for seed := range uint64(3) {
		random := rand.New(rand.NewPCG(seed, 0))
		size := randomSize(random)
		p, eager := newPuppet(t, tinyLog(), Options{Size: size}), vt.NewScreen(size)
		for step := range 768 {
			output := randomOutput(random)
			cut := random.IntN(len(output))
			p.print(output[:cut])
			if random.IntN(2) == 0 { // perhaps in the middle of a character
				size = randomSize(random)
				p.resize(size)
			}
			eager.Write([]byte(output[:cut]))
			eager.Resize(size)
			p.print(output[cut:])
			eager.Write([]byte(output[cut:]))
			if random.IntN(100) > 0 && step < 768-1 {
				continue
			}
			if got, want := p.shows(ScreenANSI), eager.Snapshot(); got.Text != want.ANSI() || got.Cursor != Position(want.Cursor) || got.Size != size {
				t.Fatalf("seed %d, step %d: got %+v, want %q at %v", seed, step, got, want.ANSI(), want.Cursor)
			}
		}
	}
}

func TestScreenOutlivesItsProgram(t *testing.T) {
	p := newPuppet(t, outlog.Limits{}, Options{Size: spawn.Size{Cols: 10, Rows: 2}})
	p.print("\x1b[?1049hlast")
	p.output.Close()
	<-p.Done()
	if got := p.shows(""); got.Text != "last\n\n" {
		t.Errorf("got %+v", got)
	}
	if _, err := p.Screen("png"); !errors.Is(err, ErrInvalid) {
		t.Errorf("an unknown format: %v", err)
	}
}

// BenchmarkScreenAfterFlood times the first look at the screen after 100 MB of
// plain lines. It also reports that as a share of the time that the flood took.
func BenchmarkScreenAfterFlood(b *testing.B) {
	for _, line := range []string{"y", "the quick brown fox jumps over the lazy dog 0123456789", "敏捷的棕色狐狸跳过了那只懒狗"} {
		b.Run(fmt.Sprintf("%d-byte-lines", len(line)+2), func(b *testing.B) {
			block := string(bytes.Repeat([]byte(line+"\r\n"), 1e6/(len(line)+2)+1))
			var flooding time.Duration
			for b.Loop() {
				b.StopTimer()
				p, began := newPuppet(b, outlog.Limits{}, Options{Size: spawn.Size{Cols: 120, Rows: 40}}), time.Now()
				for range 100 {
					p.print(block)
				}
				flooding += time.Since(began)
				b.StartTimer()
				screen := p.shows(ScreenText)
				b.StopTimer()
				if screen.Text != strings.Repeat(line+"\n", 39)+"\n" {
					b.Fatalf("the screen is %q", screen.Text)
				}
				_ = p.Close()
				b.StartTimer()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(flooding), "screen/flood")
		})
	}
}
