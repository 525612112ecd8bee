//go:build unix

package daemon

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestHomeLongerThanASocketPathWorks(t *testing.T) {
	s := newServer(t, stubHost{})
	s.home = Home(filepath.Join(string(s.home), strings.Repeat("很长", 30), strings.Repeat("x", 200)))
	client, _ := start(t, s)
	wantRunning(t, client)
	if info, err := os.Stat(s.home.address()); err != nil || info.Mode().Type() != os.ModeSocket {
		t.Errorf("the socket is not in its folder: %v", err)
	}
}

func TestHomeIsMadePrivateAndMustNotBeALink(t *testing.T) {
	dir := t.TempDir()
	link := filepath.Join(dir, "link")
	if err := errors.Join(os.Chmod(dir, 0o755), os.Symlink(dir, link), Home(dir).prepare()); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("folder = %v, %v", info.Mode(), err)
	}
	if err := Home(link).prepare(); err == nil || !strings.Contains(err.Error(), "PTYCTL_HOME") {
		t.Errorf("a link as the folder: %v", err)
	}
}

func TestDeletedSocketComesBack(t *testing.T) {
	s := newServer(t, stubHost{live: 1, held: 1})
	s.checkInterval = time.Millisecond
	client, _ := start(t, s)
	if err := os.Remove(s.home.address()); err != nil {
		t.Fatal(err)
	}
	for {
		status, err := client.Status(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if status.Sessions == 1 {
			return
		}
	}
}

func TestDaemonWhoseSocketWasReplacedLeavesTheNewOneAlone(t *testing.T) {
	old := newServer(t, stubHost{live: 1, held: 1})
	old.checkInterval = time.Millisecond
	_, left := start(t, old)
	successor := newServer(t, stubHost{})
	start(t, successor)
	if err := os.Rename(successor.home.address(), old.home.address()); err != nil {
		t.Fatal(err)
	}
	<-left
	if err := os.Rename(old.home.address(), successor.home.address()); err != nil {
		t.Fatal(err)
	}
	wantRunning(t, Client{Home: successor.home})
}

func TestDaemonWhoseFolderIsGoneLeaves(t *testing.T) {
	closing := make(chan struct{})
	s := newServer(t, stubHost{live: 1, held: 1, closing: closing})
	s.checkInterval = time.Millisecond
	_, left := start(t, s)
	if err := os.Rename(string(s.home), filepath.Join(t.TempDir(), "moved")); err != nil {
		t.Fatal(err)
	}
	select {
	case closing <- struct{}{}:
	case <-left:
		t.Error("it left without closing its sessions")
	}
	<-left
	if cause := context.Cause(s.stopping); !strings.Contains(cause.Error(), "socket is lost") {
		t.Errorf("it left because: %v", cause)
	}
}

func TestHomeIsWhereTheManualSays(t *testing.T) {
	host, _ := os.Hostname()
	for state, want := range map[string]string{"": "/me/.local/state/ptyctl/daemon-" + host, "/state": "/state/ptyctl/daemon-" + host} {
		t.Setenv("PTYCTL_HOME", "")
		t.Setenv("HOME", "/me")
		t.Setenv("XDG_STATE_HOME", state)
		if runtime.GOOS == "darwin" {
			want = "/me/Library/Caches/ptyctl/daemon"
		}
		if home, err := FindHome(); err != nil || string(home) != want {
			t.Errorf("got %s, %v; want %s", home, err, want)
		}
	}
}

func TestDaemonThatIsShuttingDownIsWaitedForWithinALimit(t *testing.T) {
	t.Parallel()
	for _, fate := range []string{"ends", "hangs", "hangs and is replaced"} {
		t.Run(fate, func(t *testing.T) {
			t.Parallel()
			closing := make(chan struct{})
			s := newServer(t, stubHost{closing: closing})
			client, _ := start(t, s)
			client.timeout, client.stopWait = time.Second, time.Second
			if fate == "ends" {
				client.stopWait = time.Hour
				time.AfterFunc(2*client.timeout, func() { close(closing) })
			} else {
				defer close(closing)
			}
			stopped := make(chan error)
			go func() {
				_, err := client.Stop(t.Context(), true)
				stopped <- err
			}()
			if fate == "hangs and is replaced" {
				for running := true; running; {
					status, err := client.Status(t.Context())
					running = err != nil || status.Running
				}
				time.Sleep(client.timeout / timeoutSteps) // A real one takes time to start.
				successor := newServer(t, stubHost{})
				successor.home = s.home
				start(t, successor)
			}
			if err := <-stopped; fate != "ends" {
				wantFailure(t, err, codeUnavailable, "has been shutting down")
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}
