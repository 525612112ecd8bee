//go:build unix

package harness_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/presets"
)

func withBash(t *testing.T) agent {
	t.Helper()
	a := newSpeaker(t)
	a.Env = append(a.Env, "SHELL="+testenv.Need(t, "bash"), "TMPDIR="+t.TempDir())
	return a
}

func TestShellTextEndsWithTheExitCode(t *testing.T) {
	a := withBash(t)
	a.want("shell", `{"command": "printf out; echo err >&2; exit 2", "shell": " ", "workdir": " ", "session": " "}`, "out\n[stderr]\nerr\n[exit code: 2]")
	a.want("shell", `{"command": "kill -9 $$"}`, "[killed by signal: SIGKILL]\n[exit code: 137]")
	a.want("shell", `{"command": "cd /", "session": "k"}`, "[this is a fresh shell]\n[exit code: 0]")
	a.write("config.toml", "max_output_bytes = 1024")
	text := a.call("shell", `{"command": "seq 1000"}`)
	_, rest, _ := strings.Cut(text, "1000\n[output truncated; full output: ")
	path, rest, _ := strings.Cut(rest, "]\n")
	if whole, err := os.ReadFile(path); err != nil || !strings.HasPrefix(string(whole), "1\n2\n") || !strings.HasSuffix(rest, "[exit code: 0]") {
		t.Errorf("got %q: %v", text, err)
	}
	a.write("config.toml", "timeout = '50ms'\nmax_timeout = '100ms'")
	a.want("shell", `{"command": "exec sleep 300", "timeoutMs": 999999}`, "[timed out after 100ms]\n[killed by signal: SIGTERM]\n[exit code: 143]")
}

func TestShellRefusesWhatCannotGoTogether(t *testing.T) {
	a := withBash(t)
	for input, want := range map[string]string{
		`{"command": " "}`:                                               "empty",
		`{"command": "true", "timeoutMs": -1}`:                           "negative",
		`{"command": "true", "session_reset": true}`:                     "name of a kept shell",
		`{"command": "true", "session": "k", "run_in_background": true}`: "one command at a time",
		`{"command": "true", "session": "k", "send": ["y"]}`:             "no terminal",
		`{"command": "true", "session": "k", "shell": "python"}`:         "cannot be kept",
		`{"command": "true", "workdir": "nowhere"}`:                      "nowhere",
	} {
		a.wantRefusal("shell", input, "INVALID_ARGS", want)
	}
	a.write("config.toml", "allow_background = false\nallow_shell_choice = false")
	a.wantRefusal("shell", `{"command": "true", "promote_on_timeout": true}`, "INVALID_ARGS", "allow_background")
	a.wantRefusal("shell", `{"command": "true", "shell": "sh"}`, "INVALID_ARGS", "allow_shell_choice")
}

func TestJobToolsReadWaitAndKill(t *testing.T) {
	a := withBash(t)
	id := a.shell(api.ShellToolInput{Command: "echo done; exit 4", Background: true}).JobID
	a.want("job_output", `{"id": "`+id+`", "timeoutMs": 60000}`, "done\n[exit code: 4]")
	a.want("job_output", `{"id": "`+id+`"}`, "[exit code: 4]")

	id = a.shell(api.ShellToolInput{Command: "exec sleep 300", Promote: true, TimeoutMs: 200}).JobID
	stranger := a
	stranger.Owner = "stranger"
	stranger.wantRefusal("job_kill", `{"id": "`+id+`"}`, "NO_JOB", "stranger")
	a.want("job_output", `{"id": "`+id+`"}`, "[job "+id+": read it with job_output, end it with job_kill]\n[still running]")
	a.want("job_kill", `{"id": "`+id+`"}`, "[cancelled]\n[killed by signal: SIGTERM]\n[exit code: 143]")
}

func TestKeptShellTakesALaterFolderAndVariables(t *testing.T) {
	t.Parallel()
	for _, preset := range []string{"bash", "zsh", "dash", "fish", "tcsh", "pwsh"} {
		t.Run(preset, func(t *testing.T) {
			a := newSpeaker(t)
			const odd = "it's $a ’b’ !c"
			if err := os.Mkdir(filepath.Join(a.Dir, odd), 0o700); err != nil {
				t.Fatal(err)
			}
			a.shell(api.ShellToolInput{Shell: preset, Session: "k", Command: "cd /"})
			result, err := a.try("exec", `{"shell": "`+preset+`", "session": "k", "workdir": "`+odd+`", "env": {"V": "`+odd+`\n2"}, "command": "printenv V; /bin/pwd"}`)
			if err != nil {
				t.Fatal(err)
			}
			if ran := result.Value.(api.Ran); !strings.HasPrefix(ran.Stdout, odd+"\n2\n/") || !strings.HasSuffix(ran.Stdout, odd+"\n") {
				t.Errorf("got %+v", ran)
			}
		})
	}
}

func TestKeptShellIsQuietAboutADeletedFolder(t *testing.T) {
	t.Parallel()
	for _, preset := range []string{"bash", "zsh", "dash", "fish", "tcsh"} {
		t.Run(preset, func(t *testing.T) {
			a := newSpeaker(t)
			a.shell(api.ShellToolInput{Shell: preset, Session: "k", Command: "mkdir d; cd d; rmdir ../d"})
			if ran := a.shell(api.ShellToolInput{Shell: preset, Session: "k", Command: "echo ok"}); ran.Stdout+ran.Stderr != "ok\n" {
				t.Errorf("got %+v", ran)
			}
		})
	}
}

func TestKeptPOSIXShellOutlastsAHundredExits(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	for _, preset := range []string{"bash", "zsh", "dash", "ksh", "mksh", "yash", "busybox"} {
		t.Run(preset, func(t *testing.T) {
			a := newSpeaker(t)
			for i := 1; i <= 101; i++ {
				ran := a.shell(api.ShellToolInput{Shell: preset, Session: "k", Command: "n=$((n + 1)); exit $n"})
				if *ran.ExitCode != i || ran.Shell.Ended != (i == 101) || ran.Stdout+ran.Stderr != "" {
					t.Fatalf("exit %d gave %+v, code %d", i, ran, *ran.ExitCode)
				}
			}
		})
	}
}

func TestKeptPOSIXShellGivesTheUsualCodes(t *testing.T) {
	t.Parallel()
	for _, preset := range []string{"bash", "zsh", "dash", "ksh", "mksh", "yash", "busybox"} {
		t.Run(preset, func(t *testing.T) {
			a := newSpeaker(t)
			for command, code := range map[api.Text]int{"sh -c 'kill -9 $$'": 137, "for i in 1; do continue 2; done": 0, "sh -c 'exit 255'": 255} {
				if ran := a.shell(api.ShellToolInput{Shell: preset, Session: "k", Command: command}); *ran.ExitCode != code || ran.Shell.Ended {
					t.Errorf("%s gave %+v, code %d", command, ran, *ran.ExitCode)
				}
			}
		})
	}
}

func TestUnansweredFullScreenQuestionIsShown(t *testing.T) {
	ran := withBash(t).shell(api.ShellToolInput{Command: `read; printf '\e[?1049h\e[5;5HProceed?'; read`, Send: []api.Text{""}, TimeoutMs: 10_000})
	if ran.Unanswered && !strings.Contains(ran.Stdout, "Proceed?") || !ran.Unanswered && runtime.GOOS == "linux" {
		t.Errorf("got %+v", ran)
	}
}

func TestKeptPowerShellNeverReportsAStaleCode(t *testing.T) {
	a := newSpeaker(t)
	for _, step := range []struct {
		command api.Text
		code    int
	}{{"sh -c 'exit 2'", 2}, {"'fine'", 0}, {"Get-Item nope", 1}, {"throw 'up'", 1}, {"sh -c 'exit 2'; 'fine'", 0}} {
		if ran := a.shell(api.ShellToolInput{Shell: "pwsh", Session: "k", Command: step.command}); *ran.ExitCode != step.code || strings.Contains(ran.Stdout+ran.Stderr, "\x1b") {
			t.Errorf("%s: %+v, code %d", step.command, ran, *ran.ExitCode)
		}
	}
}

func TestAnswersAreGivenOneAtEachQuestion(t *testing.T) {
	a := withBash(t)
	const asks = `read -p 'Name: ' n; sleep 0.3; read -sp 'Password: ' p </dev/tty; echo; echo "$n has ${#p}"; exit 3`
	ran := a.shell(api.ShellToolInput{Command: asks, Send: []api.Text{"安", "hunter2", "spare"}})
	if ran.Stdout != "Name: 安\nPassword: \n安 has 7\n" || *ran.ExitCode != 3 || ran.Unanswered {
		t.Errorf("got %+v", ran)
	}
	if ran := a.shell(api.ShellToolInput{Command: asks, Send: []api.Text{"Ann"}, TimeoutMs: 10_000}); !ran.Unanswered && !ran.TimedOut || !strings.Contains(ran.Stdout, "Password:") {
		t.Errorf("with too few answers: %+v", ran)
	}
	if ran := a.shell(api.ShellToolInput{Command: "sleep 300", Send: []api.Text{"y"}, TimeoutMs: 100}); !ran.TimedOut {
		t.Errorf("with no question: %+v", ran)
	}
	if live, held := a.host.Usage(); live+held != 0 {
		t.Errorf("%d live and %d held", live, held)
	}
	if ran := a.shell(api.ShellToolInput{Shell: "pwsh", Command: `"got $(Read-Host Name)"`, Send: []api.Text{"Ann"}}); !strings.Contains(ran.Stdout, "got Ann") {
		t.Errorf("PowerShell: %+v", ran)
	}
}

func TestJobOutputReadsAgainFromACursor(t *testing.T) {
	a := withBash(t)
	a.write("config.toml", "max_output_bytes = 1024\nmax_spill_bytes = 2048")
	id := a.shell(api.ShellToolInput{Command: "printf %01024d 1 2 3; printf %01024d $(seq 100); echo oops >&2", Background: true}).JobID
	since := func(cursor string) string { return `{"id": "` + id + `", "since": "` + cursor + `"}` }
	if got := a.call("job_output", `{"id": "`+id+`", "timeoutMs": 60000}`); !strings.Contains(got, `[104448 bytes were left out; job_output with since "0,0"`) {
		t.Errorf("got %q", got)
	}
	zeros := strings.Repeat("0", 1023)
	a.want("job_output", since("0"), zeros+"1\n[stderr]\noops\n[there is more; go on with since \"1024,5\"]\n[exit code: 0]")
	a.want("job_output", since("1024,5"), zeros+"2\n[there is more; go on with since \"2048,5\"]\n[exit code: 0]")
	if got := a.call("job_output", since("2048,5")); !strings.Contains(got, "bytes before this output are no longer kept]") {
		t.Errorf("got %q", got)
	}
	a.want("job_output", since("105471,5"), "0\n[exit code: 0]")
	for cursor, want := range map[string]string{"12": "a cursor such as", "1,x": "a cursor such as", "-1,0": "outside", "0,6": "ends at 105472,5"} {
		a.wantRefusal("job_output", since(cursor), "INVALID_ARGS", want)
	}
}

func TestNushellExitsWith256LessTheSignal(t *testing.T) {
	if ran := newSpeaker(t).shell(api.ShellToolInput{Shell: "nu", Command: "sh -c 'kill -TERM $$'"}); *ran.ExitCode != 256-15 {
		t.Errorf("got %+v, code %d", ran, *ran.ExitCode)
	}
}

func TestConstrainedPowerShellIsNotKept(t *testing.T) {
	testenv.Large(t)
	a := newSpeaker(t)
	// Only Windows has a policy that sets the mode, so a line before ptyctl's own input does.
	a.write("pwsh", `#!/bin/sh
{ echo '$ExecutionContext.SessionState.LanguageMode = "ConstrainedLanguage"'; cat; } | '`+testenv.Need(t, "pwsh")+`' "$@"`)
	a.write("config.toml", "[presets.pwsh]\nexecutable = '~/pwsh'\n")
	ran := a.shell(api.ShellToolInput{Shell: "pwsh", Session: "k", Command: "'it ran'", TimeoutMs: 15000})
	if !strings.Contains(ran.Stderr, "needs FullLanguage") || strings.Contains(ran.Stdout, "it ran") {
		t.Errorf("got %+v", ran)
	}
}

func TestCommandsLimitsAreThoseOfTheManual(t *testing.T) {
	t.Parallel()
	c, err := presets.LoadConfig(filepath.Join(t.TempDir(), "config.toml"))
	if err != nil || c.Timeout != 2*time.Minute || c.MaxTimeout != 10*time.Minute || c.Grace != 3*time.Second || c.MaxOutputBytes != 64<<10 || c.MaxSpillBytes != 64<<20 {
		t.Errorf("got %+v and %v", c, err)
	}
}
