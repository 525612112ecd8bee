package ptycore

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore/internal/pty"
	"github.com/ptyctl/ptyctl/ptycore/internal/unpaint"
	"github.com/ptyctl/ptyctl/spawn"
)

// A consoleStream is a line of testdata/conpty.jsonl, which the README beside it describes.
type consoleStream struct {
	Name, Console, Shell, Size string
	Start                      []any
	Steps                      []struct {
		Send, Resize, Contains string
		Frames                 []any
		State                  Kind
		Output                 *string
	}
}

// A framePlayer is a terminal that plays the next frames at each Enter or resize.
type framePlayer struct {
	*io.PipeReader
	marks  *strings.Replacer
	cues   chan struct{}
	played chan struct{}
}

func playFrames(stream consoleStream) *framePlayer {
	output, w := io.Pipe()
	p := &framePlayer{PipeReader: output, cues: make(chan struct{}, 10), played: make(chan struct{}, 10)}
	mark := func(text string) string { return "\x1b]133;" + text + "\a" }
	done, ready := "D;0;ptyctl=N;cwd=/c", "B;ptyctl=N;shell=bash;exec;paste"
	if stream.Shell == "cmd" {
		done, ready = `D;ptyctl=N;cwd=C:\`, "B;ptyctl=N"
	}
	p.marks = strings.NewReplacer("{A}", mark("A;ptyctl=N"), "{B}", mark(ready), "{C}", mark("C;ptyctl=N"), "{D}", mark(done))
	play := func(frames []any) {
		for _, frame := range frames {
			if ms, isPause := frame.(float64); isPause {
				time.Sleep(time.Duration(ms) * time.Millisecond)
			} else {
				_, _ = io.WriteString(w, p.marks.Replace(frame.(string)))
			}
		}
	}
	go func() {
		play(stream.Start)
		for _, step := range stream.Steps {
			if _, open := <-p.cues; open {
				play(step.Frames)
				p.played <- struct{}{}
			}
		}
	}()
	return p
}

func (p *framePlayer) WriteContext(_ context.Context, input []byte) (int, error) {
	if bytes.ContainsRune(input, '\r') {
		p.cues <- struct{}{}
	}
	return len(input), nil
}

func (p *framePlayer) Resize(spawn.Size) error     { p.cues <- struct{}{}; return nil }
func (*framePlayer) Signal(string) error           { return nil }
func (*framePlayer) Wait() spawn.Exit              { return spawn.Exit{} }
func (p *framePlayer) Hangup(time.Duration) error  { close(p.cues); return p.Close() }
func (*framePlayer) Nonce() string                 { return "N" }
func (*framePlayer) Sight() (turn.TTYState, int64) { return turn.TTYState{}, 0 }

// A systemConsole is the prober of the one in a build of Windows.
type systemConsole struct {
	pty.Opaque
	build uint32
}

func (c systemConsole) Quirks() pty.Quirks { return pty.SystemQuirks(c.build) }
func (systemConsole) LineEnd() string      { return "\r" }

func TestConsolesFramesReadAsWhatWasPrinted(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("../testdata/conpty.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var stream consoleStream
		if err := json.Unmarshal(line, &stream); err != nil {
			t.Fatal(err)
		}
		// Build 0 is a console on another machine, of which nothing is known.
		for _, build := range map[string][]uint32{"24H2": {26100, 0}, "older": {19045, 22631, 0}}[stream.Console] {
			t.Run(fmt.Sprintf("%s/%d", stream.Name, build), func(t *testing.T) { stream.play(t, build) })
		}
	}
}

func (stream consoleStream) play(t *testing.T, build uint32) {
	t.Helper()
	t.Parallel()
	r, player := newRegistry(t), playFrames(stream)
	if build != 0 {
		r.wrapProber = func(pty.Prober) pty.Prober { return systemConsole{build: build} }
	}
	size, _ := spawn.ParseSize(stream.Size)
	d := driveIn(t, r, Options{
		Spec: spawn.Spec{Executable: stream.Shell}, Hook: presets.Hook(stream.Shell), Size: size,
		Start: func(context.Context, spawn.Size) (Terminal, error) { return player, nil },
	})
	sent := 0
	for i, step := range stream.Steps {
		if step.Resize != "" {
			size, _ := spawn.ParseSize(step.Resize)
			if err := d.Resize(size); err != nil {
				t.Fatal(err)
			}
			<-player.played
			continue
		}
		reply := d.must(d.Send(t.Context(), step.Send, SendOptions{WaitOptions: WaitOptions{Timeout: 10 * time.Second}}))
		<-player.played
		if sent++; build < 26100 && sent <= 2 { // The prompt's upper lines may yet be a greeting.
			reply.Output = strings.TrimSuffix(reply.Output, "\nme@pc UCRT64 ~\n")
		}
		if reply.Status.Kind != step.State || step.State == Prompt && !reply.Status.Certain ||
			step.Output != nil && reply.Output != *step.Output || !strings.Contains(reply.Output, step.Contains) {
			t.Fatalf("step %d: got %+v with %q", i, reply.Status, reply.Output)
		}
	}
}

func TestConsolesGiveOnePromptForALongBatchFile(t *testing.T) {
	const done, ready = "\x1b]133;D;ptyctl=N\a", "\x1b]133;B;ptyctl=N\a"
	for name, console := range map[string]*unpaint.Console{"bundled": nil, "24H2": {}, "older": {Before24H2: true}} {
		prompt := func(output string) []byte {
			if name == "older" {
				return []byte(done + ready + output + `C:\>`)
			}
			return []byte(output + done + `C:\>` + ready)
		}
		synctest.Test(t, func(t *testing.T) {
			var log strings.Builder
			f := outputFilter{
				filter: unpaint.New(unpaint.Options{Size: spawn.Size{Cols: 80, Rows: 25}, Console: console, Cmd: true}),
				take:   func(p []byte) { log.Write(p) },
				guard:  func(work func()) { work() },
			}
			f.write(prompt(""))
			f.flushed(log.Reset)
			for range 40 {
				f.write(prompt("echo a\r\na\r\n\r\n"))
				time.Sleep(16 * time.Millisecond)
			}
			f.flushed(nil)
			if got := log.String(); strings.Count(got, done) != 1 || strings.Count(got, "echo a\r\na\r\n") != 40 || !strings.HasSuffix(got, ready) {
				t.Errorf("%s: got %q", name, got)
			}
		})
	}
}
