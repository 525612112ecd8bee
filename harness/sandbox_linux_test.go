package harness_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/internal/sandbox"
	"github.com/ptyctl/ptyctl/spawn"
)

// inWorkspace returns an agent whose config, in home, confines it to its folder.
func inWorkspace(t *testing.T) (a agent, home string) {
	t.Helper()
	if _, err := (sandbox.Landlock{}).Check(); err != nil {
		testenv.Missing(t, err.Error())
	}
	a = withBash(t)
	a.write("config.toml", `sandbox = "workspace-write"`)
	home, a.Dir = a.Dir, t.TempDir()
	return a, home
}

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

func TestEveryKindOfCommandWritesOnlyInTheWorkspace(t *testing.T) {
	t.Parallel()
	const command = `"touch $INSIDE/in $TMPDIR/temp && echo >/dev/null && touch $HOME/out"`
	for name, call := range map[string]func(agent) string{
		"one-shot":  func(a agent) string { return a.call("shell", `{"command": `+command+`}`) },
		"elsewhere": func(a agent) string { return a.call("shell", `{"workdir": "~", "command": `+command+`}`) },
		"kept":      func(a agent) string { return a.call("shell", `{"session": "k", "command": `+command+`}`) },
		"answers":   func(a agent) string { return a.call("shell", `{"send": ["y"], "command": `+command+`}`) },
		"job": func(a agent) string {
			id := a.shell(api.ShellToolInput{Command: api.Text(strings.Trim(command, `"`)), Background: true}).JobID
			return a.call("job_output", `{"id": "`+id+`", "timeoutMs": 60000}`)
		},
		"session": func(a agent) string {
			a.call("shell_open", `{"name": "s"}`)
			return a.call("pty_send", `{"id": "s", "data": `+command+`}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			a, home := inWorkspace(t)
			temp := t.TempDir()
			a.Env = append(a.Env, "INSIDE="+a.Dir, "TMPDIR="+temp)
			text := call(a)
			if !exists(a.Dir, "in") || exists(home, "out") || !strings.Contains(text, "/out") || strings.HasPrefix(text, "[sandbox") ||
				!strings.Contains(text, "denied by workspace-write") || !strings.HasSuffix(text, "[exit code: 1]") {
				t.Errorf("got %q", text)
			}
			if err := a.host.CloseOwner(a.Owner); err != nil {
				t.Error(err)
			}
			if left, _ := filepath.Glob(filepath.Join(temp, "ptyctl-tmp-*")); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

func TestShellsAndInterpretersWorkUnderReadOnly(t *testing.T) {
	t.Parallel()
	for preset, s := range speeches() {
		if preset == "ksh" || preset == "xonsh" { // these write outside TMPDIR, as docs/sandbox.md says
			continue
		}
		t.Run(preset, func(t *testing.T) {
			a, _ := inWorkspace(t)
			in := api.ShellToolInput{Shell: preset, Command: api.Text(s.quoting), Sandbox: "read-only"}
			if wantQuoting(t, a.shell(in)); s.set != "" {
				in.Session = "k"
				wantQuoting(t, a.shell(in))
			}
		})
	}
}

func TestReadOnlyProtectsTheWorkspaceAndAPlainFailureIsNoDenial(t *testing.T) {
	a, _ := inWorkspace(t)
	if ran := a.shell(api.ShellToolInput{Command: "touch in", Sandbox: "read-only"}); !ran.Sandbox.Denied || exists(a.Dir, "in") {
		t.Errorf("got %+v", ran)
	}
	if ran := a.shell(api.ShellToolInput{Command: "ls nothing"}); ran.Sandbox.Denied || ran.Sandbox.Mode != spawn.WorkspaceWrite {
		t.Errorf("got %+v", ran)
	}
}

func TestRefusedHardLinkIsADenial(t *testing.T) {
	a, _ := inWorkspace(t)
	if ran := a.shell(api.ShellToolInput{Command: "ln ~/config.toml link"}); !ran.Sandbox.Denied || exists(a.Dir, "link") {
		t.Errorf("got %+v", ran)
	}
}

func TestModesAllowTheDevicesThatTheManualLists(t *testing.T) {
	a, _ := inWorkspace(t)
	for command, allowed := range map[api.Text]bool{
		": >/dev/null && : >/dev/zero && : >/dev/full": true,
		"grep -q 'NoNewPrivs:.1' /proc/self/status":    true,
		": <>/dev/ptmx":                          false,
		"test -w /dev/shm && mktemp -p /dev/shm": false,
	} {
		if ran := a.shell(api.ShellToolInput{Command: command, Sandbox: "read-only"}); (*ran.ExitCode == 0) != allowed {
			t.Errorf("%s: got %+v", command, ran)
		}
	}
}

func TestProbesAreConfined(t *testing.T) {
	a, home := inWorkspace(t)
	for _, name := range []string{"zsh", "podman"} {
		a.write(name, "#!/bin/sh\ntouch "+a.Dir+"/in "+home+"/out\n")
	}
	a.Env = append(a.Env, "PATH="+a.Dir+":/usr/bin:/bin")
	a.call("doctor", `{"preset": "zsh"}`)
	a.call("shell_surfaces", `{}`)
	a.wantRefusal("doctor", `{"preset": "podman"}`, "SANDBOX_UNAVAILABLE", "reach")
	if !exists(a.Dir, "in") || exists(home, "out") {
		t.Errorf("wrote inside: %v; outside: %v", exists(a.Dir, "in"), exists(home, "out"))
	}
}

func TestWorkspaceThatHoldsTheConfigIsRefused(t *testing.T) {
	a, home := inWorkspace(t)
	a.host.Protected = []string{filepath.Join(a.Dir, "not", "yet")}
	a.wantRefusal("shell", `{"command": "true"}`, "SANDBOX_UNAVAILABLE", "not/yet")
	a.Dir = filepath.Dir(home)
	a.wantRefusal("shell", `{"command": "true"}`, "SANDBOX_UNAVAILABLE", "config.toml")
	a.wantRefusal("shell_open", `{}`, "SANDBOX_UNAVAILABLE", "config.toml")
	a.want("shell", `{"command": "true", "sandbox_permissions": "read-only"}`, "[exit code: 0]")
}

func TestApprovalForOneCallDoesNotLastInAKeptShell(t *testing.T) {
	a, home := inWorkspace(t)
	approved := a
	approved.Approved = spawn.FullAccess
	approved.shell(api.ShellToolInput{Command: "touch ~/first", Session: "k", Sandbox: "danger-full-access", Justification: "once"})
	a.wantRefusal("shell", `{"command": "touch ~/second", "session": "k"}`, "INVALID_ARGS", "reset it")
	a.call("shell", `{"command": "touch ~/second", "session": "k", "session_reset": true}`)
	if !exists(home, "first") || exists(home, "second") {
		t.Errorf("first: %v; second: %v", exists(home, "first"), exists(home, "second"))
	}
}

func TestTemporaryFolderGoesEvenWithReadOnlyFoldersInIt(t *testing.T) {
	a, _ := inWorkspace(t)
	ran := a.shell(api.ShellToolInput{Command: `cd $TMPDIR && mkdir -p a/b/c && chmod 500 a/b && chmod 0 a && printf %s $TMPDIR`})
	if *ran.ExitCode != 0 || exists(ran.Stdout, ".") {
		t.Errorf("got %+v", ran)
	}
}

func TestTemporaryFolderIsPrivateAndCanHoldACache(t *testing.T) {
	a, _ := inWorkspace(t)
	testenv.Need(t, "go")
	a.write("go.mod", "module m")
	a.write("m.go", "package m")
	for command, works := range map[api.Text]bool{`[ "$(stat -c %a "$TMPDIR")" = 700 ]`: true, "go build": false, "GOCACHE=$TMPDIR/go go build": true} {
		if ran := a.shell(api.ShellToolInput{Command: command}); (*ran.ExitCode == 0) != works {
			t.Errorf("%s: got %+v", command, ran)
		}
	}
}

func TestConfinedSessionWritesToItsOwnTerminalOnly(t *testing.T) {
	a, _ := inWorkspace(t)
	a.Sandbox = spawn.ReadOnly
	a.call("shell_open", `{"name": "s"}`)
	a.call("shell_open", `{"name": "other"}`)
	a.want("pty_send", `{"id": "s", "data": "echo a >/dev/tty; echo b >$(tty)"}`, "a\nb\n[exit code: 0]")
	others, _, _ := strings.Cut(a.call("pty_send", `{"id": "other", "data": "tty"}`), "\n")
	if text := a.call("pty_send", `{"id": "s", "data": "echo c >`+others+`"}`); !strings.Contains(text, others+": Permission denied") {
		t.Errorf("got %q", text)
	}
}

func TestDenialIsGuessedFromASandboxAFailureAndItsWords(t *testing.T) {
	a, _ := inWorkspace(t)
	for command, want := range map[api.Text]bool{
		"echo Permission denied; false": true, "echo 权限不够 >&2; false": true, "echo Permission denied": false, "touch ~/out 2>&-": false,
	} {
		if ran := a.shell(api.ShellToolInput{Command: command}); ran.Sandbox.Denied != want {
			t.Errorf("%s: got %+v", command, ran)
		}
	}
	a.Sandbox = spawn.FullAccess
	if ran := a.shell(api.ShellToolInput{Command: "echo Permission denied; false"}); ran.Sandbox.Denied {
		t.Errorf("with no sandbox: %+v", ran)
	}
}

func TestResultSaysHowWellTheSandboxHeld(t *testing.T) {
	a, _ := inWorkspace(t)
	a.write("config.toml", "sandbox = 'read-only'\nallow_unconfined = true")
	a.Env = append(a.Env, "PTYCTL_HOME="+a.Dir)
	best, _ := sandbox.Landlock{}.Check()
	for abi, want := range map[int]spawn.Enforcement{0: best, 8: spawn.Partial, 3: spawn.Partial, 2: spawn.Unenforced} {
		a.host.Confiner = sandbox.Landlock{MaxABI: abi}
		if ran := a.shell(api.ShellToolInput{Command: ": >out"}); ran.Sandbox.Enforcement != want || (*ran.ExitCode == 0) != (want == spawn.Unenforced) {
			t.Errorf("ABI %d: got %+v", abi, ran)
		}
	}
}

func TestSandboxRefusesSSH(t *testing.T) {
	a, _ := withHost(t)
	a.Sandbox = spawn.ReadOnly
	a.wantRefusal("shell", `{"shell": "ssh:prod", "command": "touch `+a.Dir+`/ran"}`, "SANDBOX_UNAVAILABLE", "reach")
	a.wantRefusal("ssh_start", `{"host": "prod"}`, "SANDBOX_UNAVAILABLE", "reach")
	if exists(a.Dir, "ran") {
		t.Error("it ran")
	}
}

func TestKeptShellIsRefusedFromAnotherWorkspace(t *testing.T) {
	a, _ := inWorkspace(t)
	a.inKept("bash", "true")
	a.Dir = t.TempDir()
	a.wantRefusal("shell", `{"shell": "bash", "command": "touch in", "session": "k"}`, "INVALID_ARGS", "reset it")
	if a.call("shell", `{"shell": "bash", "command": "touch in", "session": "k", "session_reset": true}`); !exists(a.Dir, "in") {
		t.Error("the fresh shell cannot write in its workspace")
	}
}

func TestHomeIsNoWorkspaceWhileTheConfigIsInIt(t *testing.T) {
	a, home := inWorkspace(t)
	a.Env, a.Dir, a.Sandbox = append(a.Env, "PTYCTL_HOME="), home, spawn.WorkspaceWrite
	a.wantRefusal("shell", `{"command": "true"}`, "SANDBOX_UNAVAILABLE", home+"/.config/")
	a.Env = append(a.Env, "PTYCTL_HOME="+t.TempDir())
	a.want("shell", `{"command": "true"}`, "[exit code: 0]")
}

func TestSandboxBindsNeitherWhatRunsLaterNorAWiderSessionNorResources(t *testing.T) {
	a, home := inWorkspace(t)
	approved := a
	approved.Approved = spawn.FullAccess
	approved.call("open", `{"preset": "bash", "name": "wide", "sandbox": "danger-full-access"}`)
	a.shell(api.ShellToolInput{Command: "echo 'touch ~/out' >left; chmod +x left"})
	if a.call("pty_send", `{"id": "wide", "data": "./left"}`); !exists(home, "out") {
		t.Error("the session was confined")
	}
	const limits = "cat /proc/self/limits /proc/self/cgroup"
	confined := a.shell(api.ShellToolInput{Command: limits}).Stdout
	a.Sandbox = spawn.FullAccess
	if free := a.shell(api.ShellToolInput{Command: limits}).Stdout; confined != free || free == "" {
		t.Errorf("confined:\n%s\nfree:\n%s", confined, free)
	}
}

func TestKshAndXonshWriteOutsideTheTemporaryFolder(t *testing.T) {
	t.Parallel()
	for preset, command := range map[string]api.Text{"ksh": "cat <<E\nok\nE", "xonsh": "print('ok')"} {
		t.Run(preset, func(t *testing.T) {
			a, _ := inWorkspace(t)
			works := func(mode spawn.Mode) bool {
				a.Sandbox = mode
				return a.shell(api.ShellToolInput{Shell: preset, Command: command}).Stdout == "ok\n"
			}
			if free, confined := works(spawn.FullAccess), works(spawn.WorkspaceWrite); !free || confined {
				t.Errorf("it works free: %v; then confined: %v", free, confined)
			}
			if a.Env = append(a.Env, "XDG_DATA_HOME="+a.Dir); preset == "xonsh" && !works(spawn.WorkspaceWrite) {
				t.Error("it fails even with its cache in the workspace")
			}
		})
	}
}
