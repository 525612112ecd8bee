package container

import (
	"slices"
	"strings"
	"testing"
)

func TestMarksAreTakenOutHoweverTheStreamIsCut(t *testing.T) {
	const prefix = "\x1b]133;X;ptyctl=ID;"
	unended := prefix + strings.Repeat("x", 2*longestMark)
	stream := "a\x1b" + prefix + "ready 7\a\x1b]133;A\ab" + prefix + "exit 0 0\a" + unended + prefix[:5]
	want := "a\x1b\x1b]133;A\ab" + unended + prefix[:5]
	for _, size := range []int{1, 2, 3, 7, len(prefix), 100, len(stream)} {
		filter := markFilter{prefix: []byte(prefix)}
		var text []byte
		var marks []string
		for piece := range slices.Chunk([]byte(stream), size) {
			filter.feed(piece, func(p []byte) { text = append(text, p...) }, func(mark string) { marks = append(marks, mark) })
		}
		if text = append(text, filter.flush()...); string(text) != want || !slices.Equal(marks, []string{"ready 7", "exit 0 0"}) {
			t.Errorf("in pieces of %d: the marks %q, and %d bytes of text, want %d: %.60q", size, marks, len(text), len(want), text)
		}
	}
}
