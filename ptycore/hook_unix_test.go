//go:build unix

package ptycore

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/presets"
)

// configured returns the options for a shell that reads these files from its home.
func configured(t *testing.T, shell string, files map[string]string, args ...string) Options {
	t.Helper()
	opts := cleanShell(t, shell)
	opts.Spec.Args = args
	home := strings.TrimPrefix(opts.Spec.Env[0], "HOME=")
	for name, content := range files {
		writeFile(t, filepath.Join(home, name), content)
	}
	opts.Spec.Env = append(opts.Spec.Env, "XDG_CONFIG_HOME="+filepath.Join(home, ".config"), "skip_global_compinit=1")
	return opts
}

const (
	fishConfig = ".config/fish/config.fish"
	nuConfig   = ".config/nushell/config.nu"
	pwshConfig = ".config/powershell/profile.ps1"
)

func TestTheUsersPromptAndHooksKeepWorking(t *testing.T) {
	t.Parallel()
	fish := `echo welcome; function fish_prompt; echo "mine $status> "; end; function fish_right_prompt; echo right; end
		function noise --on-event fish_prompt; echo hooked; end`
	for _, test := range []struct{ shell, file, content string }{
		{"bash", ".bashrc", `echo welcome; set -u; PROMPT_COMMAND='code=$?; echo hooked'; PS1='mine $code> '; PS0='starting\n'`},
		{"zsh", ".zshrc", `echo welcome; setopt nounset; noise() { echo hooked }; precmd_functions=(noise); preexec() { echo starting }; PS1='mine %?> ' RPS1=right`},
		{"fish", fishConfig, fish},
		{"fish4", fishConfig, fish},
		{"nu", nuConfig, `print welcome; $env.config.hooks.pre_prompt = [{|| print hooked }]; $env.PROMPT_COMMAND = {|| $"mine ($env.LAST_EXIT_CODE)" }`},
		{"pwsh", pwshConfig, `'welcome'; Set-StrictMode -Version Latest; function prompt { $ok = $?; Write-Host hooked; "mine $(if ($ok) { 0 } else { $LASTEXITCODE })> " }`},
	} {
		t.Run(test.shell, func(t *testing.T) {
			d := drive(t, configured(t, test.shell, map[string]string{test.file: test.content}))
			d.is(d.wait(WaitOptions{}), Prompt)
			d.run("sh -c 'echo a; exit 3'", "a\n", 3)
			d.run("echo b", "b\n", 0)
			transcript := d.tail(TailOptions{}).Output
			for _, want := range []string{"welcome", "hooked", "mine 3> ", "echo b"} {
				if !strings.Contains(transcript, want) {
					t.Errorf("the transcript lacks %q:\n%s", want, transcript)
				}
			}
		})
	}
}

func TestStarship(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	testenv.Need(t, "starship")
	for _, test := range []struct{ shell, file, content string }{
		{"bash", ".bashrc", `eval "$(starship init bash)"`},
		{"zsh", ".zshrc", `eval "$(starship init zsh)"`},
		{"fish", fishConfig, `starship init fish | source`},
		{"fish4", fishConfig, `starship init fish | source`},
		{"pwsh", pwshConfig, `Invoke-Expression (&starship init powershell)`},
	} {
		t.Run(test.shell, func(t *testing.T) {
			d := drive(t, configured(t, test.shell, map[string]string{
				test.file: test.content, ".config/starship.toml": "format = \"star$status\\n❯ \"\nright_format = 'right'\n[status]\ndisabled = false\nformat = ' $status'",
			}))
			d.is(d.wait(WaitOptions{}), Prompt)
			d.run("sh -c 'echo a; exit 3'", "a\n", 3)
			d.run(test.content, "", 0)
			d.run("echo b", "b\n", 0)
			if transcript := d.tail(TailOptions{}).Output; !strings.Contains(transcript, "star 3") {
				t.Errorf("the prompt did not get the exit code:\n%s", transcript)
			}
		})
	}
}

func TestAThemeThatRedrawsItsPromptLater(t *testing.T) {
	d := drive(t, configured(t, "zsh", map[string]string{".zshrc": `
		redraw() { zle -F $1; exec {1}<&-; PS1=$'branch main\nlate> '; zle reset-prompt }
		zle -N redraw
		precmd() { PS1=$'...\nearly> '; exec {fd}< <(echo); zle -Fw $fd redraw }`}))
	for range 3 {
		from := d.Info().Cursor
		d.run("echo a; false", "a\n", 1)
		for reply, err := range d.Follow(t.Context(), TailOptions{Since: &from, Raw: true}) {
			if d.must(reply, err); strings.HasSuffix(strings.TrimSpace(d.screenNow()), "late>") {
				break
			}
		}
	}
}

func TestZshPluginsDoNotRewriteACommand(t *testing.T) {
	t.Parallel()
	d := drive(t, configured(t, "zsh", map[string]string{".zshrc": `
		autoload -Uz bracketed-paste-magic url-quote-magic
		zle -N bracketed-paste bracketed-paste-magic
		zle -N self-insert url-quote-magic`}))
	d.run("echo http://a/b; echo c", "http://a/b\nc\n", 0)
	d.run("bindkey -v", "", 0)
	d.run("echo http://a/b; echo c", "http://a/b\nc\n", 0)
}

func TestZshsQuestionAboutSpellingIsShown(t *testing.T) {
	t.Parallel()
	d := drive(t, configured(t, "zsh", map[string]string{".zshrc": "setopt correct"}))
	if reply := d.send("ehco a"); reply.Status.Kind != Input || !strings.HasPrefix(reply.Output, "zsh: correct 'ehco'") {
		t.Fatalf("got %+v with output %s", reply.Status, brief(reply.Output))
	}
	if reply := d.keys("y"); reply.Status.Kind != Prompt || !strings.HasSuffix(reply.Output, "\na\n") {
		t.Fatalf("got %+v with output %s", reply.Status, brief(reply.Output))
	}
}

func TestTheHookIsNotTypedIntoAQuestionOfANewShell(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows that a shell has replaced itself")
	}
	t.Parallel()
	d := drive(t, cleanShell(t, "bash"))
	d.run(`echo 'read -ep "Project: " answer' > rc`, "", 0)
	d.is(d.send("exec bash --rcfile rc"), Input)
	d.is(d.send("mine"), Prompt)
	d.run("echo $answer", "mine\n", 0)
}

func TestAPromptThatFails(t *testing.T) {
	t.Parallel()
	for shell, command := range map[string]string{
		"pwsh": "function prompt { throw 'broken' }",
		"zsh":  "precmd() { return 1 }; precmd_functions=(); set -x",
		"bash": "PROMPT_COMMAND='nosuchcommand; )'",
		"fish": "function fish_prompt; nosuchcommand; end",
	} {
		t.Run(shell, func(t *testing.T) {
			if shell == "bash" {
				needNewBash(t, "what a replaced PROMPT_COMMAND prints comes before the mark, and so shows")
			}
			d := drive(t, cleanShell(t, shell))
			d.is(d.send(command), Prompt)
			for range 2 {
				reply := d.send("sh -c 'echo test; exit 3'")
				reply.Output = regexp.MustCompile(`^\+.*> sh -c .*\n`).ReplaceAllString(reply.Output, "") // zsh's trace of it
				d.finished(reply, "test\n", 3)
			}
		})
	}
}

func TestPowerShellNeverReusesAnExitCode(t *testing.T) {
	t.Parallel()
	d := drive(t, cleanShell(t, "pwsh"))
	d.run("sh -c 'exit 2'", "", 2)
	d.run("$LASTEXITCODE", "2\n", 0)
	d.run("Get-Item nope -ErrorAction SilentlyContinue", "", 1)
	d.run("sh -c 'exit 2'", "", 2)
}

func TestEveryShellGives128PlusTheSignal(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish", "nu", "pwsh", "dash", "mksh", "busybox", "ksh"} {
		t.Run(shell, func(t *testing.T) {
			reply := drive(t, cleanShell(t, shell)).send("sh -c 'kill -9 $$'")
			if code, _ := reply.Status.Code(); code != 137 {
				t.Errorf("got %d: %+v", code, reply)
			}
		})
	}
}

func TestChildShellsDoNotInheritTheHook(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish", "nu", "dash"} {
		t.Run(shell, func(t *testing.T) {
			d := drive(t, cleanShell(t, shell))
			if reply := d.send(`sh -c 'env | grep -e 133.\[A-D\] -e ptyctl-hook -e __ptyctl'`); reply.Output != "" {
				t.Errorf("children get %q", reply.Output)
			}
		})
	}
}

func TestStartupFiles(t *testing.T) {
	files := map[string]string{
		".bashrc": "read+=rc", ".bash_profile": "read+=profile", "other": "read+=other",
		".zshenv": "read+=env; ZDOTDIR=~/z", "z/.zprofile": "read+=profile", "z/.zshrc": "read+=rc",
	}
	for want, argv := range map[string][]string{
		"rc": {"bash", "-i"}, "profile": {"bash", "-il"}, "": {"bash", "--login", "--norc"},
		"envrc": {"zsh", "-i"}, "envprofilerc": {"zsh", "-l"},
	} {
		drive(t, configured(t, argv[0], files, argv[1:]...)).run("echo $read", want+"\n", 0)
	}
}

func TestAQuestionFromAStartupFileIsShown(t *testing.T) {
	d := drive(t, configured(t, "zsh", map[string]string{".zshrc": "read -k 1 '?Update? '"}))
	if reply := d.wait(WaitOptions{}); reply.Status.Kind != Input || reply.Status.Prompt != "Update? " {
		t.Fatalf("got %+v", reply)
	}
	d.is(d.keys("n"), Prompt)
	d.run("echo ok", "ok\n", 0)
}

func TestTheHookLeavesNoFile(t *testing.T) {
	opts, temp := cleanShell(t, "bash"), t.TempDir()
	t.Setenv("TMPDIR", temp)
	d := drive(t, opts)
	if left, _ := os.ReadDir(temp); len(left) > 0 || d.opened.Status.Kind != Prompt {
		t.Errorf("at %+v, %v is left", d.opened.Status, left)
	}
}

func TestTheFolderIsReported(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish", "nu", "pwsh", "dash"} {
		t.Run(shell, func(t *testing.T) {
			d := drive(t, cleanShell(t, shell))
			want := filepath.Join(d.identity.dir, "a b;cwd=%41 中文")
			writeFile(t, filepath.Join(want, "file"), "")
			if got := d.send("cd '" + want + "'").Status; got.Cwd != want || d.Info().Cwd != want {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestTheSessionsOwnMarksReplayedChangeNothing(t *testing.T) {
	d := drive(t, cleanShell(t, "bash"))
	d.run("true", "", 0)
	writeFile(t, filepath.Join(d.identity.dir, "log"), d.tail(TailOptions{Raw: true}).Output)
	if reply := d.send("cat log; sleep 0.2; echo end; (exit 3)"); *reply.Status.ExitCode != 3 || !strings.HasSuffix(reply.Output, "end\n") {
		t.Errorf("got %+v", reply)
	}
}

// This is also the path of a shell behind wsl.exe, in a container, or under Wine.
func TestAShellWithoutMarksGivesAnUncertainPrompt(t *testing.T) {
	t.Parallel()
	for _, noProbe := range []bool{false, true} {
		for _, shell := range []string{"bash", "dash", "tcsh"} {
			r, opts := registryWithProbe(t, !noProbe), cleanShell(t, shell)
			opts.Hook = presets.HookPlain
			d := driveIn(t, r, opts)
			for _, step := range [][2]string{{"echo hello", "hello\n"}, {"echo a\nsleep 0.1; echo b", "a\nb\n"}, {"cd /", ""}} {
				reply := d.send(step[0])
				if status := reply.Status; status.Kind != Prompt || status.Certain || status.ExitCode != nil || reply.Output != step[1] {
					t.Errorf("%s, no probe %v: got %+v", shell, noProbe, reply)
				}
			}
		}
	}
}

func TestAShellToldToRunAScriptGetsNoHook(t *testing.T) {
	opts := cleanShell(t, "bash")
	opts.Spec.Args = slices.Concat(opts.Spec.Args, []string{"-c", "echo $0", "name"})
	if got := drive(t, opts).wait(WaitOptions{Exit: true}); got.Output != "name\n" {
		t.Errorf("got %+v", got)
	}
}

// An attached terminal takes each mark A for a prompt that one can jump to.
func TestOnlyAPromptHasMarkA(t *testing.T) {
	for _, name := range []string{"bash", "zsh", "dash"} {
		t.Run(name, func(t *testing.T) {
			d := drive(t, cleanShell(t, name))
			from := d.Info().Cursor
			d.send("if true")
			d.run("then printf out; fi", "out", 0)
			if raw := d.tail(TailOptions{Raw: true, Since: &from}).Output; strings.Count(raw, "]133;A") > 1 {
				t.Errorf("one prompt has come, in %q", raw)
			}
		})
	}
}
