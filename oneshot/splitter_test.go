package oneshot

import (
	"strings"
	"testing"
)

func TestDelimiterIsFoundWhereverTheStreamIsCut(t *testing.T) {
	t.Parallel()
	const stream = "a@AB@@ABC @ABCD 42\nlater"
	for cut := range len(stream) {
		var first, second strings.Builder
		s := newSplitter(delimiter{"@AB", "CD"})
		s.attach(&first)
		_, _ = s.Write([]byte(stream[:cut]))
		_, _ = s.Write([]byte(stream[cut:]))
		s.attach(&second)
		if status := <-s.statuses; status != 42 || first.String() != "a@AB@@ABC " || second.String() != "later" {
			t.Errorf("cut at %d: %q, status %d, then %q", cut, first.String(), status, second.String())
		}
	}
}

func TestOutputBetweenCommandsIsBounded(t *testing.T) {
	t.Parallel()
	whole := strings.Repeat("x", 128<<10)
	for written, want := range map[string]string{whole: whole, whole + "x": "[earlier background output was dropped]\n" + whole[:64<<10]} {
		var got strings.Builder
		s := newSplitter(delimiter{"@AB", "CD"})
		_, _ = s.Write([]byte(written))
		if s.attach(&got); got.String() != want {
			t.Errorf("of %d bytes, got %d: %.50q", len(written), got.Len(), got.String())
		}
	}
}
