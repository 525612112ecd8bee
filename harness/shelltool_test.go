package harness_test

import (
	"encoding/json"
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/internal/wine"
	"github.com/ptyctl/ptyctl/launchers"
)

// tricky has whatever a layer of quoting could take for its own.
const tricky = `"a  b" $HOME ` + "`id`" + ` %PATH% ^& a!b !! \n \\ \" 中文	\`

// shell runs a command with the shell tool. A shell that is missing skips the test.
func (a agent) shell(in api.ShellToolInput) api.Ran {
	a.t.Helper()
	input, _ := json.Marshal(in)
	result, err := a.try("shell", string(input))
	if errors.Is(err, launchers.ErrNotInstalled) {
		testenv.Missing(a.t, err.Error())
	} else if err != nil {
		a.t.Fatalf("%s: %v", input, err)
	}
	ran := result.Value.(api.Ran)
	ran.Stdout = strings.ReplaceAll(ran.Stdout, "\r\n", "\n")
	return ran
}

// A speech is how one language says the things that the tests need.
type speech struct {
	quoting string // prints tricky, "it's" and a heredoc's "$x", a line each; says "oops" on stderr; exits with 3

	// For a kept shell: set a variable, print it, read stdin, leave through a function.
	set, get, read, leave string
}

func speeches() map[string]speech {
	escaped := strings.ReplaceAll(tricky, `\`, `\\`)
	posix := speech{
		quoting: "printf '%s\\n' '" + tricky + "' \"it's\" # a comment\nread -r line <<'E'\n$x\nE\nprintf '%s\\n' \"$line\"; echo oops >&2; exit 3",
		set:     "x=kept", get: "echo $x", read: "read -r line", leave: "f() { exit 5; }; f >/dev/null; echo no",
	}
	powerShell := speech{
		quoting: "'" + tricky + "'; \"it's\" # a comment\n@'\n$x\n'@\n[Console]::Error.WriteLine('oops'); exit 3",
		set:     "$x = 'kept'", get: "$x", read: "[Console]::In.ReadToEnd(); cat", leave: "function f { exit 5 }; f; 'no'",
	}
	if runtime.GOOS == "windows" {
		powerShell.read = "[Console]::In.ReadToEnd(); cmd /c 'set /p x='"
		return map[string]speech{"pwsh": powerShell, "msys2": posix}
	}
	python := "import sys\nprint('" + escaped + "', \"it's\", '''$x''', sep='\\n')\nprint('oops', file=sys.stderr); raise SystemExit(3)"
	all := map[string]speech{
		"pwsh": powerShell,
		"fish": {
			quoting: "printf '%s\\n' '" + escaped + "' \"it's\n\\$x\" # a comment\necho oops >&2; exit 3",
			set:     "set x kept", get: "echo $x", read: "read line; cat", leave: "function f; exit 5; end; f; echo no",
		},
		"tcsh": {
			quoting: "printf '%s\\n' '" + tricky + "' \"it's\"\ncat << 'E'\n$x\n'E'\nsh -c 'echo oops >&2'; exit 3",
			set:     "set x = kept", get: "echo $x", read: "cat", leave: "exit 5\necho no",
		},
		"nu":     {quoting: "print '" + tricky + "' \"it's\" '$x' # a comment\nprint -e oops; exit 3"},
		"elvish": {quoting: "echo '" + tricky + "'; echo \"it's\" # a comment\necho '$x'; echo oops >&2; exit 3"},
		"python": {quoting: python},
		"xonsh":  {quoting: python},
		"node":   {quoting: "console.log('%s', '" + escaped + "')\nconsole.log(`it's\n$x`); console.error('oops'); process.exitCode = 3"},
		"perl":   {quoting: "print '" + escaped + "', \"\\nit's\\n\", <<'E';\n$x\nE\nwarn \"oops\\n\"; exit 3"},
	}
	for _, name := range []string{"bash", "zsh", "sh", "dash", "ksh", "mksh", "yash", "busybox"} {
		all[name] = posix
	}
	return all
}

func newSpeaker(t *testing.T) agent {
	t.Helper()
	t.Parallel()
	a := newAgent(t)
	if runtime.GOOS == "windows" {
		a.Env = append(a.Env, "PATH="+os.Getenv("PATH")+`;C:\pwsh`)
	}
	return a
}

func wantQuoting(t *testing.T, ran api.Ran) {
	t.Helper()
	if want := tricky + "\nit's\n$x\n"; ran.Stdout != want || !strings.Contains(ran.Stderr, "oops") || *ran.ExitCode != 3 || ran.Strays {
		t.Errorf("got %q, %q and code %d, strays: %v; want %q", ran.Stdout, ran.Stderr, *ran.ExitCode, ran.Strays, want)
	}
}

func TestCommandArrivesUnchangedInEveryLanguage(t *testing.T) {
	t.Parallel()
	for preset, s := range speeches() {
		t.Run(preset, func(t *testing.T) {
			wantQuoting(t, newSpeaker(t).shell(api.ShellToolInput{Shell: preset, Command: api.Text(s.quoting)}))
		})
	}
}

func TestCmdTakesOneLineAsTyped(t *testing.T) {
	if runtime.GOOS != "windows" {
		t.Skip("needs cmd")
	}
	a := newSpeaker(t)
	a.Env = append(a.Env, "NAME=value")
	const text = `"a  b" 'c' $d ` + "`e`" + ` f! \" \\" `
	ran := a.shell(api.ShellToolInput{Shell: "cmd", Command: `echo ` + text + `^& ^^ %NAME%& echo oops>&2& exit 3`})
	if want := text + "& ^ value\n"; ran.Stdout != want || !strings.Contains(ran.Stderr, "oops") || *ran.ExitCode != 3 {
		t.Errorf("got %+v, want %q", ran, want)
	}
	a.shell(api.ShellToolInput{Shell: "cmd", Command: `mkdir "中文 目录"`})
	if _, err := os.Stat(a.Dir + `\中文 目录`); err != nil {
		t.Error(err)
	}
	a.wantRefusal("shell", `{"shell": "cmd", "command": "echo a\necho b"}`, "INVALID_ARGS", "first line")
}

func TestKeptShellsOutlastErrorsReadsAndExits(t *testing.T) {
	t.Parallel()
	for preset, s := range speeches() {
		if s.set == "" {
			continue
		}
		t.Run(preset, func(t *testing.T) {
			a := newSpeaker(t)
			line := func(text string) api.Ran {
				t.Helper()
				return a.shell(api.ShellToolInput{Shell: preset, Session: "k", Command: api.Text(text), TimeoutMs: 60_000})
			}
			if first := line(s.set); !first.Shell.Fresh || first.Stdout != "" {
				t.Errorf("the first line gave %+v", first)
			}
			if ran := line(`echo "(`); *ran.ExitCode == 0 || ran.Stderr == "" {
				t.Errorf("a syntax error gave %+v", ran)
			}
			if ran := line(s.read); ran.TimedOut {
				t.Errorf("a read gave %+v", ran)
			}
			if ran := line("# only a comment"); ran.Stdout+ran.Stderr != "" {
				t.Errorf("a comment gave %+v", ran)
			}
			if preset == "msys2" && wine.Running() { // where its fork hangs, and outlasting an exit takes one
				s.quoting = strings.Replace(s.quoting, "exit 3", "f() { return 3; }; f", 1)
			} else {
				for range 3 {
					if ran := line(s.leave); *ran.ExitCode != 5 || ran.Stdout != "" {
						t.Errorf("an exit gave %+v, code %d", ran, *ran.ExitCode)
					}
				}
			}
			wantQuoting(t, line(s.quoting))
			if ran := line(s.get); ran.Stdout != "kept\n" || *ran.ExitCode != 0 || ran.Shell.Fresh {
				t.Errorf("in the end: %+v", ran)
			}
		})
	}
}

func TestSandboxThatCannotBeEnforcedIsRefusedOrOwnedUpTo(t *testing.T) {
	a := newSpeaker(t)
	a.host.Confiner = brokenConfiner{checkErr: errors.New("no such luck")}
	a.write("config.toml", `sandbox = "read-only"`)
	for _, call := range [][2]string{
		{"shell", `{"command": "echo hi"}`},
		{"shell", `{"command": "echo hi", "run_in_background": true}`},
		{"shell_open", `{}`},
		{"doctor", `{"preset": "auto"}`},
	} {
		a.wantRefusal(call[0], call[1], "SANDBOX_UNAVAILABLE", "no such luck; nothing was run. Ask for danger-full-access, or set allow_unconfined")
	}
	a.wantRefusal("shell", `{"command": "true", "shell": "podman:alpine", "workdir": "bad"}`, "SANDBOX_UNAVAILABLE", "out of a local sandbox's reach")

	a.write("config.toml", "sandbox = 'read-only'\nallow_unconfined = true")
	job := a.shell(api.ShellToolInput{Command: "echo hi", Background: true}).JobID
	for _, call := range [][2]string{
		{"shell", `{"command": "echo hi"}`},
		{"job_output", `{"id": "` + job + `"}`},
		{"shell_open", `{"name": "s"}`},
		{"pty_send", `{"id": "s", "data": "echo hi"}`},
	} {
		if text := a.call(call[0], call[1]); !strings.Contains(text, "[sandbox: unconfined") {
			t.Errorf("%s says %q", call[0], text)
		}
	}
}
