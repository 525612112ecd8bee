package conhost

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

// A recorder is a console whose clock is the test.
type recorder struct {
	*console
	writes, replies []string
}

func record(size spawn.Size, generation Generation) *recorder {
	r := &recorder{}
	r.console = newConsole(size, generation,
		func(p []byte) { r.writes = append(r.writes, string(p)) },
		func(reply string) { r.replies = append(r.replies, reply) })
	return r
}

// play returns the console's writes, joined by "|", for the program's writes with a frame after each.
func (r *recorder) play(writes ...string) string {
	r.writes = nil
	r.tick()
	for _, text := range writes {
		r.write([]byte(text))
		r.tick()
	}
	return strings.Join(r.writes, "|")
}

// each has a value for every generation.
type each [3]string

func same(text string) each { return each{text, text, text} }

func TestFirstFrame(t *testing.T) {
	want := each{
		"\x1b[25l\x1b[2J\x1b[m\x1b[H\x1b[?25h",
		"\x1b[2J\x1b[m\x1b[H\x1b[?25h",
		"\x1b[?9001h\x1b[?1004h|\x1b[?25l\x1b[2J\x1b[m\x1b[H\x1b[?25h",
	}
	for _, g := range Generations {
		if got := strings.Join(record(spawn.Size{Cols: 20, Rows: 4}, g).writes, "|"); got != want[g] {
			t.Errorf("%v: got %q, want %q", g, got, want[g])
		}
	}
}

func TestFrames(t *testing.T) {
	const (
		mark = "\x1b]133;A\a"
		full = "0123456789abcdefghij"
	)
	long := "\x1b]42;" + strings.Repeat("e", 253) + "\a"
	for _, c := range []struct {
		name, before, text string
		want               each
	}{
		{"a bounding rectangle or runs", "", "abc\r\nd", each{"\x1b[25labc\r\nd  \x1b[2;2H\x1b[?25h", "abc\r\nd", "abc\r\nd"}},
		{"blank rows", "", "a\r\n\r\nb", each{"a\r\n \r\nb", "\x1b[?25la\x1b[3;1Hb\x1b[?25h", "\x1b[?25la\x1b[3;1Hb\x1b[?25h"}},
		{"a tab", "", "a\tb", each{"a       b", "a\x1b[7Cb", "a\x1b[7Cb"}},
		{"a wrapped row", "", full + "k", each{full + "\r\nk\x1b[19X", full + "k", full + "k"}},
		{"a wrap on the last row", "\n\n\n", full + "k", each{
			full + "\b|\r\nk", full + "|\r\n\x1b[3;20Hjk", full + "|\r\n\x1b[3;20Hjk",
		}},
		{"a wide character at the margin", "", full[1:] + "中", each{
			full[1:] + "\r\n中\x1b[17X", full[1:] + "\r\n中", full[1:] + " 中",
		}},
		{"a frame before each scroll", "\n\n\n", "a\r\nb\r\n", each{"a\r|\nb\r|\n", "a\r|\nb\r|\n", "a\r\nb\r|\n"}},
		{"erasing a row", "\nabc", "\rx\x1b[K", each{"\rx\x1b[19X", "\rx\x1b[K", "\rx\x1b[K"}},
		{"colours", "", "\x1b[1;31ma\x1b[0mb", same("\x1b[31m\x1b[1ma\x1b[mb")},
		{"a mark after text", "", "a" + mark + "b", each{mark + "ab", mark + "|ab", "a" + mark + "|b"}},
		{"a mode after text", "", "a\x1b[?2004h", each{"\x1b[?2004ha", "\x1b[?2004h|a", "\x1b[?2004h|a"}},
		{"a mark alone", "", mark, each{"", mark, mark}},
		{"a long OSC", "", long + "a", each{"ee\aa", long + "|a", long + "|a"}},
		{"a title", "", "\x1b]2;t\x1b\\a", same("a\x1b]0;t\a")},
		{"the alternate screen", "$", "\x1b[?1049h\x1b[Hv", each{
			"\x1b[25l\x1b[2J\x1b[Hv\r\n\r\n\r\n\x1b[1;2H\x1b[?25h",
			"\x1b[?25l\x1b[Hv\x1b[K\r\n\x1b[K\r\n\x1b[K\r\n\x1b[K\x1b[1;2H\x1b[?25h",
			"\x1b[?1049h|\x1b[?25l\x1b[Hv\x1b[K\r\n\x1b[K\r\n\x1b[K\r\n\x1b[K\x1b[1;2H\x1b[?25h",
		}},
		{"clear", "$", "\x1b[H\x1b[2J\x1b[3J", each{
			"\x1b[25l\x1b[H\x1b[?25h|\x1b[25l\x1b[2J\r\n\r\n\r\n\x1b[H\x1b[?25h",
			"\x1b[?25l\x1b[H\x1b[?25h|\x1b[2J|\x1b[3J|\x1b[?25l\x1b[K\r\n\x1b[K\r\n\x1b[K\r\n\x1b[K\x1b[H\x1b[?25h",
			"\x1b[?25l\x1b[H\x1b[?25h\x1b[2J\x1b[3J|\x1b[?25l\x1b[K\r\n\x1b[K\r\n\x1b[K\r\n\x1b[K\x1b[H\x1b[?25h",
		}},
		{"queries", "", "\x1b[6n\x1b[c", same("")},
	} {
		for _, g := range Generations {
			r := record(spawn.Size{Cols: 20, Rows: 4}, g)
			r.play(c.before)
			if got := r.play(c.text); got != c.want[g] {
				t.Errorf("%s, %v:\n got %q\nwant %q", c.name, g, got, c.want[g])
			}
		}
	}
}

func TestResizeReflowsAndRepaints(t *testing.T) {
	want := each{
		"\x1b[25l\x1b[8;3;20t\x1b[H0123456789a\x1b[9X\r\n$\x1b[19X\r\n\x1b[20X\x1b[2;3H\x1b[?25h",
		"\x1b[?25l\x1b[8;3;20t\x1b[H0123456789a\x1b[K\r\n$\x1b[K\r\n\x1b[K\x1b[2;3H\x1b[?25h",
	}
	want[Windows11v24H2] = want[Windows11]
	for _, g := range Generations {
		r := record(spawn.Size{Cols: 10, Rows: 4}, g)
		r.play("0123456789a\r\n$ ")
		r.resize(spawn.Size{Cols: 20, Rows: 3})
		if got := r.play(); got != want[g] {
			t.Errorf("%v:\n got %q\nwant %q", g, got, want[g])
		}
	}
}

func TestQueriesAreAnswered(t *testing.T) {
	r := record(spawn.Size{Cols: 20, Rows: 4}, Windows11)
	r.play("\r\nab\x1b[6", "n\x1b[c")
	if want := []string{"\x1b[2;3R", "\x1b[?1;0c"}; !slices.Equal(r.replies, want) {
		t.Errorf("got %q, want %q", r.replies, want)
	}
}

// Terminals differ on wide characters that are overwritten, so those are only appended.
// No write ends in the last column, and the seeds are fixed, because the real renderer has faults there.
func TestFramesShowWhatTheProgramDrew(t *testing.T) {
	size := spawn.Size{Cols: 20, Rows: 5}
	text := rapid.StringMatching(`[a-zé]{1,25}|\r\n\t?|\x1b\[(1|31|)m|\x1b\]133;A\a`)
	for name, piece := range map[string]*rapid.Generator[string]{
		"appending": rapid.OneOf(text, rapid.Just("中文")),
		"editing": rapid.OneOf(text,
			rapid.StringMatching(`\r( |\x1b\[[1-3][ABCLMPSTX@]|\x1b\[[0-2][JK]|\x1bM)?`),
			rapid.StringMatching(`\x1b\[[1-5];1?[1-9]H(\x08|\x1b\[[0-2][JKPX@])?`)),
	} {
		for _, g := range Generations {
			for seed := range 500 {
				r, direct, framed := record(size, g), vt.NewScreen(size), vt.NewScreen(size)
				writes := rapid.SliceOf(rapid.SliceOf(piece)).Example(seed)
				for _, pieces := range writes {
					p := strings.Join(pieces, "")
					if direct.Write([]byte(p)); direct.Cursor().Col == size.Cols-1 {
						direct.Write([]byte("\r\n"))
						p += "\r\n"
					}
					r.write([]byte(p))
					r.tick()
				}
				framed.Write([]byte(strings.Join(r.writes, "")))
				if got, want := framed.Snapshot().Text(), direct.Snapshot().Text(); got != want {
					t.Fatalf("%s, %v: %q became %q, which shows %q, want %q", name, g, writes, r.writes, got, want)
				}
			}
		}
	}
}

// A frame that ends in the last column misleads the renderer about the terminal's cursor.
func TestFaultsAtTheMarginAreKept(t *testing.T) {
	const full = "0123456789abcdefghij"
	want := each{full + "\b|\r\n|k", full + "|k", full + "|k"} // the line break is lost
	for _, g := range Generations {
		if got := record(spawn.Size{Cols: 20, Rows: 4}, g).play(full, "\r\n", "k"); got != want[g] {
			t.Errorf("%v: got %q, want %q", g, got, want[g])
		}
	}
}

func TestNoOutputOrSizeCrashesIt(t *testing.T) {
	piece := rapid.OneOf(
		rapid.String(),
		rapid.StringMatching(`中*\x1b(\[\??[0-9;]{0,3}[ -~]?|[ -~])?`),
		rapid.SampledFrom([]string{"中", "\n", "\b", "\x1b[4h", "\x1b[?7l", "\x1b[?1049h", "\x1b[?1049l", "\x1b[2;3r"}),
	)
	size := rapid.Custom(func(t *rapid.T) spawn.Size {
		return spawn.Size{Cols: rapid.IntRange(1, 9).Draw(t, "cols"), Rows: rapid.IntRange(1, 5).Draw(t, "rows")}
	})
	rapid.Check(t, func(t *rapid.T) {
		r := record(size.Draw(t, "size"), rapid.SampledFrom(Generations).Draw(t, "generation"))
		t.Repeat(map[string]func(*rapid.T){
			"write":  func(t *rapid.T) { r.play(rapid.SliceOf(piece).Draw(t, "writes")...) },
			"resize": func(t *rapid.T) { r.resize(size.Draw(t, "size")) },
			"": func(t *rapid.T) {
				if len(r.rows) != r.size.Rows || !r.cursor.In(r.renderer.invalid.whole()) {
					t.Fatalf("%d rows and the cursor at %v, in %v", len(r.rows), r.cursor, r.size)
				}
			},
		})
	})
}
