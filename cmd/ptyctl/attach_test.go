package main

import (
	"strings"
	"testing"
	"time"
)

// awaitText looks until it sees text, for what gives no event to wait for.
func awaitText(t testing.TB, text string, look func() string) {
	t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for got := look(); !strings.Contains(got, text); got = look() {
		if time.Now().After(deadline) {
			t.Fatalf("no %q in:\n%s", text, got)
		}
		time.Sleep(10 * time.Millisecond)
	}
}
