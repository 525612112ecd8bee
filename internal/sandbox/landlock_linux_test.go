package sandbox_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/internal/sandbox"
	"github.com/ptyctl/ptyctl/spawn"
)

func needLandlock(t *testing.T) {
	t.Helper()
	t.Parallel()
	if _, err := (sandbox.Landlock{}).Check(); err != nil {
		testenv.Missing(t, err.Error())
	}
}

// confined runs a script in dir, which is all that it may write to.
func confined(abi int, dir, script string) error {
	var cmd *exec.Cmd
	spec := spawn.Spec{Executable: "sh", Sandbox: &spawn.Sandbox{Confiner: sandbox.Landlock{MaxABI: abi}, Writable: []string{dir}}}
	if err := spec.Start(func(spec spawn.Spec) error {
		cmd = exec.Command(spec.Executable, "-ec", script)
		cmd.Dir = dir
		return cmd.Start()
	}); err != nil {
		return err
	}
	return cmd.Wait()
}

func TestFileOutsideCannotBeChangedAtAnyABI(t *testing.T) {
	needLandlock(t)
	testenv.Need(t, "perl")
	for _, abi := range []int{3, 5, 8, 0} {
		inside, outside := t.TempDir(), filepath.Join(t.TempDir(), "config.toml")
		if err := os.WriteFile(outside, []byte("kept"), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := confined(abi, inside, "mkdir a b; cat "+outside+" >a/f; ln a/f b/f; mv a/f b/g; : >b/g; rm -r a b; echo >/dev/null"); err != nil {
			t.Errorf("ABI %d, inside: %v", abi, err)
		}
		for _, script := range []string{
			"echo x >>%s", "rm %s", "mv %s .", "touch new; mv new %s", "ln %s hard", "ln -s %s soft; echo x >soft",
			"mkdir %s.d", `perl -e 'truncate "%s", 0 or die'`,
		} {
			if _, failed := errors.AsType[*exec.ExitError](confined(abi, inside, fmt.Sprintf(script, outside))); !failed {
				t.Errorf("ABI %d: %s was not denied", abi, script)
			}
		}
		if content, err := os.ReadFile(outside); string(content) != "kept" {
			t.Errorf("ABI %d: the file holds %q: %v", abi, content, err)
		}
	}
}

func TestEnforcementIsPartialExactlyWhereSocketsAreInReach(t *testing.T) {
	needLandlock(t)
	socket := filepath.Join(t.TempDir(), "s")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	connect := testenv.Need(t, "perl") + ` -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new("` + socket + `") or die'`
	for _, abi := range []int{8, 0} {
		enforcement, _ := sandbox.Landlock{MaxABI: abi}.Check()
		if err := confined(abi, t.TempDir(), connect); (err == nil) != (enforcement == spawn.Partial) || abi == 8 && err != nil {
			t.Errorf("ABI %d is %s, and connecting gave %v", abi, enforcement, err)
		}
		if err := confined(abi, filepath.Dir(socket), connect); err != nil {
			t.Errorf("ABI %d, in the workspace: %v", abi, err)
		}
	}
}

func TestSignalsLeaveTheSandboxOnlyBelowABI6(t *testing.T) {
	needLandlock(t)
	signal := fmt.Sprint("kill -0 ", os.Getpid())
	if err := confined(5, t.TempDir(), signal); err != nil {
		t.Errorf("ABI 5: %v", err)
	}
	if enforcement, _ := (sandbox.Landlock{}).Check(); enforcement == spawn.Full && confined(6, t.TempDir(), signal) == nil {
		t.Error("ABI 6 let a signal out")
	}
}

// If a kernel comes to stop one of these, docs/sandbox.md can promise more.
func TestWhatTheManualSaysIsNotStopped(t *testing.T) {
	needLandlock(t)
	for program, script := range map[string]string{
		"cat":     "cat %[1]s",
		"chmod":   "chmod 640 %[1]s",
		"chown":   "chown $(id -u):$(id -g) %[1]s",
		"touch":   "touch -c -d 2001-01-01 %[1]s",
		"python3": `python3 -c 'import os; os.setxattr("%[1]s", "user.test", b"x")'`,
		"chattr":  "chattr +d %[1]s",
		"renice":  "renice -n 19 -p %[2]d",
		"prlimit": "prlimit --core=0 --pid %[2]d",
	} {
		t.Run(program, func(t *testing.T) {
			outside, other := filepath.Join(t.TempDir(), "file"), exec.CommandContext(t.Context(), "sleep", "600")
			if err := errors.Join(os.WriteFile(outside, nil, 0o600), other.Start()); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = other.Wait() })
			script := fmt.Sprintf(script, outside, other.Process.Pid)
			if err := exec.Command("sh", "-ec", script).Run(); err != nil {
				t.Skipf("it fails here even with no sandbox: %v", err)
			}
			if err := confined(0, t.TempDir(), script); err != nil {
				t.Errorf("%s: %v", script, err)
			}
		})
	}
}

func TestLowLimitFromInsideEndsAProcessOutside(t *testing.T) {
	needLandlock(t)
	testenv.Need(t, "prlimit")
	other := exec.CommandContext(t.Context(), "sh", "-c", "read go; echo x >file")
	input, _ := other.StdinPipe()
	if other.Dir = t.TempDir(); other.Start() != nil {
		t.Fatal("it did not start")
	}
	err := errors.Join(confined(0, t.TempDir(), fmt.Sprint("prlimit --core=0 --fsize=0 --pid ", other.Process.Pid)), input.Close())
	if ended := other.Wait(); err != nil || !strings.Contains(fmt.Sprint(ended), "file size limit exceeded") {
		t.Errorf("prlimit: %v; the process: %v", err, ended)
	}
}

func TestLoopbackStaysInReach(t *testing.T) {
	needLandlock(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	connect := testenv.Need(t, "perl") + ` -MIO::Socket::INET -e 'IO::Socket::INET->new("` + listener.Addr().String() + `") or die'`
	if err := confined(0, t.TempDir(), connect); err != nil {
		t.Error(err)
	}
}

func TestFileOutsideIsWritableThroughAnExistingHardLink(t *testing.T) {
	needLandlock(t)
	inside, outside := t.TempDir(), filepath.Join(t.TempDir(), "file")
	if err := errors.Join(os.WriteFile(outside, nil, 0o600), os.Link(outside, filepath.Join(inside, "link")), confined(0, inside, "echo x >link")); err != nil {
		t.Fatal(err)
	}
	if content, err := os.ReadFile(outside); string(content) != "x\n" {
		t.Errorf("the file holds %q: %v", content, err)
	}
}

func TestSandboxThatCannotHoldStartsNothing(t *testing.T) {
	needLandlock(t)
	dir := t.TempDir()
	for _, err := range []error{confined(2, dir, "true"), confined(0, filepath.Join(dir, "gone"), "true")} {
		if !errors.Is(err, spawn.ErrSandboxUnavailable) {
			t.Errorf("got %v", err)
		}
	}
}

func TestHostStaysUnconfined(t *testing.T) {
	needLandlock(t)
	before, _ := os.ReadFile("/proc/self/status")
	inside, outside := t.TempDir(), t.TempDir()
	for range 50 {
		if err := errors.Join(confined(0, inside, "true"), os.WriteFile(filepath.Join(outside, "f"), nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	const restricted = "NoNewPrivs:\t1"
	if after, _ := os.ReadFile("/proc/self/status"); strings.Contains(string(after), restricted) != strings.Contains(string(before), restricted) {
		t.Error("the main thread was restricted")
	}
}

func TestReachesFollowsEveryLinkOnTheWay(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	setup := exec.Command("sh", "-ec", `mkdir -p ws/sub ws2 home
ln -s ../ws/config home/into; ln -s ../ws/sub home/folder; ln -s ../home/real ws/hop; ln -s ../ws/hop home/through
ln -s ../ws2/config home/beside; ln -s loop home/loop; ln -s ws alias`)
	setup.Dir = root
	if err := setup.Run(); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{
		"ws/a/b": true, "ws": true, "alias/config": true, "home/into": true, "home/folder/config": true, "home/through": true, "home/loop": true,
		"ws2/config": false, "home/config": false, "home/beside": false,
	} {
		if got := sandbox.Reaches(filepath.Join(root, "ws"), filepath.Join(root, path)); got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}
