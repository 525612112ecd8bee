//go:build unix

package ptycore

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore/internal/pty"
	"github.com/ptyctl/ptyctl/spawn"
)

// shells says how to start each shell with none of the user's files.
var shells = map[string]struct {
	hook  presets.Hook
	clean []string
}{
	"bash":    {presets.HookBash, []string{"--noprofile", "--norc", "-i"}},
	"zsh":     {presets.HookZsh, []string{"-f", "-i"}},
	"fish":    {presets.HookFish, []string{"--no-config", "-i"}},
	"fish4":   {presets.HookFish, []string{"--no-config", "-i"}},
	"pwsh":    {presets.HookPowerShell, []string{"-NoLogo", "-NoProfile"}},
	"nu":      {presets.HookNu, []string{"--no-config-file", "--no-history"}},
	"dash":    {presets.HookSh, []string{"-i"}},
	"ksh":     {presets.HookSh, []string{"-i"}},
	"mksh":    {presets.HookSh, []string{"-i"}},
	"busybox": {presets.HookSh, []string{"sh", "-i"}},
	"tcsh":    {presets.HookPlain, []string{"-f"}},
}

// cleanShell returns the options for a shell in an empty folder and an empty home.
func cleanShell(t testing.TB, name string) Options {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	// Without this fish starts a program that outlives it, to read every manual page.
	for _, folder := range []string{".local/share", ".cache"} {
		if err := os.MkdirAll(filepath.Join(home, folder, "fish/generated_completions"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return Options{
		Spec: spawn.Spec{Executable: testenv.Need(t, name), Args: shells[name].clean, Env: testenv.Env(home), Dir: dir},
		Hook: shells[name].hook,
	}
}

// script returns the options for a line of sh, run as a program.
func script(t testing.TB, line string) Options {
	t.Helper()
	return Options{Spec: spawn.Spec{Executable: testenv.Need(t, "sh"), Args: []string{"-c", line}, Env: testenv.Env(t.TempDir()), Dir: t.TempDir()}}
}

func (d *driver) send(text string) Reply {
	d.t.Helper()
	return d.must(d.Send(d.t.Context(), text, SendOptions{WaitOptions: WaitOptions{Timeout: patience}}))
}

func (d *driver) start(text string) {
	d.t.Helper()
	d.must(d.Send(d.t.Context(), text, SendOptions{WaitOptions: WaitOptions{NoWait: true}}))
}

func (d *driver) sendUntil(text, pattern string) Reply {
	d.t.Helper()
	return d.must(d.Send(d.t.Context(), text, SendOptions{WaitOptions: until(pattern)}))
}

func (d *driver) keys(names ...string) Reply {
	d.t.Helper()
	return d.must(d.Keys(d.t.Context(), names, WaitOptions{Timeout: patience}))
}

// ended waits for the session's end, and reads nothing.
func (d *driver) ended() {
	d.t.Helper()
	select {
	case <-d.Done():
	case <-time.After(patience):
		d.t.Fatal("the session did not end")
	}
}

// run sends a command that must finish with this output and exit code.
func (d *driver) run(command, output string, code int) {
	d.t.Helper()
	d.finished(d.send(command), output, code)
}

func (d *driver) finished(reply Reply, output string, code int) {
	d.t.Helper()
	if got, ok := reply.Status.Code(); reply.Status.Kind != Prompt || !ok || got != code || reply.Output != output {
		d.t.Fatalf("got %s, code %d, output %s; want a prompt, code %d, output %s", reply.Status.Kind, got, brief(reply.Output), code, brief(output))
	}
}

func (d *driver) is(reply Reply, kind Kind) {
	d.t.Helper()
	if reply.Status.Kind != kind {
		d.t.Fatalf("got %+v with output %s; want %s", reply.Status, brief(reply.Output), kind)
	}
}

func until(pattern string) WaitOptions {
	return WaitOptions{Until: regexp.MustCompile("(?m)" + pattern), Timeout: patience}
}

// brief quotes text for a failure message.
func brief(text string) string {
	if len(text) > 400 {
		text = text[:200] + " ... " + text[len(text)-200:]
	}
	return `"` + strings.NewReplacer("\n", `\n`, "\t", `\t`, "\r", `\r`).Replace(text) + `"`
}

func writeFile(t testing.TB, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}

// registryWithProbe returns a registry that, without the probe, sees only as much of a
// terminal as macOS and BSD show.
func registryWithProbe(t testing.TB, probe bool) *Registry {
	t.Helper()
	r := newRegistry(t)
	if !probe {
		r.wrapProber = func(p pty.Prober) pty.Prober { return termiosOnly{p} }
	}
	return r
}

type termiosOnly struct{ pty.Prober }

func (p termiosOnly) Probe() (turn.TTYState, int64) { return p.ReadTermios() }

func (termiosOnly) Foreground() (proc.Program, bool) { return proc.Program{}, false }

func (d *driver) screenNow() string {
	d.t.Helper()
	screen, err := d.Screen(ScreenText)
	if err != nil {
		d.t.Fatal(err)
	}
	return screen.Text
}
