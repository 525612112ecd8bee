package vt

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ptyctl/ptyctl/spawn"
)

var narrow = spawn.Size{Cols: 10, Rows: 5}

func textOf(size spawn.Size, input []byte, chunk int) string {
	var text []byte
	v := NewTextView(size)
	inChunks(input, chunk, func(p []byte) {
		v.Write(p)
		text = append(text, v.Settled()...)
	})
	return string(append(text, v.Take()...))
}

func TestTextView(t *testing.T) {
	for _, c := range []struct{ name, input, want string }{
		{"no newline is added", "abc", "abc"},
		{"blanks are kept", "a\tb  \r\n\r\n\t\r\n1234567890\t\tx\r\n", "a\tb  \n\n\t\n1234567890\t\tx\n"},
		{"a bare LF starts a line", "a\nb\n", "a\nb\n"},
		{"a doubled CR is one newline", "a\r\r\n0123456789 \r\r\nb", "a\n0123456789 \nb"},
		{"long lines do not wrap", "012345678中文字0123456789\r\n0123456789\r\nx", "012345678中文字0123456789\n0123456789\nx"},
		{"colours and controls go", "\x1b[1;31ma\x1b(B\x1b[m\a\x00\x7f\u0085\x1b]8;;http://x\x1b\\b", "ab"},
		{"bad UTF-8 is replaced", "a\xffb\xe4\xb8c", "a\ufffdb\ufffd\ufffdc"},
		{"progress is its last frame", "10%\r50%\r100%\n", "100%\n"},
		{"a short frame leaves the rest", "abcdef\rXY", "XYcdef"},
		{"erase in line", "abcdef\rXY\x1b[K\r\nabcdef\b\b\x1b[1K\r\nabc\x1b[2Kd", "XY\n     f\n   d"},
		{"erase at the margin loses nothing", "0123456789\x1b[m\x1b[Kabc", "0123456789abc"},
		{"overstrike", "N\bNA\bA _\bx中\b\b中 _\by_\bz_\bw", "NA x中 yzw"},
		{"insert and delete", "abcd\r\x1b[2@XY\x1b[P\x1b[4hZ\x1b[4l\x1b[X", "XYZ cd"},
		{"movement counts cells", "中e\u0301文x\x1b[3Db", "中e\u0301b x"},
		{"half a wide character", "中文\r\x1b[Cab", " ab"},
		{"a tab over text only moves", "abcdefghij\r\tX", "abcdefghXj"},
		{"text over a tab", "a\tb\r\x1b[3CX", "a  X\tb"},
		{"repeat", "-\x1b[4b", "-----"},
		{"bars fold", "a 1\r\nb 1\r\n\x1b[2Aa 2\r\nb 2\r\n\x1b[2A\x1b[2Ka 3\r\x1b[2Bdone", "a 3\nb 2\ndone"},
		{"a frame shrinks", "a\r\nb\r\nc\x1b[2K\x1b[A\x1b[2K\x1b[A\x1b[2K\x1b[Gok\r\n", "ok\n"},
		{"a wrapped frame is erased by rows", "keep\r\n0123456789abc\r\x1b[K\x1b[A\r\x1b[Kok\r\nnext", "keep\nok\nnext"},
		{"a wide bar", "0123456789 10%\r0123456789 50%\r0123456789 99%\r\nx", "0123456789 99%\nx"},
		{"a wide bar, one over", "[.........]\r[#########]\r\n", "[#########]\n"},
		{"a wide bar is erased", "0123456789 10%\r\x1b[Kdone\r\n0123456789 10%\rok\x1b[K\r\n0123456789 10%\x1b[2K\x1b[Gx", "done\nok\nx"},
		{"a wide bar taller than the screen", strings.Repeat("a", 95) + "\r" + strings.Repeat("b", 95), strings.Repeat("b", 95)},
		{"readline at the margin", "$ 23456789 \rabc\r\n", "$ 23456789abc\n"},
		{"readline repeats a character", "$ 23456789a\rabc\r\n", "$ 23456789abc\n"},
		{"readline ends at the margin", "$ 23456789 \r\x1b[A\x1b[9C\x1b[K9\r\nout", "$ 23456789\nout"},
		{"zsh at the margin", "$ 23456789 \r\x1b[Ka\rabc\r\r\n", "$ 23456789abc\n"},
		{"zsh ends at the margin", "\x1b[?2004h$ 23456789 \x1b[K\r\r\nout", "$ 23456789\nout"},
		{"readline pads for a wide character", "$ a中文字 \x1b[K符", "$ a中文字符"},
		{"zsh pads for a wide character", "\x1b[?2004h$ a中文字\x1b[7m \x1b[27m符", "$ a中文字符"},
		{"fish breaks for a wide character", "\x1b[?2004h$ a中文字\r\n符", "$ a中文字符"},
		{"a real space before a wide character", "012345678 \x1b[01;31m\x1b[K中", "012345678 中"},
		{"zsh after a partial line", "abc\x1b[7m%\x1b[0m         \r \r\r\x1b[J$ ", "abc\n$ "},
		{"zsh after a partial line, no mark", "a: \x1b[0m          \r\r\x1b[J$ ", "a: \n$ "},
		{"fish after a full row", "0123456789⏎         \r⏎ \r\x1b[K$ ", "0123456789\n$ "},
		{"rubbing out", "abc\b \b\b \b\r\n50%\r   \rx\r\n0123456789 50%\r              \rok", "a\nx\nok"},
		{"ConPTY clears row by row", "\x1b[2Ja\r\nb\x1b[H\x1b[K\r\n\x1b[K\r\n\x1b[K\x1b[Hc", "a\nb\nc"},
		{"clear keeps text", "a\r\nb\x1b[H\x1b[2J\x1b[3Jc\r\n\x1b[H\x1b[Jd\r\n\x1b[2J\x1b[He\x1bcf", "a\nb\nc\nd\ne\nf"},
		{"clear after a screenful", "1\r\n2\r\n3\r\n4\r\n5\r\n6\r\n\x1b[H\x1b[2Jx", "1\n2\n3\n4\n5\n6\nx"},
		{"repainting from home", "$ top\r\n\x1b[Ht 1\x1b[K\r\nx 1\r\ny\x1b[Ht 2\x1b[K\r\nx 2\r\n\x1b[J", "$ top\nt 2\nx 2\n"},
		{"the alternate screen is dropped", "a\r\n\x1b[?1049h\x1b[H\x1b[2Jvim\r\n\x1b[?1049lb", "a\nb"},
		{"a status line is dropped", "\r\n\x1b7\x1b[0;4r\x1b8\x1b[1Aa\r\n\x1b7\x1b[5;0f[ 10%]\x1b8b\r\n", "a\nb\n"},
		{"save and restore", "a \x1b710%\x1b850%", "a 50%"},
		{"ConPTY from the start", "\x1b[2J\x1b[m\x1b[Hv1\x1b[3;1HC:>\x1b[5X\x1b[1Cx\r\n", "v1\n\nC:> x\n"},
		{"ConPTY mid-stream", "C:>d\x1b[3;4Hdir\r\na\x1b[5;1Hb", "C:>dir\na\nb"},
		{"ConPTY at the margin", "1\r\n2\r\n3\r\n4\r\n0123456789\r\n\x1b[4;10H9abc\r\n", "1\n2\n3\n4\n0123456789abc\n"},
		{"scrolling far", strings.Repeat("\x1b[99S", 99) + "a", strings.Repeat("\n", 495) + "a"},
		{"huge parameters", "a\x1b[999999999Cb\x1b[999999999A\x1b[999999999Bc", "a        b\n\n\n\n         c"},
	} {
		for _, chunk := range []int{1, 1000} {
			if got := textOf(narrow, []byte(c.input), chunk); got != c.want {
				t.Errorf("%s, in chunks of %d:\n got %q\nwant %q", c.name, chunk, got, c.want)
			}
		}
	}
}

func TestTakeReturnsOnlyWhatIsNew(t *testing.T) {
	for name, steps := range map[string][]string{ // what is written, what is taken, and so on
		"appended":        {"Pass", "Pass", "word: ", "word: ", "", "", "\r", "", "\nok", "\nok"},
		"half an arrow":   {"\xe2\x86", "", "\x92", "→"},
		"redrawn":         {"a 10%", "a 10%", "\ra 50%", "a 50%", "\r\x1b[Ka 50%", "", "\r\n", "\n"},
		"rubbed out":      {"50%\r   \r", "", "ok", "ok"},
		"blank":           {" ", " ", " \r", " ", "\n", "\n"},
		"one of two bars": {"a 1\r\nb 1\r\n", "a 1\nb 1\n", "\x1b[2Aa 2\r\nb 1\r\n", "a 2\n"},
		"above a prompt":  {"a 1\r\n> ", "a 1\n> ", "\r\x1b[Aa 2\r\n> x", "a 2\n> x"},
		"scrolled away":   {"a\r\nb", "a\nb", "c" + strings.Repeat("\r\n", 600), "c" + strings.Repeat("\n", 600)},
		"a very long line": {
			strings.Repeat("x", 30005), strings.Repeat("x", 30005), "yz", "yz", strings.Repeat("w", 50000), strings.Repeat("w", 50000),
		},
	} {
		v := NewTextView(narrow)
		for i := 0; i < len(steps); i += 2 {
			v.Write([]byte(steps[i]))
			if got := string(v.Take()); got != steps[i+1] {
				t.Errorf("%s, step %d: got %.80q, want %.80q", name, i/2, got, steps[i+1])
			}
		}
	}
}

func TestAppendedTextComesExactlyOnce(t *testing.T) {
	for seed := range 50 {
		g := newGenerator(seed)
		var want, got strings.Builder
		for range g.IntN(3000) {
			want.WriteString(g.pick("a", "word ", "\t", "中文", "e\u0301", "\n", strings.Repeat("x", seed)))
		}
		text := strings.ReplaceAll(want.String(), "\n", g.pick("\n", "\n", ""))
		v := NewTextView(g.size())
		inChunks([]byte(strings.ReplaceAll(text, "\n", "\r\n")), 300+g.IntN(3000), func(p []byte) {
			v.Write(p)
			if got.Write(v.Settled()); g.IntN(3) == 0 {
				got.Write(v.Take())
			}
		})
		if got.Write(v.Take()); got.String() != text {
			t.Fatalf("seed %d: got %d bytes, want %d", seed, got.Len(), len(text))
		}
	}
}

func TestFloodsOfLinesAreExact(t *testing.T) {
	for seed := range rounds {
		g := newGenerator(seed)
		input := g.stream(3, 10)
		for range g.IntN(40) {
			input = append(input, g.pick("\r\n", "a \r\n", "0123456789012345678901\r\n")...)
		}
		checkTextView(t, g.size(), append(input, g.stream(3, 10)...), 1)
	}
}

func TestLineIsWholeEvenIfTaken(t *testing.T) {
	v := NewTextView(narrow)
	v.Write([]byte("a\r\nPassword for root"))
	v.Take()
	v.Write([]byte(": "))
	if got := v.Line(); got != "Password for root: " {
		t.Errorf("got %q", got)
	}
}

func TestLineReachesTheCursor(t *testing.T) {
	v := NewTextView(narrow)
	if v.Write([]byte("$\x1b[K\x1b[1C")); v.Line() != "$ " {
		t.Errorf("got %q", v.Line())
	}
}

// The recordings are of real programs at 40x12, given lines wider than that.
func TestTextOfRecordings(t *testing.T) {
	paths, _ := filepath.Glob("testdata/text/*.raw")
	if len(paths) == 0 {
		t.Fatal("no recordings")
	}
	for _, path := range paths {
		for _, chunk := range []int{1, 1 << 20} {
			v := NewTextView(spawn.Size{Cols: 40, Rows: 12})
			v.HardWraps = strings.HasPrefix(filepath.Base(path), "wine")
			inChunks([]byte(readFile(t, path)), chunk, v.Write)
			if got, want := string(v.Take()), readFile(t, strings.TrimSuffix(path, "raw")+"txt"); got != want {
				t.Errorf("%s:\n%s\nwant:\n%s", path, got, want)
			}
		}
	}
}

func TestEndlessLineSettles(t *testing.T) {
	for _, piece := range []string{"x", "中", "\t", "\u0301", "x\r\n"} {
		v := NewTextView(narrow)
		for range 100 {
			v.Write(bytes.Repeat([]byte(piece), 4000))
			v.Settled()
		}
		if held := len(v.Take()); held > 64<<10 {
			t.Errorf("%q: %d bytes were held", piece, held)
		}
	}
}

func checkTextView(t *testing.T, size spawn.Size, input []byte, chunk int) {
	t.Helper()
	text := textOf(size, input, len(input)+1)
	if got := textOf(size, input, chunk); got != text {
		t.Fatalf("%v %q\nin chunks: %q\nwhole: %q", size, input, got, text)
	}
	v := NewTextView(size)
	inChunks(input, chunk, func(p []byte) {
		v.Write(p)
		checkClean(t, v.Line())
		checkClean(t, string(v.Take()))
		if again := v.Take(); len(again) > 0 {
			t.Fatalf("%q was taken twice", again)
		}
	})
	checkClean(t, text)
}

func checkClean(t *testing.T, text string) {
	t.Helper()
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return isControl(r) && r != '\n' && r != '\t' }) {
		t.Fatalf("not clean text: %q", text)
	}
}

func TestTextIsCleanInAnyChunks(t *testing.T) {
	for seed := range rounds {
		g := newGenerator(seed)
		checkTextView(t, g.size(), g.stream(20, 16), 1+g.IntN(30))
	}
}

func fuzzedSize(b uint8) spawn.Size { return spawn.Size{Cols: 1 + int(b)%32, Rows: 1 + int(b)/32} }

func FuzzTextView(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, input []byte, size, chunk uint8) {
		checkTextView(t, fuzzedSize(size), input, int(chunk)+1)
	})
}

func BenchmarkTextView(b *testing.B) {
	benchmarkFloods(b, func(b *testing.B, flood []byte) {
		b.Helper()
		v := NewTextView(spawn.Size{Cols: 120, Rows: 40})
		for b.Loop() {
			inChunks(flood, 32<<10, func(p []byte) {
				v.Write(p)
				v.Settled()
			})
		}
	})
}
