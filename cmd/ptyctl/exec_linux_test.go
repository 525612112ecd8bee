package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/internal/sandbox"
)

func TestExecTakesLittleMemoryForAGigabyte(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	u := newUser(t)
	u.env = append(u.env, "TMPDIR="+t.TempDir())
	u.program = staticBuild(t) // the race detector would multiply its memory
	for flag, atLeast := range map[string]byteCounter{"--json": 64 << 10, "--json=false": 1e9} {
		var printed byteCounter
		cmd := u.command("exec", flag, "--shell=sh", "head -c 1000000000 /dev/zero; grep VmHWM /proc/$PPID/status >peak")
		cmd.Stdout = &printed
		if err := cmd.Run(); err != nil || printed < atLeast {
			t.Fatalf("%s: %v; printed %d bytes", flag, err, printed)
		}
		var peakKiB int
		peak, _ := os.ReadFile(filepath.Join(u.dir, "peak"))
		if _, err := fmt.Sscanf(string(peak), "VmHWM: %d", &peakKiB); err != nil || peakKiB >= 64<<10 {
			t.Errorf("%s: the peak memory is %d KiB (%v), want under 64 MiB", flag, peakKiB, err)
		}
		t.Logf("%s: peak memory: %d KiB", flag, peakKiB)
	}
}

func TestCtrlCEndsTheCommandsTree(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--promote=false", "--promote", "--keep=k"} {
		cmd := newUser(t).command("exec", "--shell=sh", flag, "trap 'echo bye; exit' TERM; sleep 300 & echo $!; wait")
		stdout, err := cmd.StdoutPipe()
		if err != nil || cmd.Start() != nil {
			t.Fatal("it did not start")
		}
		output := bufio.NewReader(stdout)
		pid, _ := output.ReadString('\n')
		_ = cmd.Process.Signal(syscall.SIGINT)
		rest, _ := io.ReadAll(output)
		status, _ := exitStatus(cmd.Wait())
		if cmdline, _ := os.ReadFile("/proc/" + strings.TrimSpace(pid) + "/cmdline"); status != 130 || string(rest) != "bye\n" || len(cmdline) > 0 {
			t.Errorf("%s: status %d, last words %q, still running %q", flag, status, rest, cmdline)
		}
	}
}

func TestTimeoutLeavesNoContainer(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	u, podman := podmanUser(t)
	const shell = "--shell=podman:localhost/tiny:latest"
	u.run("config", "set", "grace", "200ms")
	u.run("exec", shell, "--keep=k", "x=7")
	if got := u.run("exec", shell, "--keep=k", "echo $x"); got != "7" {
		t.Errorf("the kept shell printed %q", got)
	}
	if got := u.shell().run("-c", `printf 'a\na\n' | ptyctl exec -i "$0" 'busybox uniq -c'`, shell); got != "2 a" {
		t.Errorf("with --stdin it printed %q", got)
	}
	for _, keep := range []string{"", "k"} {
		if _, notes, status := u.try("exec", shell, "--keep="+keep, "--timeout=2s", "trap '' TERM; busybox sleep 600"); status != statusTimedOut {
			t.Errorf("status %d: %s", status, notes)
		}
	}
	if names := podman.run("ps", "--all", "--format={{.Names}}"); names != "" {
		t.Errorf("left behind: %s", names)
	}
}

// confinedUser works in a folder of its own, under workspace-write.
func confinedUser(t *testing.T) (u user, home string) {
	t.Helper()
	t.Parallel()
	if _, err := (sandbox.Landlock{}).Check(); err != nil {
		testenv.Missing(t, err.Error())
	}
	u = newUser(t)
	home, u.dir = u.dir, t.TempDir()
	u.env = append(u.env, "SHELL="+testenv.Need(t, "bash"))
	return u, home
}

func wantFiles(t *testing.T, dir string, want map[string]bool) {
	t.Helper()
	for name, there := range want {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != there {
			t.Errorf("%s: should exist: %v; stat: %v", name, there, err)
		}
	}
}

func TestWorkspaceWriteHoldsInExecAndInOpen(t *testing.T) {
	u, home := confinedUser(t)
	if _, notes, status := u.try("exec", "--sandbox=workspace-write", "touch exec ~/exec"); status != 1 || !strings.Contains(notes, "denied by the workspace-write sandbox") {
		t.Errorf("status %d: %s", status, notes)
	}
	job := u.run("exec", "--sandbox=workspace-write", "--background", "touch ~/exec")
	if _, notes, status := u.try("jobs", "wait", job); status != 1 || !strings.Contains(notes, "denied by the workspace-write sandbox") {
		t.Errorf("the job's status is %d: %s", status, notes)
	}
	opened := runJSON[api.Opened](u, "open", "--sandbox=workspace-write")
	if _, notes, status := u.try("send", opened.SessionID, "touch open ~/open"); status != 1 || !strings.Contains(notes, "--sandbox danger-full-access") {
		t.Errorf("status %d: %s; %+v", status, notes, opened.Sandbox)
	}
	wantFiles(t, u.dir, map[string]bool{"exec": true, "open": true})
	wantFiles(t, home, map[string]bool{"exec": false, "open": false})
}

func TestConfinedCommandCannotGetOutThroughPtyctl(t *testing.T) {
	u, home := confinedUser(t)
	u.run("open", "--name=free")
	u.run("config", "set", "sandbox", "workspace-write")
	for _, command := range []string{
		"ptyctl send free 'touch ~/out'",
		"ptyctl config set sandbox danger-full-access",
		"rm ~/config.toml",
		"PTYCTL_HOME=$PWD ptyctl exec 'touch ~/out'",
	} {
		if _, _, status := u.try("exec", command); status == 0 {
			t.Errorf("%s succeeded", command)
		}
	}
	wantFiles(t, home, map[string]bool{"out": false})
	if config, _ := os.ReadFile(filepath.Join(home, "config.toml")); !strings.Contains(string(config), "workspace-write") {
		t.Errorf("the config is %q", config)
	}
	u.dir = filepath.Join(home, "daemon")
	for _, keep := range []string{"", "k"} {
		if output, _, _ := u.try("exec", "--json", "--keep="+keep, "true"); !strings.Contains(output, "SANDBOX_UNAVAILABLE") {
			t.Errorf("in the daemon's folder: %s", output)
		}
	}
}

func TestWiderSandboxIsAskedForOnTheTerminalOnly(t *testing.T) {
	u, home := confinedUser(t)
	// One ptyctl gives another a terminal, and plays the person.
	person := newUser(t)
	u.run("config", "set", "sandbox", "read-only")
	if output, _, status := u.try("exec", "--json", "--sandbox=danger-full-access", "touch ~/unasked"); status != statusFailed || !strings.Contains(output, "APPROVAL_REQUIRED") {
		t.Errorf("with no terminal: status %d, %s", status, output)
	}
	for _, answer := range []string{"n", "y"} {
		output, _, _ := person.try("exec", "--shell=sh", "--env=PTYCTL_HOME="+home, "--answer="+answer,
			"ptyctl exec --keep=k --sandbox=danger-full-access 'touch "+home+"/"+answer+"'")
		if !strings.Contains(output, "Run this with danger-full-access?") {
			t.Errorf("the terminal showed %q", output)
		}
	}
	for _, redirection := range []string{"</dev/null", "2>&1 | cat"} {
		output, _, _ := person.try("exec", "--shell=sh", "--env=PTYCTL_HOME="+home, "--answer=y",
			"ptyctl exec --sandbox=danger-full-access 'touch "+home+"/unasked' "+redirection)
		if !strings.Contains(output, "nobody has approved it") {
			t.Errorf("with %s the terminal showed %q", redirection, output)
		}
	}
	wantFiles(t, home, map[string]bool{"unasked": false, "n": false, "y": true})

	// A caller that is not itself confined needs nobody's yes.
	u.run("config", "set", "sandbox", "danger-full-access")
	u.run("exec", "touch ~/free")
}

func TestWorkspaceOverMCPIsTheServersFolder(t *testing.T) {
	u, home := confinedUser(t)
	first := u
	first.dir = t.TempDir()
	first.run("list") // The daemon starts elsewhere.
	u.run("config", "set", "sandbox", "workspace-write")
	u.agent().call("shell", `{"workdir": "`+first.dir+`", "command": "touch out ~/out `+u.dir+`/in"}`, "denied by workspace-write")
	wantFiles(t, u.dir, map[string]bool{"in": true})
	wantFiles(t, first.dir, map[string]bool{"out": false})
	wantFiles(t, home, map[string]bool{"out": false})
}

func TestKeysAndWaitNoteADenialToo(t *testing.T) {
	u, _ := confinedUser(t)
	id := u.run("open", "bash", "--clean", "--sandbox=read-only")
	u.run("send", id, "read; touch out")
	_, afterKeys, _ := u.try("keys", id, "Enter")
	u.shell().run("-c", "mkfifo gate")
	u.run("send", id, "echo $((6 * 7))x; cat gate; touch out", "--until=42x")
	u.shell().run("-c", ": >gate")
	_, afterWait, _ := u.try("wait", id)
	if want := "denied by the read-only sandbox"; !strings.Contains(afterKeys, want) || !strings.Contains(afterWait, want) {
		t.Errorf("keys said %q, and wait %q", afterKeys, afterWait)
	}
}

func TestExecSaysWhatBecameOfAQuestionAndOfADetachedProcess(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "setsid")
	u := newUser(t)
	began := time.Now()
	output, notes, status := u.try("exec", "--json", "--shell=sh", "--answer=y", "read a; read b")
	if status != statusTimedOut || !strings.Contains(output, `"unanswered":true`) || time.Since(began) < time.Second {
		t.Errorf("after %v: status %d, %s%s", time.Since(began), status, output, notes)
	}
	_, notes, status = u.try("exec", "--shell=sh", `mkfifo ready; (setsid sh -c 'echo $$ >pid; echo >ready; exec sleep 300' &); read x <ready`)
	if !isAlive(u.pidIn("pid")) || status != 0 || !strings.Contains(notes, "still holds the command's output") {
		t.Errorf("status %d: %s", status, notes)
	}
}

// needUnkillable returns setpriv, if that can start a process that its parent may not signal.
func needUnkillable(t *testing.T) (setpriv string) {
	t.Helper()
	setpriv = testenv.Need(t, "setpriv")
	if exec.Command(setpriv, "--bounding-set=-kill", setpriv, "--reuid=65534", "true").Run() != nil {
		t.Skip("only root can start a process that it may not signal")
	}
	return setpriv
}

func TestCommandThatCannotBeKilledIsGivenUpAndNamed(t *testing.T) {
	t.Parallel()
	setpriv := needUnkillable(t)
	for name, script := range map[string]string{
		"timeout":     `ptyctl exec --shell sh --timeout 2s "$COMMAND"`,
		"stray":       `ptyctl exec --shell sh "($COMMAND) & read x <ready; exit 125"`,
		"close --all": `ptyctl exec --shell sh --background "$COMMAND" && read x <ready && ptyctl close --all`,
		"daemon stop": `ptyctl exec --shell sh --background "$COMMAND" && read x <ready && ptyctl daemon stop --force`,
		"reset":       `ptyctl exec --shell sh --keep k "($COMMAND) &" && read x <ready && ptyctl exec --shell sh --keep k --reset`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.run("config", "set", "grace", "50ms")
			u = u.shell()
			u.env = append(u.env, "SCRIPT="+script, `COMMAND=exec `+setpriv+` --reuid=65534 sh -c 'echo $$ >&3; echo >&4; exec sleep 300' 3>pid 4<>ready`)
			_, said, status := u.try("-c", `mkfifo ready; ptyctl daemon stop; exec `+setpriv+` --bounding-set=-kill sh -c "$SCRIPT"`)
			pid := u.run("-c", `cat pid; kill -9 $(cat pid)`)
			if status != statusFailed || !strings.Contains(said, "["+pid+"] survived") {
				t.Errorf("status %d, and of process %s it said %q", status, pid, said)
			}
		})
	}
}
