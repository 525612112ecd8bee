package ptycore

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore/internal/pty"
	"github.com/ptyctl/ptyctl/spawn"
)

// A bsdTerminal is a Linux PTY that echoes EOF as the kernels of macOS and FreeBSD do.
type bsdTerminal struct{ pty.Terminal }

func (b bsdTerminal) Probe() (turn.TTYState, int64) { return b.ReadTermios() }

func (b bsdTerminal) ReadTermios() (turn.TTYState, int64) {
	state, output := b.Terminal.ReadTermios()
	if state.Discipline.Echoes() {
		state.EchoedEOF = 4
	}
	return state, output
}

func (b bsdTerminal) WriteContext(ctx context.Context, p []byte) (int, error) {
	text, ends := bytes.CutSuffix(p, []byte{4})
	n, err := b.Terminal.WriteContext(ctx, text)
	if !ends || err != nil {
		return n, err
	}
	b.ReadTermios() // That has Linux echo the text.
	tty, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/0", b.PID()), os.O_WRONLY|syscall.O_NOCTTY, 0)
	if err != nil {
		return n, err
	}
	defer tty.Close()
	if _, err := tty.WriteString("^D\b\b"); err != nil {
		return n, err
	}
	last, err := b.Terminal.WriteContext(ctx, []byte{4})
	return n + last, err
}

func TestTheEchoOfEOFIsNoOutput(t *testing.T) {
	t.Parallel()
	opts := script(t, "printf 'Line: '; head -n 1 | wc -c; printf 'More: '; echo; wc -l")
	opts.Start = func(_ context.Context, size spawn.Size) (Terminal, error) {
		term, err := pty.Start(opts.Spec, size)
		return bsdTerminal{term}, err
	}
	d := drive(t, opts)
	output := d.wait(WaitOptions{}).Output
	output += d.sendUntil(strings.Repeat("a", 10_000), "More").Output
	output += d.keys("C-d").Output + d.wait(WaitOptions{Exit: true}).Output
	if want := "Line: 10001\nMore: \n0\n"; output != want {
		t.Errorf("got %s, want %s", brief(output), brief(want))
	}
	if raw := d.tail(TailOptions{Raw: true, Since: new(int64(0))}).Output; strings.Count(raw, "^D\b\b") != 3 {
		t.Errorf("the terminal did not echo each EOF: %s", brief(raw))
	}
}

// A macProber shows as much as macOS does: the foreground's program, but not what that waits
// for, the environment of a system's shell, or what lies beyond a relay.
type macProber struct{ termiosOnly }

func (p macProber) Foreground() (proc.Program, bool) {
	program, ok := p.Prober.Foreground()
	program.Env, program.ReadBytes = nil, 0
	return program, ok && program.Relay == ""
}

func driveAsOnMacOS(t *testing.T, opts Options) *driver {
	t.Helper()
	r := newRegistry(t)
	r.wrapProber = func(p pty.Prober) pty.Prober { return macProber{termiosOnly{p}} }
	d := driveIn(t, r, opts)
	d.is(d.wait(WaitOptions{}), Prompt)
	return d
}

func TestWhatMacOSShowsIsEnoughToHookAShell(t *testing.T) {
	needProbe(t)
	t.Parallel()
	opts := cleanShell(t, "bash")
	d := driveAsOnMacOS(t, opts)
	for _, command := range []string{"exec " + opts.Spec.Executable + " --noprofile --norc -i", "bash --norc"} {
		d.run(command, "", 0)
		d.run("echo a; (exit 3)", "a\n", 3)
	}
	d.is(d.send("read -ep 'Name: ' a"), Input)
	d.is(d.send("ada"), Prompt)
	d.run("echo $a", "ada\n", 0)

	opts.Hook = presets.HookPlain
	d = driveAsOnMacOS(t, opts)
	d.send("true")
	d.wantNoHookTyped()
}

func TestWhatMacOSShowsIsEnoughToRepairOldBashsHook(t *testing.T) {
	needProbe(t)
	t.Parallel()
	d := driveAsOnMacOS(t, configured(t, "bash", map[string]string{".bashrc": asOldBash}))
	reply := d.send("PROMPT_COMMAND=true PS1='mine$ '; printf a; (exit 3)")
	reply.Output = strings.TrimSuffix(reply.Output, "mine$ ") // Nothing tells where that began.
	d.finished(reply, "a", 3)
	d.run("echo b; (exit 4)", "b\n", 4)
	d.run("PROMPT_COMMAND=true; (exit 5)", "", 5)
}
