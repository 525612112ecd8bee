package harness

import (
	"testing"
	"time"
)

func TestOnlySoManyLostCommandsAreRememberedAndForADay(t *testing.T) {
	var h Host
	first, last := new(remoteCommand), new(remoteCommand)
	h.lost.add(first)
	for range 1023 {
		h.lost.add(new(remoteCommand))
	}
	h.lost.add(last)
	h.lost.add(last)
	if list := h.lost.list(); len(list) != 1024 || list[0].remoteCommand == first || list[1023].remoteCommand != last {
		t.Fatalf("%d are remembered, or not the last", len(list))
	}
	h.lost.entries[0].at = time.Now().Add(-25 * time.Hour)
	h.lost.entries[1].at = time.Now().Add(-23 * time.Hour)
	if live, held := h.Usage(); live != 0 || held != 1023 { // They keep the daemon from retiring.
		t.Errorf("%d live, and %d are held", live, held)
	}
}
