//go:build unix

package daemon

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/ipc"
)

func TestHomeLongerThanASocketPathWorks(t *testing.T) {
	s := newServer(t, stubHost{})
	s.home = Home(filepath.Join(string(s.home), strings.Repeat("很长", 30), strings.Repeat("x", 200)))
	client, _ := start(t, s)
	wantRunning(t, client)
	if info, err := os.Stat(s.home.Address()); err != nil || info.Mode().Type() != os.ModeSocket {
		t.Errorf("the socket is not in its folder: %v", err)
	}
}

func TestDeletedSocketComesBack(t *testing.T) {
	s := newServer(t, stubHost{live: 1, held: 1})
	s.checkInterval = time.Millisecond
	client, _ := start(t, s)
	if err := os.Remove(s.home.Address()); err != nil {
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
	if err := os.Rename(successor.home.Address(), old.home.Address()); err != nil {
		t.Fatal(err)
	}
	<-left
	if err := os.Rename(old.home.Address(), successor.home.Address()); err != nil {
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

func TestDaemonThatIsShuttingDownIsWaitedForWithinALimit(t *testing.T) {
	t.Parallel()
	for _, fate := range []string{"ends", "hangs", "hangs and is replaced"} {
		t.Run(fate, func(t *testing.T) {
			t.Parallel()
			closing := make(chan struct{})
			s := newServer(t, stubHost{closing: closing})
			client, _ := start(t, s)
			client.Timeout, client.StopWait = time.Second, time.Second
			if fate == "ends" {
				client.StopWait = time.Hour
				time.AfterFunc(2*client.Timeout, func() { close(closing) })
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
				time.Sleep(client.Timeout / ipc.TimeoutSteps) // A real one takes time to start.
				successor := newServer(t, stubHost{})
				successor.home = s.home
				start(t, successor)
			}
			if err := <-stopped; fate != "ends" {
				wantFailure(t, err, ipc.CodeUnavailable, "has been shutting down")
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}
