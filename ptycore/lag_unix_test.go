//go:build unix

package ptycore

import (
	"context"
	"io"
	"regexp"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/pty"
	"github.com/ptyctl/ptyctl/spawn"
)

// A laggingTerminal is a Unix PTY that orders its output as the console of
// Windows 10 does: within each frame, the marks come before the text.
type laggingTerminal struct {
	Terminal
	pty.Opaque
	nonce  string
	frames *io.PipeReader
}

func newLaggingTerminal(term Terminal, nonce string) *laggingTerminal {
	frames, w := io.Pipe()
	go func() {
		defer w.Close()
		marks, frame := regexp.MustCompile("\x1b]133;[^\a]*\a"), make([]byte, 64<<10)
		for {
			time.Sleep(16 * time.Millisecond)
			n, err := term.Read(frame)
			if err != nil {
				return
			}
			var out []byte
			for _, mark := range marks.FindAll(frame[:n], -1) {
				out = append(out, mark...)
			}
			_, _ = w.Write(append(out, marks.ReplaceAll(frame[:n], nil)...))
		}
	}()
	return &laggingTerminal{Terminal: term, nonce: nonce, frames: frames}
}

func (l *laggingTerminal) Read(p []byte) (int, error)  { return l.frames.Read(p) }
func (l *laggingTerminal) Nonce() string               { return l.nonce }
func (*laggingTerminal) Sight() (turn.TTYState, int64) { return turn.TTYState{}, 0 }
func (*laggingTerminal) Quirks() turn.Quirks           { return turn.Quirks{MarksArriveEarly: true} }

func TestMarksThatOvertakeTheTextLoseNoneOfIt(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "dash", "pwsh"} {
		t.Run(shell, func(t *testing.T) {
			opts := cleanShell(t, shell)
			installed, spec, err := hook.Install(opts.Hook, opts.Spec)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(installed.Remove)
			spec.Env = append(spec.Env, "TERM=xterm-256color")
			opts.Start = func(_ context.Context, size spawn.Size) (Terminal, error) {
				term, err := pty.Start(spec, size)
				if err != nil {
					return nil, err
				}
				return newLaggingTerminal(term, installed.Nonce()), nil
			}
			d := drive(t, opts)
			d.is(d.wait(WaitOptions{}), Prompt)
			for range 3 {
				d.run("echo hello", "hello\n", 0)
				d.run("sh -c 'echo a; echo b; exit 3'", "a\nb\n", 3)
				d.run("cd .", "", 0)
			}
		})
	}
}
