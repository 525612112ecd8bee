package unpaint

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

var marks = strings.NewReplacer(
	"{A}", markStart+"A;ptyctl=N\a", "{B}", markStart+"B;ptyctl=N;exec\a", "{C}", markStart+"C;ptyctl=N\a",
	"{D}", markStart+"D;0;ptyctl=N\a", "{M}", markStart+"M;ptyctl=N\a", "{Z}", markStart+"Z;ptyctl=N\a")

// filtered returns what a filter makes of some frames, with a silence after each.
func filtered(f *Filter, frames ...string) string {
	var out strings.Builder
	for _, frame := range frames {
		for out.Write(f.Write([]byte(marks.Replace(frame)))); f.Patience() > 0; {
			out.Write(f.Flush())
		}
	}
	return out.String()
}

func TestMarksTakeTheirPlaces(t *testing.T) {
	const first, prompt = "{D}{A}{B}$ ", "{D}{A}$ {B}"
	for name, test := range map[string]struct{ frame, want string }{
		"a whole command":       {"{C}{D}{A}{B}ls\r\nf\r\n$ ", "ls\r\n{C}f\r\n" + prompt},
		"an unfinished line":    {"{C}{D}{A}{B}ls\r\nf$ ", "ls\r\n{C}f" + prompt},
		"output like a prompt":  {"{C}{D}{A}{B}ls\r\n$ f\r\n$ ", "ls\r\n{C}$ f\r\n" + prompt},
		"a job after it":        {"{C}{D}{A}{B}ls\r\n$ done\r\n", "ls\r\n{C}" + prompt + "done\r\n"},
		"a command typed ahead": {"{C}{D}{A}{B}{C}{D}{A}{B}a\r\n1\r\n$ b\r\n2\r\n$ ", "a\r\n{C}1\r\n" + prompt + "b\r\n{C}2\r\n" + prompt},
		"an environment":        {"{C}{D}{A}{B}on\r\n(venv) $ ", "on\r\n{C}{D}{A}(venv) $ {B}"},
		"fish's sign in output": {"{C}{D}{A}{B}ls\r\npress ⏎\r\n$ ", "ls\r\n{C}press ⏎\r\n" + prompt},
		"a late query":          {"\x1b]11;?\als", "ls"},
	} {
		f := New(Options{Size: spawn.Size{Cols: 40, Rows: 10}, Console: &Console{Before24H2: true}})
		filtered(f, first)
		f.Input([]byte("a\rb\r"))
		if got := filtered(f, test.frame); got != marks.Replace(test.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestKeysAtCmdsPromptAreNoBatchFile(t *testing.T) {
	const prompt = `{D}C:\>{B}`
	f := New(Options{Cmd: true})
	if got := filtered(f, prompt+"echo on\r\n"); got != "C:\\>echo on\r\n" {
		t.Errorf("a batch file gave %q", got)
	}
	f.Write([]byte(marks.Replace(prompt)))
	if f.Input([]byte("d")); filtered(f, "d") != marks.Replace(prompt)+"d" {
		t.Error("a key's echo took the marks away")
	}
}

func TestOnlyAFirstFrameMakesARemoteTerminalAConsole(t *testing.T) {
	const frame = "\x1b[?25l" + firstFrame + "a\x1b[3;1Hb"
	for before, want := range map[string]bool{"": true, "Password: \r\n": true, "\x1b[?2004h$ ": false, strings.Repeat("a", startBytes): false} {
		f := New(Options{Size: spawn.Size{Cols: 40, Rows: 10}, Remote: true})
		if got := filtered(f, before, frame); strings.Contains(got, "a\r\n\r\nb") != want {
			t.Errorf("after %.20q, got %q", before, got)
		}
	}
}

// Another machine may send anything.
func TestAnyFramesGiveWholeOutputAndAnEnd(t *testing.T) {
	pieces := []string{
		"a", "word ", "中", "\u0301", "\t", "$ ", "\r", "\n", "\r\n", "\b", "\xff", "⏎", "\x1b[H", "\x1b[2J", "\x1b[K", "\x1b[3X", "\x1b[9C", "\x1b[2L",
		"\x1b[2;3H", "\x1b[99;99H", "\x1b[7;41m", "\x1b[m", hideCursor, showCursor, enterAlt, leaveAlt, pasteOff, "{A}", "{B}", "{C}", "{D}", "{M}", "{Z}",
	}
	for seed := range uint64(10_000) {
		random := rand.New(rand.NewPCG(seed, 0))
		size := func() spawn.Size { return spawn.Size{Cols: 1 + random.IntN(9), Rows: 1 + random.IntN(5)} }
		f := New(Options{Size: size(), Console: &Console{Before24H2: seed%3 > 0, HardWraps: seed%3 > 1}, Cmd: seed%5 == 0})
		for range 12 {
			var frame strings.Builder
			for range random.IntN(12) {
				frame.WriteString(pieces[random.IntN(len(pieces))])
			}
			out := f.Write([]byte(marks.Replace(frame.String())))
			if vt.WholePrefix(out) != len(out) {
				t.Fatalf("seed %d: got %q", seed, out)
			}
			switch random.IntN(6) {
			case 0:
				filtered(f, "")
				f.Resize(size())
			case 1:
				filtered(f, "")
			case 2:
				f.Input([]byte("word\r"))
			}
		}
	}
}

func TestLinesThatComeWithAResizeAreNew(t *testing.T) {
	f := New(Options{Size: spawn.Size{Cols: 40, Rows: 4}, Console: &Console{Before24H2: true}})
	got := filtered(f, "a\r\nb\r\nc\r\n")
	f.Resize(spawn.Size{Cols: 30, Rows: 5})
	if got += filtered(f, "\x1b[2;1H\x1b[Ha\x1b[K\r\nb\x1b[K\r\nc\x1b[K\r\nd\x1b[K\r\n\x1b[K"); got != "a\r\nb\r\nc\r\nd\r\n" {
		t.Errorf("got %q", got)
	}
}
