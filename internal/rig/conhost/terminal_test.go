package conhost

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/ptyctl/ptyctl/spawn"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A program writes what its reader has, and takes as much input as it has room for.
type program struct {
	Terminal
	output io.Reader
	typed  chan string
	room   int
}

func start(output io.Reader, generation Generation) (*program, Terminal) {
	p := &program{output: output, typed: make(chan string, 1), room: 100}
	return p, Wrap(p, spawn.Size{Cols: 120, Rows: 30}, generation)
}

func (p *program) Read(b []byte) (int, error) { return p.output.Read(b) }

func (p *program) Hangup(time.Duration) error { return nil }

func (p *program) WriteContext(_ context.Context, b []byte) (int, error) {
	if len(b) > p.room {
		return p.room, io.ErrShortWrite
	}
	p.typed <- string(b)
	return len(b), nil
}

func TestFloodArrivesWhole(t *testing.T) {
	var lines strings.Builder
	for i := range 100000 {
		fmt.Fprintf(&lines, "%d\r\n", i)
	}
	text := lines.String() + "end\x1b]133;D\a"
	for _, g := range Generations {
		t.Run(g.String(), func(t *testing.T) {
			_, terminal := start(strings.NewReader(text), g)
			raw, err := io.ReadAll(terminal)
			// The first rows may be padded, and the mark may come early.
			got := strings.Replace(string(raw), "\x1b]133;D\a", "", 1)
			want := text[strings.Index(text, "\n30\r"):strings.Index(text, "\x1b")]
			if err != nil || len(got) == len(raw) || !strings.Contains(got, want) {
				t.Errorf("got %d bytes that end in %q, and %v", len(raw), raw[max(0, len(raw)-60):], err)
			}
		})
	}
}

func TestHangupFreesAConsoleThatNobodyReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which fails if a goroutine is left
		output := strings.NewReader(strings.Repeat("line\r\n", 5000))
		_, terminal := start(output, Windows10)
		synctest.Wait()
		if output.Len() == 0 {
			t.Error("the program was not held up")
		}
		if err := terminal.Hangup(0); err != nil {
			t.Error(err)
		}
	})
}

func TestFramesKeepTheirDistance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		output, w := io.Pipe()
		defer w.Close()
		p, terminal := start(output, Windows11)
		began := time.Now()
		expect := func(want string, at time.Duration) {
			b := make([]byte, 100)
			if n, _ := terminal.Read(b); string(b[:n]) != want || time.Since(began) != at {
				t.Errorf("got %q after %v, want %q after %v", b[:n], time.Since(began), want, at)
			}
		}
		expect("\x1b[2J\x1b[m\x1b[H\x1b[?25h", 0)
		fmt.Fprint(w, "a")
		expect("a", 0)
		fmt.Fprint(w, "b")
		fmt.Fprint(w, "c\x1b[6n")
		expect("bc", frameInterval)
		if got := <-p.typed; got != "\x1b[1;4R" {
			t.Errorf("the answer is %q", got)
		}
	})
}

func TestInput(t *testing.T) {
	const text = "\x1b[200~a\tb\x1b[201~\x1b[3~\x1b[A\x1b"
	want := each{"a\tb\x1b[3~\x1bOA\x1b", text, text}
	for _, g := range Generations {
		p, terminal := start(strings.NewReader("\x1b[?1h"), g)
		if _, err := io.ReadAll(terminal); err != nil {
			t.Fatal(err)
		}
		n, err := terminal.WriteContext(t.Context(), []byte(text))
		if got := <-p.typed; got != want[g] || n != len(text) || err != nil {
			t.Errorf("%v: typed %q, want %q; returned %d, %v", g, got, want[g], n, err)
		}
	}
}

func TestShortWriteCountsWhatWasDropped(t *testing.T) {
	p, terminal := start(strings.NewReader(""), Windows10)
	p.room = 2
	if n, err := terminal.WriteContext(t.Context(), []byte("\x1b[200~abc")); n != 8 || !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %d, %v", n, err)
	}
}
