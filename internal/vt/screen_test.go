package vt

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/spawn"
)

// A recording is a program's output, and the screen that tmux made of it.
type recording struct {
	name, screen string
	size         spawn.Size
	raw          []byte
}

func recordings(t testing.TB) (all []recording) {
	t.Helper()
	for _, folder := range []string{"../../testdata/screens", "testdata/screens"} {
		paths, _ := filepath.Glob(folder + "/*.raw")
		for _, path := range paths {
			base := strings.TrimSuffix(path, ".raw")
			size, err := spawn.ParseSize(strings.Join(strings.Fields(readFile(t, base+".size")), "x"))
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, recording{filepath.Base(base), readFile(t, base+".txt"), size, []byte(readFile(t, path))})
		}
	}
	if len(all) == 0 {
		t.Fatal("no recordings")
	}
	return all
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestScreenMatchesRecordings(t *testing.T) {
	for _, r := range recordings(t) {
		t.Run(r.name, func(t *testing.T) {
			whole, bytewise := NewScreen(r.size), NewScreen(r.size)
			whole.Write(r.raw)
			for i := range r.raw {
				bytewise.Write(r.raw[i : i+1])
			}
			for how, s := range map[string]*Screen{"whole": whole, "byte by byte": bytewise} {
				if got := s.Snapshot().Text(); got != r.screen {
					t.Errorf("%s:\n%s\nwant:\n%s", how, got, r.screen)
				}
			}
		})
	}
}

func screenOf(size spawn.Size, input []byte) *Screen {
	s := NewScreen(size)
	s.Write(input)
	return s
}

func TestScreen(t *testing.T) {
	for _, c := range []struct{ name, input, want string }{
		{"a wide character wraps whole", "012345678中", "012345678\n中"},
		{"half a wide character is a blank", "中文字\r\x1b[Cab", " ab 字"},
		{"marks join the last column", "01234567中\u0301x", "01234567中\u0301\nx"},
		{"private sequences do not move", "ab\x1b[>1u\x1b[=0;1u\x1b[?u\x1b[>4;2mc", "abc"},
		{"empty parameters", "\x1b[;3Ha\x1b[2;Hb\x1b[0Pc", "  a\nbc"},
		{"hostile parameters", "ab\x1b[-5P\x1b[99999999999999999999Ic", "ab       c"},
		{"insert and repeat", "ad\b\x1b[4h中\x1b[2b", "a中中中d"},
		{"a move leaves nothing to repeat", "a\x1b[2H\x1b[3bb", "a\nb"},
		{"erasing below spares a full row", "\r\nold\x1b[H0123456789\x1b[Jx", "0123456789\nx"},
		{"erasing above keeps a pending wrap", "a\r\n0123456789\x1b[1Jx", "\n\nx"},
		{"wrapping that is on already keeps a pending wrap", "0123456789\x1b[?7hx", "0123456789\nx"},
		{"the alternate screen keeps a pending wrap", "0123456789\x1b[?1049hx", "\nx"},
		{"bytes that are not UTF-8 take no cell", "a\xffb\xe4\xb8c\ufffd", "abc\ufffd"},
		{"a large clipboard is not shown", "a\x1b]52;c;" + strings.Repeat("QUJD", MaxSequence) + "\ab", "ab"},
		{"an endless string ends with its line", "a\x1bP" + strings.Repeat("~", 2*MaxSequence) + "\r\nb", "a\nb"},
		{"line drawing", "\x1b(0lqk\x1b(Bq\x1b)0\x0ex\x0fx", "┌─┐q│x"},
		{"erase above", "a\r\nbc\b\b\x1b[1J", "\n c"},
		{"reset clears every column", "0123456789\x1bcx", "x"},
		{"leaving the main screen does nothing", "a\x1b[?1049lb", "ab"},
		{"the main screen comes back", "中e\u0301\x1b[?1049h\x1b[Hvim\x1b[?1049lx", "中e\u0301x"},
		{"margins stop the cursor", "\x1b[2;3r\x1b[3H\x1b[9Aa\x1b[9Bb", "\na\n b"},
	} {
		if got := strings.TrimRight(screenOf(narrow, []byte(c.input)).Snapshot().Text(), "\n"); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", c.name, got, c.want)
		}
	}
}

func TestSnapshotHasStyledRuns(t *testing.T) {
	input := "\x1b]2;a;b\n\a\x1b[?25l\x1b[1;31mab中\x1b[0;2;9;38:2::0:0:5;48;5;200mc\x1b[m"
	size := spawn.Size{Cols: 10, Rows: 1}
	red := Style{FG: indexed | 1, Attrs: Bold}
	want := Snapshot{Size: size, Cursor: Cursor{0, 5}, Title: "a;b ", Lines: [][]Run{{
		{0, 2, "ab", red}, {2, 2, "中", red}, {4, 1, "c", Style{direct | 5, indexed | 200, Dim | Strike}},
	}}}
	got := screenOf(size, []byte(input)).Snapshot()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	if want := "\x1b[0;1;31mab中\x1b[0;2;9;38;2;0;0;5;48;5;200mc\x1b[0m\n"; got.ANSI() != want {
		t.Errorf("ANSI is %q, want %q", got.ANSI(), want)
	}
}

func TestResizeKeepsTheCursorsRow(t *testing.T) {
	for _, visit := range [][2]string{{}, {"\x1b[?1049h\x1b[Hvim", "\x1b[?1049l"}} {
		s := screenOf(narrow, []byte("1\r\n2\r\n3ab中\r\n4"+visit[0]))
		s.Resize(spawn.Size{Cols: 4, Rows: 2})
		s.Write([]byte(visit[1]))
		s.Resize(spawn.Size{Cols: 20, Rows: 3})
		s.Write([]byte("\t\tx"))
		if got, want := s.Snapshot().Text(), "3ab\n4               x\n\n"; got != want {
			t.Errorf("%q: got %q, want %q", visit, got, want)
		}
	}
}

func TestUnusedStylesAreForgotten(t *testing.T) {
	s := screenOf(narrow, []byte("\x1b[31mkept"))
	for i := range 5000 {
		s.Write(fmt.Appendf(nil, "\x1b[2H\x1b[38;2;0;%d;%dmx", i/256, i%256))
	}
	if got := s.Snapshot().Lines[0][0].Style.FG; got != indexed|1 || len(s.grid.inks.byNumber) > 500 {
		t.Errorf("colour %x, %d inks", got, len(s.grid.inks.byNumber))
	}
}

// checkSkipping compares a screen that may skip with one that draws every byte.
func checkSkipping(t *testing.T, size spawn.Size, input []byte, chunk int) {
	t.Helper()
	lazy, eager := NewScreen(size), NewScreen(size)
	inChunks(input, chunk, lazy.Write)
	inChunks(input, 1, func(p []byte) {
		eager.Write(p)
		eager.Cursor()
	})
	if got, want := lazy.Repaint(Modes{}), eager.Repaint(Modes{}); string(got) != string(want) {
		t.Fatalf("%v %q in chunks of %d:\n got %q\nwant %q", size, input, chunk, got, want)
	}
}

func TestSkippingEqualsDrawingEveryByte(t *testing.T) {
	for seed := range rounds {
		g := newGenerator(seed)
		checkSkipping(t, g.size(), g.stream(1+g.IntN(4), 600), 1+g.IntN(2000))
	}
}

func TestFloodsAreSkipped(t *testing.T) {
	for _, piece := range []string{"1\r\n", "\x1b[31mred\x1b(B\x1b[m\x1b[K\r\n", "中文\r\n", "x", "中"} {
		flood := []byte(strings.Repeat(piece, 10000))
		if drawn := len(screenOf(narrow, flood).backlog); drawn == 0 || drawn > 1000 {
			t.Errorf("%q: %d of %d bytes are to be drawn", piece, drawn, len(flood))
		}
	}
}

func TestRepaintLetsOutputFollowOnAnyTerminal(t *testing.T) {
	for seed := range rounds {
		g := newGenerator(seed)
		size, before, junk, after := g.size(), g.stream(6, 12), g.stream(6, 12), g.stream(3, 12)
		before, after = append(before, can), append([]byte{can}, after...)
		source := screenOf(size, before)
		scanner, _ := scanAll(before, 100)
		repainted := slices.Concat(junk, source.Repaint(scanner.Modes()))
		if got, _ := scanAll(repainted, 100); got.Modes() != scanner.Modes() {
			t.Fatalf("seed %d: modes %+v, want %+v", seed, got.Modes(), scanner.Modes())
		}
		viewer := screenOf(size, repainted)
		for _, output := range [][]byte{nil, after} {
			source.Write(output)
			viewer.Write(output)
			got, want := viewer.Snapshot(), source.Snapshot()
			if want.Title == "" {
				got.Title = "" // the viewer's own is left alone
			}
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d: %q, then %q:\n got %+v\nwant %+v", seed, before, output, got, want)
			}
		}
	}
}

type picture struct {
	Title string `xml:"title"`
	Words []struct {
		X    int    `xml:"x,attr"`
		Text string `xml:",chardata"`
	} `xml:"g>text"`
}

func parseSVG(t *testing.T, s *Screen) (p picture) {
	t.Helper()
	var svg bytes.Buffer
	_ = s.Snapshot().WriteSVG(&svg) // A Buffer cannot fail.
	if err := xml.Unmarshal(svg.Bytes(), &p); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestSVGKeepsTextAsTextOnTheGrid(t *testing.T) {
	p := parseSVG(t, screenOf(spawn.Size{Cols: 40, Rows: 2}, []byte("\x1b]0;</title><script>\a<b>&amp; 中文🇨🇳🇨🇳x")))
	if got, want := fmt.Sprint(p), "{</title><script> [{0 <b>&amp;} {81 中} {99 文} {117 🇨🇳} {135 🇨🇳} {153 x}]}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBlueIsDarkerBehindTextThanAsText(t *testing.T) {
	if text, behind := (Style{FG: indexed | 4, BG: indexed | 4}).Colors(); behind >= text {
		t.Errorf("%s on %s", text, behind)
	}
}

func FuzzScreen(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, input []byte, size, chunk uint8) {
		checkSkipping(t, fuzzedSize(size), input, int(chunk)*4+1)
		s := screenOf(fuzzedSize(size), input)
		s.Resize(fuzzedSize(chunk))
		s.Write(input)
		parseSVG(t, s)
	})
}

// BenchmarkScreen catches a new screen up with a full log of 64 MiB.
func BenchmarkScreen(b *testing.B) {
	benchmarkFloods(b, func(b *testing.B, flood []byte) {
		b.Helper()
		b.SetBytes(64 * int64(len(flood)))
		for b.Loop() {
			s := NewScreen(spawn.Size{Cols: 120, Rows: 40})
			for range 64 {
				s.Write(flood)
			}
			s.Snapshot()
		}
	})
}

func TestTheReportedCursorCountsFromTheOrigin(t *testing.T) {
	for output, want := range map[string]Cursor{
		"\x1b[5;9r\x1b[7;3H":               {6, 2},
		"\x1b[5;9r\x1b[?6h\x1b[2;3H":       {1, 2},
		"\x1b[5;9r\x1b[?6h\x1b[?6l\x1b[6H": {5, 0},
	} {
		s := NewScreen(spawn.Size{Cols: 20, Rows: 10})
		if s.Write([]byte(output)); s.ReportedCursor() != want {
			t.Errorf("%q: got %v, want %v", output, s.ReportedCursor(), want)
		}
	}
}
