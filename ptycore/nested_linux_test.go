package ptycore

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/presets"
)

func (d *driver) wantNoHookTyped() {
	d.t.Helper()
	if transcript := d.tail(TailOptions{Since: new(int64(0))}).Output; strings.Contains(transcript, "133;L") {
		d.t.Fatalf("a hook was typed:\n%s", transcript)
	}
}

func TestShellsWithinShellsHaveExitCodes(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	nested := []string{"zsh -f", "dash", "fish --no-config", "env -i bash --norc", "mksh"}
	if os.Geteuid() == 0 {
		nested = append(nested, "su -s /bin/bash nobody")
	}
	for _, command := range nested {
		testenv.Need(t, strings.Fields(command)[0])
		d.run(command, "", 0)
		d.run("sh -c 'echo a; exit 3'", "a\n", 3)
	}
	for range nested {
		if got := d.send("exit 4").Status; got.Kind != Prompt || *got.ExitCode != 4 {
			t.Fatalf("got %+v", got)
		}
	}
	d.run("echo $SHLVL", "1\n", 0)
	if history, _ := d.History(0); len(history) != 3*len(nested)+1 || history[0].Text != nested[0] {
		t.Errorf("the history is %+v", history)
	}
}

func TestWhatCameBeforeANestedPromptIsShown(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	for _, shell := range []string{"dash", "zsh -f", "bash --norc"} {
		testenv.Need(t, strings.Fields(shell)[0])
		d.run("printf abc; exec "+shell, "abc", 0)
	}
	d.run("history", "    1  history\n", 0)
}

func TestLeavingANestedShellReturnsToAProgram(t *testing.T) {
	t.Parallel()
	opts := script(t, "exec "+testenv.Need(t, "python3")+" -q")
	d := drive(t, opts)
	d.is(d.wait(WaitOptions{}), Input)
	for _, leave := range []func() Reply{
		func() Reply { return d.keys("C-d") },
		func() Reply { return d.send("exit") },
	} {
		d.run(`_ = __import__("os").system("exec bash --norc")`, "", 0)
		d.run("false", "", 1)
		if reply := leave(); reply.Status.Kind != Input || !strings.HasSuffix(reply.Output, ">>> ") {
			t.Fatalf("got %+v with output %s", reply.Status, brief(reply.Output))
		}
	}
}

func TestLeavingANestedShellReturnsToOneWithNoHook(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "tcsh"))
	d.is(d.send("bash --norc"), Prompt)
	d.run("false", "", 1)
	if got := d.send("exit").Status; got.Kind != Prompt || got.Certain || got.ExitCode != nil {
		t.Errorf("got %+v", got)
	}
}

func TestASuspendedShellKeepsItsHook(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	d.run("bash --norc", "", 0)
	d.is(d.send("where=inner; suspend"), Prompt)
	d.run("echo [$where]", "[]\n", 0)
	d.run("fg >/dev/null", "", 0)
	d.run("echo [$where]; false", "[inner]\n", 1)
}

func TestAShellThatStartedUnwatchedIsHookedBeforeText(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	d.start("PS1=in'$ ' bash --norc")
	d.shows(0, "in$ ")
	d.run("(exit 3)", "", 3)
}

func TestAStartupFileThatStartsTheShellAgain(t *testing.T) {
	t.Parallel()
	withRC(t, "zsh", "[[ -n $AGAIN ]] || AGAIN=1 exec zsh").run("(exit 3)", "", 3)
	testenv.Need(t, "zsh")
	withRC(t, "bash", "exec zsh -f").run("(exit 3)", "", 3)
}

func TestANewPromptInShGetsTheHookAgainAndNoFalseCode(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "dash"))
	if got := d.send("PS1='new> '; false").Status; got.Kind != Prompt || got.ExitCode != nil {
		t.Fatalf("got %+v", got)
	}
	d.run("false", "", 1)
}

func TestNoHookIsTypedIntoWhatOnlyLooksLikeAShell(t *testing.T) {
	t.Parallel()
	python := testenv.Need(t, "python3")
	for name, command := range map[string]string{
		"a program":                       python + ` -c 'import readline; input("$ ")'`,
		"a program that is called bash":   `(exec -a bash ` + python + ` <<<'print(end="$ ", flush=True); open("/dev/tty").readline()')`,
		"a script":                        `bash -c 'read -ep "$ " a'`,
		"a script from a pipe":            `echo 'read -p "$ " a </dev/tty' | dash`,
		"a script on stdin":               `echo 'read -ep "dir> " a </dev/tty' >script; bash <script`,
		"a start-up file's menu":          `echo 'read -sn1 -p "> " a; exit' >rc; bash --rcfile rc`,
		"a start-up file's edited answer": `echo 'read -ep "Project> " a; exit' >rc; bash --rcfile rc`,
		"a subshell's read":               `(read -ep '$ ' a)`,
		"the shell's own read":            `read -ep '$ ' a`,
		"a start-up file's read":          `echo 'read -p "$ " a; exit' >rc; ENV=rc dash`,
		"a start-up file's one key":       `echo 'read -sn1 -p "Press a key" a; exit' >rc; bash --rcfile rc`,
	} {
		t.Run(name, func(t *testing.T) {
			d := drive(t, cleanShell(t, "bash"))
			d.is(d.send(command), Input)
			if _, err := d.Hook(t.Context(), WaitOptions{}); !errors.Is(err, ErrNotAShell) {
				t.Errorf("error = %v", err)
			}
			d.is(d.send("y"), Prompt)
			d.wantNoHookTyped()
		})
	}
}

func TestBeyondARelayAShellIsHookedOnlyOnRequest(t *testing.T) {
	needNewBash(t, "only bracketed paste tells a relayed prompt from a read, once a line has been typed")
	t.Parallel()
	testenv.Need(t, "script")
	d := drive(t, cleanShell(t, "bash"))
	if got := d.send("script -qec 'bash --norc' /dev/null").Status; got.Kind != Input || !got.Hookable || got.Certain {
		t.Fatalf("got %+v", got)
	}
	d.wantNoHookTyped()
	d.send("false")
	if got := d.must(d.Hook(t.Context(), WaitOptions{})).Status; got.Kind != Prompt || got.ExitCode != nil {
		t.Fatalf("got %+v", got)
	}
	d.run("(exit 3)", "", 3)
	d.run("exit 4", "exit\n", 4)

	d.is(d.send(`script -qec "read -p '$ ' a" /dev/null`), Input)
	if _, err := d.Hook(t.Context(), WaitOptions{}); !errors.Is(err, ErrNotAShell) {
		t.Errorf("error = %v", err)
	}
}

func TestAShellOpenedWithNoHookGetsOneOnlyOnRequest(t *testing.T) {
	t.Parallel()
	for _, hook := range []presets.Hook{"", presets.HookPlain} {
		opts := cleanShell(t, "bash")
		opts.Hook = hook
		d := drive(t, opts)
		d.send("false")
		d.wantNoHookTyped()
		d.is(d.must(d.Hook(t.Context(), WaitOptions{})), Prompt)
		d.run("false", "", 1)
	}
}

func TestAHookThatCannotLoadIsTriedOnceAndSaysWhy(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	reply := d.send("PATH=" + filepath.Join(d.identity.dir, "none") + " $BASH --norc")
	if reply.Status.Kind != Input || !strings.Contains(reply.Output, "stty: command not found") {
		t.Fatalf("got %+v with output %s", reply.Status, brief(reply.Output))
	}
	if reply := d.send("echo a"); !strings.HasPrefix(reply.Output, "a\nbash-") || strings.Contains(reply.Output, "stty") {
		t.Fatalf("got %s", brief(reply.Output))
	}
	if _, err := d.Hook(t.Context(), WaitOptions{}); !errors.Is(err, ErrNotAShell) {
		t.Errorf("error = %v", err)
	}
}

func TestNoHookIsTypedIntoTheSessionsOwnStartupFile(t *testing.T) {
	t.Parallel()
	for shell, rc := range map[string]string{"bash": `read -ep "$ " a`, "zsh": `vared -p "$ " -c a`, "fish": `read -gP '$ ' a`} {
		d := drive(t, configured(t, shell, map[string]string{rcFiles[shell]: rc}))
		d.is(d.wait(WaitOptions{}), Input)
		d.is(d.send("mine"), Prompt)
		d.run("echo $a", "mine\n", 0)
	}
}

func TestUntidyNestedShellsGetAHook(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ command, file, rc string }{
		{"zsh", ".zshrc", "alias -g head='| head'; alias eval=false"},
		{"zsh", ".zshrc", "emulate sh"},
		{"zsh", ".zshrc", `PS1=$'\nupper\n❯ '`},
		{"zsh", ".zshrc", "unsetopt zle"},
		{"bash", ".bashrc", "alias printf=echo; set -u"},
		{"bash --norc --noediting", "none", ""},
		{"bash --norc | cat", "none", ""},
		{"fish", fishConfig, "set fish_greeting; abbr -a eval echo; alias head 'head -5'"},
	} {
		t.Run(test.command, func(t *testing.T) {
			testenv.Need(t, strings.Fields(test.command)[0])
			d := drive(t, configured(t, "bash", map[string]string{test.file: test.rc}, "--norc"))
			d.run(test.command, "", 0)
			d.run("sh -c 'echo a; exit 3'", "a\n", 3)
		})
	}
	want := "a\n"
	if testenv.OldBash() {
		want += "x$ " // Nothing tells where its prompt begins.
	}
	withRC(t, "bash", `readonly PS1='x$ ' PROMPT_COMMAND=true`).run("echo a; (exit 3)", want, 3)
}

func TestAHookThatIsAskedForLateIsStillGiven(t *testing.T) {
	t.Parallel()
	d := driveIn(t, registryWithProbe(t, false), cleanShell(t, "bash"))
	d.run("mkfifo gate", "", 0)
	d.is(d.send("printf 'total 5$ '; cat gate"), Input)
	if _, err := d.Hook(t.Context(), WaitOptions{}); !errors.Is(err, ErrNotAShell) {
		t.Errorf("error = %v", err)
	}
	from := d.Info().Cursor
	d.release()
	d.shows(from, ";n=1;")
	d.is(d.wait(WaitOptions{}), Prompt)
	d.run("echo a; false", "a\n", 1)
}

func TestNoHookIsTypedIntoAnUnfinishedCommand(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash --norc", "zsh -f"} {
		testenv.Need(t, strings.Fields(shell)[0])
		d := drive(t, cleanShell(t, "bash"))
		d.is(d.send("PS1='staging: ' "+shell), Input) // That could be a start-up file's question.
		d.is(d.send(`echo "first`), Input)
		d.wantNoHookTyped()
		if got := d.send(`second"`).Output; !strings.HasPrefix(got, "first\nsecond\n") {
			t.Errorf("%s: got %s", shell, brief(got))
		}
		if got := d.send("false").Status; got.Kind != Prompt || got.ExitCode != nil { // The same line again is a prompt.
			t.Errorf("%s: got %+v", shell, got)
		}
		d.run("false", "", 1)
	}
}

func TestTwoWaitsBothSeeANestedShellsPrompt(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	for range 20 {
		d.start("sh")
		var waits sync.WaitGroup
		for range 2 {
			waits.Go(func() {
				if reply, err := d.Wait(t.Context(), WaitOptions{}); err != nil || reply.Status.Kind != Prompt {
					t.Errorf("got %+v, %v", reply.Status, err)
				}
			})
		}
		waits.Wait()
		d.run("exit 3", "", 3)
	}
}
