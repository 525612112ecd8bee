//go:build unix

package harness_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// withBashrc returns an agent whose bash has a start-up file.
func withBashrc(t *testing.T, rc string) agent {
	t.Helper()
	t.Parallel()
	testenv.Need(t, "bash")
	a := newAgent(t)
	a.write(".bashrc", rc)
	return a
}

func wantAllRight(t *testing.T, check api.TurnCheck, shell string) {
	t.Helper()
	skipped := slices.Collect(maps.Keys(stepsWith(check, api.StepSkipped)))
	if !check.OK || len(check.Steps) < 20 || !strings.HasPrefix(check.Shell, shell) || !slices.Equal(skipped, []string{"batch file"}) {
		t.Errorf("%q has %d steps, skipped %q, and failed %+v", check.Shell, len(check.Steps), skipped, stepsWith(check, api.StepFailed))
	}
}

func TestATurnCheckPassesInRealShellsAndKeepsNoHistory(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	for preset, name := range map[string]string{
		"bash": "bash ", "zsh": "zsh ", "fish": "fish ", "dash": "POSIX sh", "pwsh": "PowerShell 7", "nu": "nushell ",
	} {
		t.Run(preset, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, preset)
			a := newAgent(t)
			a.write(".bashrc", "HISTFILE=~/history\n")
			a.write(".zshrc", "HISTFILE=~/history SAVEHIST=100; setopt inc_append_history\n")
			for _, dir := range []string{".local/share", ".cache"} { // or fish reads every manual page
				if err := os.MkdirAll(filepath.Join(a.Dir, dir, "fish/generated_completions"), 0o700); err != nil {
					t.Fatal(err)
				}
			}
			wantAllRight(t, a.checkTurns(`{"preset": "`+preset+`", "timeoutMs": 60000}`), name)
			if a.remembers("hello") {
				t.Error("a history file has the steps")
			}
		})
	}
}

func TestFailedStepsSpoilNoOthers(t *testing.T) {
	a := withBashrc(t, `
echo() {
	case $1 in
	hello) builtin echo "$API_TOKEN in $HOME" ;;
	deep) exit 9 ;;
	你好世界) trap '' INT; while :; do command sleep 1; done ;;
	*) builtin echo "$@" ;;
	esac
}
read() { if [[ $1 == -rsp ]]; then builtin read -rp "$2" "$3"; else builtin read "$@"; fi; }
`)
	a.Env = append(a.Env, "API_TOKEN=hunter2hunter2")
	check := a.checkTurns(`{"preset": "bash", "timeoutMs": 6000}`)
	failed := stepsWith(check, api.StepFailed)
	for name, got := range map[string]string{
		"output": `"<API_TOKEN> in <HOME>\n"`, "Chinese": "running until the timeout", "password": `input at "Password:`, "deep folder": "exited with 9",
	} {
		loud := name == "output" || name == "password" && failed[name].WrongButCertain // Only Linux is certain of a question.
		if row := failed[name]; !strings.HasPrefix(row.Got, got) || row.WrongButCertain != loud {
			t.Errorf("%s: %+v, want %s", name, row, got)
		}
	}
	if check.OK || len(failed) != 4 || len(stepsWith(check, api.StepSkipped)) != 1 {
		t.Errorf("got %+v", check)
	}
}

func TestAPasswordThatIsEchoedLaterFailsItsStep(t *testing.T) {
	a := withBashrc(t, `read() { builtin read "$@"; builtin echo "$x"; }; sleep() { if [[ $1 != 3 ]]; then command sleep "$1"; fi; }`)
	if failed := stepsWith(a.checkTurns(`{"preset": "bash"}`), api.StepFailed); len(failed) != 1 || failed["password"].Wanted != "no echo" {
		t.Errorf("got %+v", failed)
	}
}

func TestAStartupFilesQuestionGetsNoStepForAnAnswer(t *testing.T) {
	a := withBashrc(t, `echo private greeting; read -rp 'Update? ' answer && echo "answered $answer" >~/answer`)
	check := a.checkTurns(`{"preset": "bash"}`)
	first := check.Steps[0]
	if check.OK || !strings.HasPrefix(first.Got, `input at "Update?`) || first.WrongButCertain || len(stepsWith(check, api.StepSkipped)) != len(check.Steps)-1 {
		t.Errorf("got %+v", check)
	}
	if a.remembers("answered echo") || strings.Contains(fmt.Sprint(check), "greeting") {
		t.Errorf("the question was answered, or the greeting quoted: %+v", first)
	}
}

func TestAShellThatAStartupFileStartsGetsItsOwnSteps(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows that shell, so that it gets a hook")
	}
	a := withBashrc(t, "exec "+testenv.Need(t, "zsh"))
	a.write(".zshrc", "")
	wantAllRight(t, a.checkTurns(`{"preset": "bash"}`), "zsh ")
}

func TestACancelledTurnCheckRemovesItsFolder(t *testing.T) {
	a := withBashrc(t, `sleep() { :; }; cd() { if [[ $1 != / ]]; then : >~/inside; command sleep 600; fi; builtin cd "$1"; }`)
	temp, inside := t.TempDir(), filepath.Join(a.Dir, "inside")
	a.Env = append(a.Env, "TMPDIR="+temp)
	if err := syscall.Mkfifo(inside, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		_, _ = os.ReadFile(inside) // It returns when the shell is about to enter the folder.
	}()
	_, err := a.host.Call(ctx, harness.Request{Caller: a.Caller, Operation: "check_turns", Input: json.RawMessage(`{"preset": "bash"}`)})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	a.wantNothingLeft(temp)
}

func TestATurnCheckOverSSHAsksWhichShellItIs(t *testing.T) {
	t.Parallel()
	server, client := sshtest.Start(t, sshtest.Options{}), sshtest.NewClient(t)
	client.Add(t, "prod", server)
	a := newAgent(t)
	a.Env = append(a.Env, "HOME="+client.Home)
	a.write(".zshrc", "")
	const preset = "[presets.%s]\nbase = \"ssh\"\nhost = \"prod\"\nexecutable = %q\nenv = { HOME = %q }\n"
	a.write("config.toml", fmt.Sprintf(preset+preset, "far", testenv.Need(t, "zsh"), a.Dir, "csh", testenv.Need(t, "tcsh"), a.Dir))

	check := a.checkTurns(`{"preset": "far"}`)
	wantAllRight(t, check, "zsh ")
	if len(check.Notes) != 1 || !strings.Contains(check.Notes[0], "new host") {
		t.Errorf("the notes are %q", check.Notes)
	}
	a.wantRefusal("check_turns", `{"preset": "csh"}`, "INVALID_ARGS", "csh has an unknown shell")
}
