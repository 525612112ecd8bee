package testenv

import "testing"

// Large skips a costly test or subtest under -short, as in `make test`.
//
// Call it in the Test function itself: `make test-large` searches the source for those that do.
func Large(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("make test-large runs this")
	}
}

// Size returns short under -short, and otherwise full. As with Large, call it in the Test
// function itself, which `make test-large` then runs at its full size.
func Size(short, full int) int {
	if testing.Short() {
		return short
	}
	return full
}
