package attach

import (
	"strings"
	"testing"
)

func TestUnreadInputIsHeldUpToItsLimit(t *testing.T) {
	q := newQueue()
	if err := q.add(make([]byte, 64<<20)); err != nil {
		t.Fatal(err)
	}
	if err := q.add([]byte("x")); err == nil || !strings.Contains(err.Error(), "64 MiB") || q.len() != 64<<20 {
		t.Errorf("one more byte gave %v, and %d are held", err, q.len())
	}
}
