package launchers_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
)

// awkward has whatever a layer of quoting could take for its own.
const awkward = `"a  b" $HOME ` + "`id`" + ` %PATH% a!b !! ^&|<>; * ~ #c \n \\ \" 中文 \`

// here returns this computer with an empty home, which is also the folder.
func here(t *testing.T, preset string) launchers.Machine {
	t.Helper()
	home := t.TempDir()
	env := testenv.Env(home)
	if runtime.GOOS == "windows" {
		env = append(env, "PATH="+os.Getenv("PATH")+`;C:\pwsh`)
	}
	m := launchers.Local(env, home)
	if _, err := m.Resolve(presets.Config{}, launchers.Request{Preset: preset, Mode: launchers.OneShot}); errors.Is(err, launchers.ErrNotInstalled) {
		testenv.Missing(t, err.Error())
	}
	return m
}

// run resolves and runs a request, and returns its output with LF line ends.
func run(t *testing.T, m launchers.Machine, req launchers.Request, stdin string) (stdout string, code int) {
	t.Helper()
	l, err := m.Resolve(presets.Config{}, req)
	if err != nil {
		t.Fatal(err)
	}
	defer l.Release()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	out, errOut, err := m.Probe(ctx, l.Spec, l.Stdin+stdin)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else if err != nil {
		t.Fatal(err)
	}
	if len(errOut) > 0 {
		t.Logf("stderr: %s", errOut)
	}
	return strings.ReplaceAll(string(out), "\r\n", "\n"), code
}

func oneShot(preset, command string) launchers.Request {
	return launchers.Request{Preset: preset, Mode: launchers.OneShot, Command: command}
}

// posixQuoting prints awkward, a ! and a ' on three lines, and exits with 3.
const posixQuoting = "printf '%s\\n' '" + awkward + "'\nprintf '%s\\n' 'hi!' \"it's\" # a comment\nexit 3"

const quotingOutput = awkward + "\nhi!\nit's\n"

func TestCommandTextArrivesUnchanged(t *testing.T) {
	escaped := strings.ReplaceAll(awkward, `\`, `\\`)
	powerShell := "'" + awkward + "'\n'hi!'; \"it's\" # a comment\nexit 3"
	commands := map[string]string{
		"pwsh": powerShell,
	}
	if runtime.GOOS == "windows" {
		commands["msys2"] = posixQuoting
	} else {
		for _, shell := range []string{"bash", "zsh", "sh", "dash", "ksh", "mksh", "yash", "busybox", "tcsh"} {
			commands[shell] = posixQuoting
		}
		commands["elvish"] = "echo '" + awkward + "'\necho 'hi!'; echo \"it's\" # a comment\nexit 3"
		commands["fish"] = strings.Replace(posixQuoting, awkward, escaped, 1)
		commands["nu"] = "print '" + awkward + "'\nprint 'hi!' \"it's\" # a comment\nexit 3"
		commands["python"] = "print('" + escaped + "')\nprint('hi!'); print(\"it's\") # a comment\nraise SystemExit(3)"
		commands["xonsh"] = commands["python"]
		commands["node"] = "-1; console.log('%s', '" + escaped + "')\nconsole.log('hi!'); console.log(\"it's\") // a comment\nprocess.exitCode = 3"
		commands["perl"] = "print '" + escaped + "', \"\\n\";\nprint 'hi!', \"\\nit's\\n\"; # a comment\nexit 3"
	}
	for preset, command := range commands {
		t.Run(preset, func(t *testing.T) {
			t.Parallel()
			if out, code := run(t, here(t, preset), oneShot(preset, command), ""); out != quotingOutput || code != 3 {
				t.Errorf("got %q and status %d, want %q and 3", out, code, quotingOutput)
			}
		})
	}
}

func TestPowerShellReportsTheLastStatementsExitCode(t *testing.T) {
	testenv.Large(t)
	native := "sh -c 'exit 2'"
	if runtime.GOOS == "windows" {
		native = "cmd /c exit 2"
	}
	for name, tc := range map[string]struct {
		command, out string
		code         int
	}{
		"native failure":          {command: native, code: 2},
		"then success":            {command: native + "; 'ok'", out: "ok"},
		"then a cmdlet's failure": {command: native + "; Get-Item nope", code: 1},
		"after a cmdlet's":        {command: "Get-Item nope\n" + native + " # why", code: 2},
		"a table before it":       {command: "[pscustomobject]@{a='cell'}; " + native, out: "cell", code: 2},
		"constrained language":    {command: "$ExecutionContext.SessionState.LanguageMode = 'ConstrainedLanguage'; " + native, code: 2},
		"using comes first":       {command: "using namespace System.Text\n[StringBuilder]::new('ok').ToString()", out: "ok"},
		"strict mode":             {command: "Set-StrictMode -Version Latest; " + native, code: 2},
		"unfinished":              {command: "'a' |", code: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out, code := run(t, here(t, "pwsh"), oneShot("pwsh", tc.command), "")
			if !strings.Contains(out, tc.out) || code != tc.code {
				t.Errorf("got %q and status %d, want %q and %d", out, code, tc.out, tc.code)
			}
		})
	}
}

func TestPowerShellReadsItsInputAsUTF8(t *testing.T) {
	if out, _ := run(t, here(t, "pwsh"), oneShot("pwsh", "[Console]::In.ReadLine().Length"), "中文\n"); out != "2\n" {
		t.Errorf("got %q, want 2", out)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}
