//go:build unix

package attach

import (
	"context"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/ptyctl/ptyctl/ptycore"
)

// A buggySession changes the terminal, and then panics.
type buggySession struct{ Session }

func (buggySession) Show(_ context.Context, w io.Writer, _ ptycore.MirrorOptions) error {
	_, _ = io.WriteString(w, "\x1b[?1049h\x1b]11;red\a")
	panic("oops")
}

func TestPanicPutsTheTerminalBack(t *testing.T) {
	master, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer master.Close()
	defer tty.Close()
	written := make(chan string)
	go func() {
		var all strings.Builder
		for buffer := make([]byte, 1024); !strings.Contains(all.String(), popTitle); {
			n, _ := master.Read(buffer)
			all.Write(buffer[:n])
		}
		written <- all.String()
	}()
	terminal, err := Open(tty, tty)
	if err != nil {
		t.Fatal(err)
	}

	before, _ := term.GetState(int(tty.Fd()))
	if _, err = terminal.Attach(t.Context(), nil, buggySession{}, true); err == nil || !strings.Contains(err.Error(), "oops") {
		t.Errorf("got %v", err)
	}
	if after, _ := term.GetState(int(tty.Fd())); !reflect.DeepEqual(before, after) {
		t.Error("the terminal is still raw")
	}
	if got := <-written; !strings.Contains(got, "\x1b[?1049l") || !strings.Contains(got, "\x1b]111\a") || strings.Contains(got, "\x1b]104") {
		t.Errorf("want the screen and the background reset, and not the palette; got %q", got)
	}
}
