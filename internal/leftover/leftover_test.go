package leftover_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ptyctl/ptyctl/internal/leftover"
)

func TestOnlyAWholeNoteOfOurOwnPathRemovesIt(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, test := range []struct {
		name, note string
		stays      bool
	}{
		{"ptyctl-whole", filepath.Join(dir, "ptyctl-whole") + "\x00", false},
		{"ptyctl-padded", filepath.Join(dir, "ptyctl-padded") + "\x00\x00\x00", false},
		{"ptyctl-torn", filepath.Join(dir, "ptyctl-torn"), true},
		{"ptyctl-relative", "ptyctl-relative\x00", true},
		{"ptyctl-cleared", "\x00\x00", true},
		{"foreign", filepath.Join(dir, "foreign") + "\x00", true},
	} {
		if err := os.Mkdir(test.name, 0o700); err != nil {
			t.Fatal(err)
		}
		leftover.RemoveNoted([]byte(test.note))
		if _, err := os.Stat(test.name); (err == nil) != test.stays {
			t.Errorf("%s: should stay: %v; stat: %v", test.name, test.stays, err)
		}
	}
}
