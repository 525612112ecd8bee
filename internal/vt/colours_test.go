package vt

import (
	"regexp"
	"strings"
	"testing"
)

func TestOnlyColoursAndErasuresArePassedOver(t *testing.T) {
	passable := regexp.MustCompile("^([^\x1b]|\x1b\\[[0-9:;]*[mK])*$")
	for seed := range rounds {
		for rest := newGenerator(seed).stream(4, 200); ; {
			i := nextSequence(rest)
			if i < 0 {
				i = len(rest)
			}
			if !passable.Match(rest[:i]) || i < len(rest) && rest[i] != esc {
				t.Fatalf("seed %d: it passed over %q", seed, rest[:i])
			}
			if i == len(rest) {
				break
			}
			rest = rest[i+1:]
		}
	}
	log := strings.Repeat("\x1b[2m12:00\x1b[0m \x1b[1;32m好\x1b[m\x1b[K\r\n", 100)
	if i := nextSequence([]byte(log)); i != -1 {
		t.Errorf("it stopped at %d in a coloured log", i)
	}
}
