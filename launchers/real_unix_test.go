//go:build unix

package launchers_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
)

func TestCommandReadsNoStartupFileUnlessLogin(t *testing.T) {
	for preset, file := range map[string]string{
		"bash": ".bash_profile", "zsh": ".zshenv", "fish": ".config/fish/config.fish", "tcsh": ".tcshrc", "dash": ".profile",
	} {
		t.Run(preset, func(t *testing.T) {
			t.Parallel()
			m := here(t, preset)
			write(t, filepath.Join(m.Dir, file), "echo startup\n")
			m.Env = append(m.Env, "BASH_ENV="+filepath.Join(m.Dir, file))
			req := oneShot(preset, "echo ok")
			if out, _ := run(t, m, req, ""); out != "ok\n" {
				t.Errorf("got %q, want only ok", out)
			}
			if req.Login = true; preset != "tcsh" {
				if out, _ := run(t, m, req, ""); !strings.HasSuffix(out, "startup\nok\n") {
					t.Errorf("with login got %q, want startup and ok", out)
				}
			}
		})
	}
}

func TestCommandThatLooksLikeAnOptionIsStillACommand(t *testing.T) {
	if out, _ := run(t, here(t, "sh"), oneShot("sh", "-x 2>/dev/null; echo ran"), ""); out != "ran\n" {
		t.Errorf("got %q, want ran", out)
	}
}

func TestPipeShellsKeepTheirStateBetweenLines(t *testing.T) {
	for _, preset := range []string{"bash", "zsh", "fish", "dash", "ksh", "mksh", "yash", "tcsh", "busybox", "pwsh"} {
		t.Run(preset, func(t *testing.T) {
			t.Parallel()
			out, _ := run(t, here(t, preset), launchers.Request{Preset: preset, Mode: launchers.Pipe}, "cd /usr\n/bin/pwd; echo 'a!b'\n")
			if !strings.Contains(out, "/usr\na!b\n") {
				t.Errorf("got %q, want /usr and a!b", out)
			}
		})
	}
}

// The script that wsl.exe would hand to a distribution is run by a local bash.
func TestWSLScriptIsParsedOnce(t *testing.T) {
	m := here(t, "bash")
	for command, want := range map[string]string{
		posixQuoting:                         quotingOutput,
		`for n in a b; do echo "[$n]"; done`: "[a]\n[b]\n",
		`X=1; echo "[$X]" '$HOME'`:           "[1] $HOME\n",
		"cat\necho after":                    "input\nafter\n",
		"cat <<E\nhi\nE":                     "hi\n",
	} {
		l, err := windows(wslExe).Resolve(presets.Config{}, oneShot("wsl", command))
		if err != nil {
			t.Fatal(err)
		}
		if out, _ := run(t, m, launchers.Request{Program: l.Spec.Args[len(l.Spec.Args)-1:]}, l.Stdin+"input\n"); out != want {
			t.Errorf("%s: got %q, want %q", command, out, want)
		}
	}
}

func TestCheckFailsAShellThatDoesNotWork(t *testing.T) {
	for script, problem := range map[string]string{
		`exec bash "$@"`:          "",
		`echo broken >&2; exit 3`: "asking for its version failed: exit status 3: broken",
		`[ "$1" = --version ] || { echo ptyctl-ok; exit 1; }`: "the test command failed: exit status 1",
		`echo something else`: `it printed "something else"`,
	} {
		m := here(t, "bash")
		write(t, filepath.Join(m.Dir, "wrapper"), "#!/bin/sh\n"+script+"\n")
		cfg := presets.Config{Presets: map[string]presets.Custom{"bash": {Executable: []string{"~/wrapper"}}}}
		report, err := m.Check(t.Context(), cfg, "bash")
		if err != nil || report.OK != (problem == "") || !strings.Contains(report.Problem, problem) {
			t.Errorf("%s: got %+v, %v; want problem %q", script, report, err, problem)
		}
		if report.OK && !strings.Contains(report.Version, "GNU bash") {
			t.Errorf("version is %q", report.Version)
		}
	}
}

func TestTmuxWindowGetsItsArgumentsUnchanged(t *testing.T) {
	tmux, m := testenv.Need(t, "tmux"), here(t, "sh")
	dir, err := os.MkdirTemp("/tmp", "ptyctl-tmux-") //nolint:usetesting // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	socket := filepath.Join(dir, "socket")
	control := func(args ...string) {
		run(t, m, launchers.Request{Program: append([]string{tmux, "-S", socket, "-f", os.DevNull}, args...)}, "")
	}
	control("new-session", "-d", "cat")
	defer os.RemoveAll(dir)
	defer control("kill-server")

	m.Env = append(m.Env, "TMUX="+socket+",0,0")
	words := []string{";", "a;", `b\;`, "#{pid}", awkward}
	script := `printf '%s\n' "$@" >"$HOME/got"; tmux wait-for -S written`
	w, err := m.Window(presets.Config{}, "", append([]string{"sh", "-c", script, "sh"}, words...))
	if err != nil {
		t.Fatal(err)
	}
	if _, stderr, err := m.Probe(t.Context(), w.Spec, ""); err != nil {
		t.Fatalf("%v: %s", err, stderr)
	}
	control("wait-for", "written")
	if got, _ := os.ReadFile(filepath.Join(m.Dir, "got")); string(got) != strings.Join(words, "\n")+"\n" {
		t.Errorf("got %q, want %q", got, words)
	}
}

func TestTheLongestCommandReallyStarts(t *testing.T) {
	const command = "echo ok #"
	if out, _ := run(t, here(t, "sh"), oneShot("sh", command+strings.Repeat("x", 128<<10-1-len(command))), ""); out != "ok\n" {
		t.Errorf("got %q", out)
	}
}
