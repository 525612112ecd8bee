package ptycore

import (
	"context"
	"errors"
	"io"
	"testing"

	"github.com/ptyctl/ptyctl/internal/charset"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/pty"
)

// A countedTerminal has some output, all of which must be read, and room for some input.
type countedTerminal struct {
	Terminal
	pty.Opaque
	unread string
	output int64
	room   int
}

func (c *countedTerminal) Read(p []byte) (int, error) {
	if c.unread == "" {
		return 0, io.EOF
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *countedTerminal) Probe() (turn.TTYState, int64) { return turn.TTYState{}, c.output }

func (c *countedTerminal) WriteContext(context.Context, []byte) (int, error) {
	return c.room, context.DeadlineExceeded
}

func inGBK(t *testing.T, term *countedTerminal) *encodedTerminal {
	t.Helper()
	cs, err := charset.Lookup("gbk")
	if err != nil {
		t.Fatal(err)
	}
	return newEncodedTerminal(term, term, cs)
}

func TestAnEncodedProbeIsCurrentOnlyOnceAllIsLogged(t *testing.T) {
	const text = "你好你好"
	for size := 1; size <= len(text); size++ {
		term := inGBK(t, &countedTerminal{unread: "\xc4\xe3\xba\xc3\xc4\xe3\xba\xc3", output: 8})
		for logged := 0; ; {
			if _, output := term.Probe(); (output <= int64(logged)) != (logged == len(text)) {
				t.Fatalf("reading %d at a time, with %d logged the probe wants %d", size, logged, output)
			}
			n, err := term.Read(make([]byte, size))
			if logged += n; err != nil {
				break
			}
		}
	}
}

func TestAShortEncodedWriteCountsWholeCharacters(t *testing.T) {
	for room, want := range []string{"", "a", "a", "a你", "a你", "a你好"} {
		n, err := inGBK(t, &countedTerminal{room: room}).WriteContext(t.Context(), []byte("a你好b"))
		if n != len(want) || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("with room for %d, got %d, %v; want %d", room, n, err, len(want))
		}
	}
}
