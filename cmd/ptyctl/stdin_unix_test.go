//go:build unix

package main

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestInputWaitsOnASocketOnlyIfThereIsSome(t *testing.T) {
	for input, want := range map[string]bool{"": false, "text": true} {
		fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
		if err != nil {
			t.Fatal(err)
		}
		stdin, parent := os.NewFile(uintptr(fds[0]), "stdin"), os.NewFile(uintptr(fds[1]), "parent")
		if hasUnreadInput(stdin) {
			t.Error("input waits before any was written")
		}
		_, _ = parent.WriteString(input)
		parent.Close()
		if got := hasUnreadInput(stdin); got != want {
			t.Errorf("after %q: got %v", input, got)
		}
		stdin.Close()
	}
}
