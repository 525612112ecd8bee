package attach

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

func TestMenuFitsAnyWindowAndShowsTheSelection(t *testing.T) {
	var entries []Entry
	for i := range 12 {
		entries = append(entries, Entry{ID: fmt.Sprint(i), Owner: "a-long-owner", Name: "构建服务器", State: "secret", Detail: "请输入密码 for e\u0301:"})
	}
	for cols := 1; cols < 70; cols++ {
		for _, rows := range []int{1, 2, 3, 5, 20} {
			size, m := spawn.Size{Cols: cols, Rows: rows}, menu{}
			m.update(entries)
			for range 20 {
				m.press("j")
			}
			lines, selected := m.lines(size), 0
			for _, line := range lines {
				text, isSelected := strings.CutPrefix(line, "\x1b[7m")
				if isSelected {
					selected++
				}
				if vt.Width(text) > cols {
					t.Fatalf("%q is too wide for %v", text, size)
				}
			}
			if len(lines) != rows || selected != 1 || m.selected != "11" {
				t.Fatalf("at %v, with %s selected: %q", size, m.selected, lines)
			}
		}
	}
}

func TestMenuCutsTheOwnerAndNameForTheQuestion(t *testing.T) {
	var m menu
	m.update([]Entry{{ID: "a", Owner: "a-long-owner", Name: "构建服务器集群", State: "secret", Detail: "请输入密码:"}})
	if got, want := m.lines(spawn.Size{Cols: 40, Rows: 1})[0], "\x1b[7m>1 a-long-~ 构建服务~  secret 请输入密~ "; got != want {
		t.Errorf("got %q; want %q", got, want)
	}
}
