package vt

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/spawn"
)

// highlightsOf returns what raw highlights, as "ROW,COL TEXT; ...".
func highlightsOf(t *testing.T, size spawn.Size, raw string) string {
	t.Helper()
	var all []string
	for _, h := range screenOf(size, []byte(raw)).Snapshot().Highlights() {
		all = append(all, fmt.Sprintf("%d,%d %s", h.Row, h.Col, h.Text))
	}
	if len(all) > 0 && !MayHighlight([]byte(raw)) {
		t.Errorf("MayHighlight misses %q", all)
	}
	return strings.Join(all, "; ")
}

func TestHighlightsOfPrograms(t *testing.T) {
	for name, want := range map[string]string{
		"bash_inline.30x6":         "2,1 Banana",
		"curses_chinese.30x6":      "3,0 2. 香蕉 banana",
		"curses_full_width.30x4":   "1,0 Banana",
		"curses_menu_bar.30x6":     "0,7 Edit",
		"dialog_checklist.40x14":   "5,12 [ ] b  Banana; 9,8 <  OK  >",
		"dialog_menu.40x15":        "6,14 ba  Banana; 10,18 <Cancel>",
		"fzf_height.40x12":         "3,0 > Banana",
		"ls.40x6":                  "",
		"mc_bar.70x18":             "0,44 Right",
		"mc_dropdown.70x18":        "0,2 Left; 3,2 Quick view         C-x q",
		"mc_panel.70x18":           "1,4 /srv/ann/fruit; 4,1 /apples     │   4096│Dec 29 04:05",
		"nano_mark.50x10":          "1,0 def; 7,19 [ Mark Set ]",
		"tmux_tree.50x14":          `2,0 (2) └─> 1: banana: "x"`,
		"vim_desert.40x10":         "",
		"vim_popup.40x10":          "4,0 apricot",
		"vim_syntax.40x10":         "",
		"vim_visual.40x10":         "0,0 de",
		"whiptail_checklist.40x14": "5,8 [ ] b  Banana",
		"whiptail_menu.40x14":      "5,16 b Banana; 9,10 <Ok>",
		"whiptail_yesno.40x12":     "7,24 <No>",
		"zsh_menu.40x6":            "5,0 berries/",
	} {
		t.Run(name, func(t *testing.T) {
			size, err := spawn.ParseSize(filepath.Ext(name)[1:])
			if err != nil {
				t.Fatal(err)
			}
			if got := highlightsOf(t, size, readFile(t, "testdata/highlights/"+name+".raw")); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestHighlights(t *testing.T) {
	// Braces stand for reverse video. The screen is 12 columns by 12 rows.
	expand := strings.NewReplacer("{", "\x1b[7m", "}", "\x1b[m", "\n", "\r\n")
	const lastRow, hideCursor = "\x1b[12H", "\x1b[?25l"
	for _, c := range []struct{ name, input, want string }{
		{"nothing", "", ""},
		{"padding and borders", "{   }\n\n{├──┤}", ""},
		{"foreground alone", "a\n\x1b[1;4;31mb}\nc", ""},
		{"several colours", "中{ \x1b[31ma\x1b[32m文b }", "0,3 a文b"},
		{"a hot key with its own background", "\n{Sa}\x1b[41mv}{e}", "1,0 Save"},
		{"two panes", "\n{a} or {b}", "1,0 a; 1,5 b"},
		{"a choice on the first row", "{Apple       }\nBanana\n", "0,0 Apple"},
		{"a choice on the last row", "\x1b[11H  Apple\n{> Banana    }\x1b[H", "11,0 > Banana"},
		{"the only entry", hideCursor + "{Apple       }\n", "0,0 Apple"},
		{"a choice under a heading", "{  Fruit     }\n{Apple       }\nBanana", "1,0 Apple"},
		{"a choice below a banner", strings.Repeat("{Shop        }\n", 3) + "\n{Apple       }", "4,0 Apple"},
		{"a title and a status line", "{   Title    }\ntext" + lastRow + "{status      }\x1b[2H", ""},
		{"function keys", lastRow + "{1}ab {2}cd {3}ef", ""},
		{"the first item of a menu bar", "File{ Edit   }", "0,0 File; 0,5 Edit"},
		{"the default fill in a box", "{         }\n{  }Yes{ No }\n{         }\n{         }", "1,2 Yes"},
		{"a page's colour", "\x1b[44m\x1b[2Ja\n\x1b[41mb\x1b[44m\nc", "1,0 b"},
		{"a popup of three", "\x1b[45ma\nb\n\x1b[42mc", "2,0 c"},
		{
			"too many: a rare colour, then those near the cursor",
			"\x1b[41mz}\n" + strings.Repeat("{a}\n {b}\n", 5),
			"0,0 z; 4,1 b; 5,0 a; 6,1 b; 7,0 a; 8,1 b; 9,0 a; 10,1 b",
		},
	} {
		if got := highlightsOf(t, spawn.Size{Cols: 12, Rows: 12}, expand.Replace(c.input)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestHighlightsOfTinyScreens(t *testing.T) {
	if got := (Snapshot{}).Highlights(); got != nil {
		t.Errorf("no screen: got %v", got)
	}
	if got := highlightsOf(t, spawn.Size{Cols: 9, Rows: 1}, "\x1b[7mYes\x1b[m No"); got != "0,0 Yes" {
		t.Errorf("one row: got %q", got)
	}
}

func TestMayHighlight(t *testing.T) {
	for want, inputs := range map[bool][]string{
		true:  {"a\x1b[7m", "\x1b[0;1;44m", "\x1b[103m", "\x1b[48;5;0m", "\x1b[48:2::1:2:3m", "\x1b[\x1b[07m"},
		false: {"", "[7m", "\x1b[7", "\x1b[7A", "\x1b[27;49m", "\x1b[1;31m", "\x1b[38;5;7m", "\x1b[38;2;7;44;7m", "\x1b[>4;7m"},
	} {
		for _, input := range inputs {
			if MayHighlight([]byte(input)) != want {
				t.Errorf("%q: want %v", input, want)
			}
		}
	}
}
