package spawn_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/spawn"
)

func ExampleParseSize() {
	size, _ := spawn.ParseSize("120x40")
	fmt.Println(size.Cols, size.Rows)
	// Output: 120 40
}

func TestBadSizeNamesItself(t *testing.T) {
	for _, text := range []string{"0x0", "99999x99999", "1001x1", "-1x5", "80", "80x", "x24", "80x24x1", "wide"} {
		if _, err := spawn.ParseSize(text); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("ParseSize(%q) = %v, want an error that quotes it", text, err)
		}
	}
}
