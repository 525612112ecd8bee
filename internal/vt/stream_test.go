package vt

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/ptyctl/ptyctl/spawn"
)

// rounds is how many streams a property test tries.
const rounds = 300

// A generator makes seeded terminal output.
type generator struct{ *rand.Rand }

func newGenerator(seed int) generator { return generator{rand.New(rand.NewPCG(uint64(seed), 1))} }

func (g generator) size() spawn.Size { return spawn.Size{Cols: 1 + g.IntN(20), Rows: 1 + g.IntN(6)} }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// plain returns text of a kind that a screen may skip. Each stretch draws on
// a few pieces only, so that some have no newline or no reset.
func (g generator) plain(pieces int) string {
	kinds := make([]string, 1+g.IntN(8))
	for i := range kinds {
		kinds[i] = g.pick("a", "hello ", "0123456789", "中", "中文，", "e\u0301", "👨\u200d👩", "\u200d", "🇨🇳", "⚠\ufe0f", "\xff", "\xe4\xb8",
			"\r\n", "\r\n", "\r\n", "\n", "\r", "\t", "\b", "\a", "\x0e", "\x0f", "\x1b[K", "\x1b[1K", "\x1b(B",
			"\x1b[2C", "\x1b[3X", "\x1b[?25l", "\x1b[?25h", "\x1b]2;中\x1b\\", "\x1b]2;\r\a", " ", "      ",
			"\x1b[m", "\x1b[0m", "\x1b[1m", "\x1b[7m", "\x1b[22m", "\x1b[31m", "\x1b[44m", "\x1b[38;2;0;0;9m", "\x1b[>4;2m")
	}
	var b strings.Builder
	for range pieces {
		b.WriteString(g.pick(kinds...))
	}
	return b.String()
}

func (g generator) control() string {
	if g.IntN(2) == 0 {
		return fmt.Sprintf("\x1b[%d;%d%s", g.IntN(7), g.IntN(12), g.pick(strings.Split("@ABCDEFGHHHIJKLMPSTXZbdgrrsu", "")...))
	}
	return "\x1b" + g.pick("7", "8", "D", "E", "H", "M", "c", "(0", ")0", "[4h", "[4l", "[?7l", "[?7h", "[?7h", "[?6h", "[?6l", "[!p",
		"[?1049h", "[?1049l", "[?47h", "[?47l", "[?25l", "[?1;2004h", "[?1002;1006h", "[H", "[2J", "[6n", "]0;title\a", "]133;A\x1b\\", "[1", "]x\x18")
}

func (g generator) stream(parts, longest int) []byte {
	var b strings.Builder
	for range parts {
		for range g.IntN(4) {
			b.WriteString(g.control())
		}
		b.WriteString(g.plain(g.IntN(1 + g.IntN(longest))))
	}
	return []byte(b.String())
}

// inChunks passes p to write in pieces of at most size bytes.
func inChunks(p []byte, size int, write func([]byte)) {
	for ; len(p) > size; p = p[size:] {
		write(p[:size])
	}
	write(p)
}
