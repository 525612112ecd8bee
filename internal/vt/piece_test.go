package vt

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/spawn"
)

func TestPiecesKeepASCIITogetherAndPlaceOtherCharactersAlone(t *testing.T) {
	for text, want := range map[string]string{
		"ls -l":      "0+5:ls -l",
		"a中文 b":      "0+1:a|1+2:中|3+2:文|5+2: b",
		"──e\u0301x": "0+1:─|1+1:─|2+1:e\u0301|3+1:x",
		"🇨🇳🇯🇵":       "0+2:🇨🇳|2+2:🇯🇵",
	} {
		screen := NewScreen(spawn.Size{Cols: 20, Rows: 1})
		screen.Write([]byte(text))
		var got []string
		for _, run := range screen.Snapshot().Lines[0] {
			for _, piece := range run.Pieces() {
				got = append(got, fmt.Sprintf("%d+%d:%s", piece.Col, piece.Width, piece.Text))
			}
		}
		if got := strings.Join(got, "|"); got != want {
			t.Errorf("%q is placed as %q, want %q", text, got, want)
		}
	}
}
