package web

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// A chromium is a headless browser. It speaks the DevTools protocol over pipes,
// so that it listens on no port.
type chromium struct {
	commands *os.File

	mu      sync.Mutex
	waiting []chan message      // by id, less one
	faults  map[string][]string // uncaught exceptions and breaches of the policy, by tab
	gone    chan struct{}
}

// params are a DevTools command's, which differ for each.
type params map[string]any

type message struct {
	ID        int             `json:"id,omitempty"`
	SessionID string          `json:"sessionId,omitempty"`
	Method    string          `json:"method,omitempty"`
	Params    params          `json:"params,omitempty"`
	Result    json.RawMessage `json:"result,omitempty"`
	Error     json.RawMessage `json:"error,omitempty"`
}

func startChromium(t *testing.T) *chromium {
	t.Helper()
	home := t.TempDir()
	cmd := exec.Command(testenv.Need(t, "chromium"),
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--password-store=basic",
		"--host-resolver-rules=MAP other.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe", "--user-data-dir="+home)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	theirCommands, commands, err1 := os.Pipe()
	answers, theirAnswers, err2 := os.Pipe()
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	defer theirCommands.Close()
	defer theirAnswers.Close()
	cmd.Env = append(testenv.Env(home), "TMPDIR="+home, "DBUS_SESSION_BUS_ADDRESS=disabled:", "DBUS_SYSTEM_BUS_ADDRESS=disabled:")
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirCommands, theirAnswers}, &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	c := &chromium{commands: commands, faults: map[string][]string{}, gone: make(chan struct{})}
	go c.read(answers)
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // its helpers would go on writing to the folder
		_ = cmd.Wait()
		<-c.gone
		commands.Close()
	})
	if c.call("", "Browser.getVersion", nil, new(struct{})) != nil {
		testenv.Missing(t, "chromium does not start here, perhaps for want of its sandbox")
	}
	return c
}

func (c *chromium) read(answers *os.File) {
	defer close(c.gone)
	defer answers.Close()
	for r := bufio.NewReader(answers); ; {
		var m message
		data, err := r.ReadBytes(0)
		if err != nil || json.Unmarshal(data[:len(data)-1], &m) != nil {
			return
		}
		entry, _ := m.Params["entry"].(map[string]any)
		c.mu.Lock()
		if m.ID != 0 {
			c.waiting[m.ID-1] <- m
		} else if m.Method == "Runtime.exceptionThrown" || entry["source"] == "security" {
			c.faults[m.SessionID] = append(c.faults[m.SessionID], string(data))
		}
		c.mu.Unlock()
	}
}

// call gives a command to a tab, or to the browser if tab is empty.
func (c *chromium) call(tab, method string, p params, result any) error {
	answer := make(chan message, 1)
	c.mu.Lock()
	c.waiting = append(c.waiting, answer)
	id := len(c.waiting)
	c.mu.Unlock()
	data, err := json.Marshal(message{ID: id, SessionID: tab, Method: method, Params: p})
	if err == nil {
		_, err = c.commands.Write(append(data, 0))
	}
	if err != nil {
		return err
	}
	select {
	case m := <-answer:
		if m.Error != nil {
			return fmt.Errorf("%s: %s", method, m.Error)
		}
		return json.Unmarshal(m.Result, result)
	case <-c.gone:
		return errors.New("chromium has gone")
	}
}

func (c *chromium) faultsOf(tab string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.faults[tab]
}
