package ptycore

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/testenv"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

// patience is how long a test waits for what should come at once.
const patience = time.Minute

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

func newRegistry(t testing.TB) *Registry {
	t.Helper()
	r := &Registry{Grace: 200 * time.Millisecond}
	t.Cleanup(func() {
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	})
	return r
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

// A driver is a session whose every error fails the test.
type driver struct {
	*Session
	t      testing.TB
	opened Reply
}

// drive opens a session in a registry of its own.
func drive(t testing.TB, opts Options) *driver {
	t.Helper()
	return driveIn(t, newRegistry(t), opts)
}

func driveIn(t testing.TB, r *Registry, opts Options) *driver {
	t.Helper()
	s, opened, err := r.Open(t.Context(), "test", opts)
	if err != nil {
		t.Fatal(err)
	}
	d := &driver{s, t, opened}
	t.Cleanup(func() {
		if t.Failed() {
			raw := d.tail(TailOptions{Raw: true, Since: new(int64(0))}).Output
			t.Logf("the end of the log: %q", raw[max(0, len(raw)-2500):])
		}
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return d
}

func (d *driver) must(reply Reply, err error) Reply {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
	return reply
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

func (d *driver) wait(opts WaitOptions) Reply {
	d.t.Helper()
	if opts.Timeout == 0 {
		opts.Timeout = patience
	}
	return d.must(d.Wait(d.t.Context(), opts))
}

func (d *driver) tail(opts TailOptions) Reply {
	d.t.Helper()
	return d.must(d.Tail(opts))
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
