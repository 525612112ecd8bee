package vt

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/spawn"
)

type seen struct {
	kind       EventKind
	start, end int64
	data       string
	modes      Modes
}

func scanAll(p []byte, chunk int) (s *Scanner, events []seen) {
	s = new(Scanner)
	inChunks(p, chunk, func(p []byte) {
		s.Scan(p, func(e Event) { events = append(events, seen{e.Kind, e.Start, e.End, string(e.Data), s.Modes()}) })
	})
	return s, events
}

func TestScannerReportsEventsInAnyChunks(t *testing.T) {
	input := "中\x1b]133;A\a\x1b[?1;2004h\x1b[31m\x1b[6n\x1b[?1049h\x1b[?47h\x1bc\x1b[?2004l\x1b]133;D;0\x1b\\\x1b]133;aborted\x1b[m"
	editing := Modes{AppCursor: true, BracketedPaste: true}
	want := []seen{
		{Mark, 3, 11, "A", Modes{}},
		{PasteOn, 11, 21, "\x1b[?1;2004h", editing},
		{Query, 26, 30, "\x1b[6n", editing},
		{AltScreenOn, 30, 38, "\x1b[?1049h", Modes{AltScreen: true, AppCursor: true, BracketedPaste: true}},
		{AltScreenOff, 44, 46, "\x1bc", Modes{}},
		{PasteOff, 46, 54, "\x1b[?2004l", Modes{}},
		{Mark, 54, 65, "D;0", Modes{}},
	}
	for chunk := 1; chunk <= len(input); chunk++ {
		if _, got := scanAll([]byte(input), chunk); !slices.Equal(got, want) {
			t.Fatalf("in chunks of %d:\n got %+v\nwant %+v", chunk, got, want)
		}
	}
}

func TestHalfCharactersAndSequencesAreHeldBack(t *testing.T) {
	for input, want := range map[string]int{
		"": 0, "ab": 2, "a\xe2\x86": 1, "a→": 4, "a\xf0\x9f\x98": 1, "a\xff": 2, "a\xe2b": 3,
		"a\x1b": 1, "a\x1b(": 1, "a\x1b[3": 1, "a\x1b[3m": 5, "a\x1b[3\n": 5,
		"a\x1b]0;t": 1, "a\x1b]0;t\x1b": 1, "a\x1b]0;t\x1b[": 6, "a\x1b]0;t\x18": 7, "a\x1bPq\a": 1, "a\x1b]0;\xe4": 1,
	} {
		s, _ := scanAll([]byte(input), 1)
		if got := WholePrefix([]byte(input)); got != want || s.Whole() != int64(want) {
			t.Errorf("%q: WholePrefix %d, Whole %d, want %d", input, got, s.Whole(), want)
		}
	}
}

func TestUnterminatedSequenceIsAbandoned(t *testing.T) {
	for _, start := range []string{"\x1b]", "\x1bP", "\x1b_", "\x1b["} {
		rest := strings.Repeat("1", MaxSequence)
		input := []byte(start + rest)
		if s, _ := scanAll(input, 1000); s.Whole() != int64(len(input)) || WholePrefix(input) != len(input) {
			t.Errorf("%q holds output back", start)
		}
		if textOf(spawn.Size{Cols: 80, Rows: 24}, input, 1000) != rest {
			t.Errorf("%q hides the text after it", start)
		}
	}
}

func TestMarkWithALongEncodedPathFits(t *testing.T) {
	data := "D;0;" + strings.Repeat("%E4", 4096)
	if _, events := scanAll([]byte("\x1b]133;"+data+"\a"), 4096); len(events) != 1 || events[0].data != data {
		t.Errorf("got %d events", len(events))
	}
}

func TestScannerDoesNotAllocate(t *testing.T) {
	var s Scanner
	input := bytes.Repeat([]byte("\x1b[31m中文\x1b[0m\x1b[?25l\x1b]133;A\a\r\n"), 100)
	scan := func(p []byte) { s.Scan(p, func(Event) {}) }
	if n := testing.AllocsPerRun(10, func() { inChunks(input, 100, scan) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestQueriesAreAnsweredAndStripped(t *testing.T) {
	for query, want := range map[string]string{
		"\x1b[c":            "\x1b[?62;22c",
		"\x1b[0c":           "\x1b[?62;22c",
		"\x1b[>c":           "\x1b[>1;10;0c",
		"\x1b[>0q":          "\x1bP>|ptyctl\x1b\\",
		"\x1b[5n":           "\x1b[0n",
		"\x1b[6n":           "\x1b[3;8R",
		"\x1b[?6n":          "\x1b[?3;8;1R",
		"\x1b[18t":          "\x1b[8;24;80t",
		"\x1b[?2004$p":      "\x1b[?2004;1$y",
		"\x1b[?1$p":         "\x1b[?1;2$y",
		"\x1b[?2026$p":      "\x1b[?2026;0$y",
		"\x1b]11;?\a":       "\x1b]11;rgb:1616/1818/1d1d\a",
		"\x1b]10;?;?\x1b\\": "\x1b]10;rgb:d8d8/dcdc/e2e2\x1b\\\x1b]11;rgb:1616/1818/1d1d\x1b\\",
		"\x1b]4;196;?\a":    "\x1b]4;196;rgb:ffff/0000/0000\a",
		"\x1b]4;rm -r;?\a":  "",
		"\x1b]52;c;?\a":     "",
		"\x1b[21t":          "",
		"\x1b[?u":           "",
		"\x1b[?4m":          "",
		"\x1bP+q544e\x1b\\": "",
	} {
		got := Answer([]byte(query), spawn.Size{Cols: 80, Rows: 24}, Modes{BracketedPaste: true}, Cursor{2, 7})
		if string(got) != want {
			t.Errorf("%q: answered %q, want %q", query, got, want)
		}
		if NeedsScreen([]byte(query)) != strings.HasSuffix(want, "R") {
			t.Errorf("%q: wrong NeedsScreen", query)
		}
		if got := StripQueries([]byte("a" + query + "b")); string(got) != "ab" {
			t.Errorf("%q: stripped to %q", query, got)
		}
	}
}

func TestLookalikesOfQueriesAreKept(t *testing.T) {
	input := "\x1b]0;what;?\a\x1b[?62;22c\x1b[22;0;0t\x1b[u\x1b[2 q\x1b[4;2m\x1b[!p\x1b[2S"
	if got := StripQueries([]byte(input)); string(got) != input {
		t.Errorf("got %q", got)
	}
}

func TestAttachedTerminalsKeepTheirKeyEncoding(t *testing.T) {
	if got := StripQueries([]byte("a\x1b[>1u\x1b[=5u\x1b[<u\x1b[>4;2m\x1b[?9001hb")); string(got) != "ab" {
		t.Errorf("got %q", got)
	}
}

func TestRestoreUndoesEveryMode(t *testing.T) {
	s, _ := scanAll([]byte("\x1b[?1049;1;2004;1004;1003;1006h\x1b[?25l\x1b=\x1b[5 q"), 100)
	if want := (Modes{true, true, true, true, true, true, 1003, 1006, 5}); s.Modes() != want {
		t.Fatalf("modes %+v", s.Modes())
	}
	s.Scan(Restore(s.Modes()), func(Event) {})
	if s.Modes() != (Modes{}) {
		t.Errorf("left %+v", s.Modes())
	}
}

func addSeeds(f *testing.F) {
	f.Helper()
	for seed := range 20 {
		f.Add(newGenerator(seed).stream(10, 20), uint8(seed*7), uint8(seed))
	}
	f.Add([]byte("x\x1b[99999999999999999999b\x1b[-1P\x1b[65535@\x1b[65535L\x1b[65535;65535H\x1b[65535I\x1b]0;<&\xff\a"), uint8(9), uint8(3))
}

func FuzzScanner(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, input []byte, chunk, _ uint8) {
		whole, want := scanAll(input, len(input)+1)
		split, got := scanAll(input, int(chunk)+1)
		if !slices.Equal(got, want) || whole.Modes() != split.Modes() {
			t.Fatalf("in chunks: %+v, whole: %+v", got, want)
		}
		n := WholePrefix(input)
		if whole.Whole() != int64(n) || split.Whole() != int64(n) {
			t.Fatalf("whole up to %d, %d or %d", whole.Whole(), split.Whole(), n)
		}
		for _, e := range want {
			reply := Answer([]byte(e.data), spawn.Size{Cols: 80, Rows: 24}, e.modes, Cursor{})
			if bytes.ContainsAny(reply, "\r\n") {
				t.Fatalf("the answer %q would enter a line", reply)
			}
		}
		_, left := scanAll(StripQueries(input[:n]), n+1)
		if slices.ContainsFunc(left, func(e seen) bool { return e.kind == Query }) {
			t.Fatalf("a query is left in %+v", left)
		}
	})
}

// benchmarkFloods runs a benchmark on 1 MiB of each kind of bulk output.
func benchmarkFloods(b *testing.B, run func(b *testing.B, flood []byte)) {
	b.Helper()
	for _, kind := range []struct{ name, format string }{
		{"seq", "%d\r\n"},
		{"log", "2026-01-02 15:04:05 INFO request %d was served from the cache in 12 ms\r\n"},
		{"colour", "\x1b[2m15:04:05\x1b[0m \x1b[1;32mINFO\x1b[0m request \x1b[36m%d\x1b[0m was served from the cache\r\n"},
		{"chinese", "第%d行：正在处理请求，请稍候。数据已经写入缓存\r\n"},
		{"endless", "%d,"},
		{"endless-chinese", "第%d行：正在处理请求，请稍候。"},
		{"progress", "\rdownloading %d [=========>          ] 12 MB/s"},
	} {
		var flood []byte
		for i := 1000000; len(flood) < 1<<20; i++ {
			flood = fmt.Appendf(flood, kind.format, i)
		}
		b.Run(kind.name, func(b *testing.B) {
			b.SetBytes(int64(len(flood)))
			b.ReportAllocs()
			run(b, flood)
		})
	}
}

func BenchmarkScanner(b *testing.B) {
	benchmarkFloods(b, func(b *testing.B, flood []byte) {
		b.Helper()
		var s Scanner
		for b.Loop() {
			inChunks(flood, 4096, func(p []byte) { s.Scan(p, func(Event) {}) })
		}
	})
}
