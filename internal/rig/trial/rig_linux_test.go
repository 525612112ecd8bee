package trial

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// buildDir holds the binary that the trials run.
var buildDir string

func TestMain(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "ptyctl-trial-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

// build builds ptyctl as it is released, or for a soak with the race detector.
var build = sync.OnceValues(func() (string, error) {
	program := filepath.Join(buildDir, "ptyctl")
	if *soakTime == 0 {
		return program, testenv.Build("../../..", program)
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-race", "-o", program, "../../../cmd/ptyctl")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return program, nil
})

// A tool is a program with a server of its own, in a home of its own.
type tool struct {
	t    testing.TB
	argv []string
	env  []string
	home string
}

func newPtyctl(t testing.TB) *tool {
	t.Helper()
	testenv.Need(t, "bash")
	program, err := build()
	if err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	p := &tool{t, []string{program}, append(testenv.Env(home), "GORACE=atexit_sleep_ms=0 log_path="+filepath.Join(home, "race")), home}
	t.Cleanup(func() { p.run("daemon", "stop", "--force") })
	return p
}

func newTmux(t testing.TB) *tool {
	t.Helper()
	home := t.TempDir()
	m := &tool{t, []string{testenv.Need(t, "tmux"), "-S", filepath.Join(home, "s"), "-f", os.DevNull}, testenv.Env(home), home}
	m.run("start-server", ";", "set", "-s", "exit-empty", "off")
	t.Cleanup(func() { m.run("kill-server") })
	return m
}

func (p *tool) command(args ...string) *exec.Cmd {
	cmd := exec.Command(p.argv[0], append(p.argv[1:len(p.argv):len(p.argv)], args...)...)
	cmd.Env, cmd.Dir = p.env, p.home
	return cmd
}

// try runs a command, and returns its output and its notes.
func (p *tool) try(args ...string) (stdout, stderr string, err error) {
	var out, notes bytes.Buffer
	cmd := p.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &notes
	err = cmd.Run()
	return out.String(), notes.String(), err
}

// run runs a command that must succeed, and returns its output less the last newline.
func (p *tool) run(args ...string) string {
	p.t.Helper()
	stdout, stderr, err := p.try(args...)
	if err != nil {
		p.t.Fatalf("%q: %v\n%s", args, err, stderr)
	}
	return strings.TrimSuffix(stdout, "\n")
}

func (p *tool) configure(config string) {
	p.t.Helper()
	if err := os.WriteFile(filepath.Join(p.home, "config.toml"), []byte(config), 0o600); err != nil {
		p.t.Fatal(err)
	}
}

// A process is one to measure.
type process int

func (p *tool) daemon() process {
	p.t.Helper()
	_, rest, _ := strings.Cut(p.run("daemon", "status", "--json"), `"pid":`)
	var pid process
	if _, err := fmt.Sscanf(rest, "%d", &pid); err != nil {
		p.t.Fatalf("no daemon: %v", err)
	}
	return pid
}

func (p *tool) tmuxServer() process {
	pid, _ := strconv.Atoi(p.run("display", "-p", "#{pid}"))
	return process(pid)
}

// number returns a number from one of the process's files in /proc.
func (p process) number(file, key string) (n int) {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p, file))
	_, rest, _ := strings.Cut(string(data), "\n"+key+":")
	_, _ = fmt.Sscan(rest, &n)
	return n
}

func (p process) status(key string) int { return p.number("status", key) }
func (p process) written() int          { return p.number("io", "wchar") }

func (p process) descriptors() int {
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p))
	return len(entries)
}

// cpu returns the processor time of all its threads.
func (p process) cpu() time.Duration {
	var spent unix.Timespec
	_ = unix.ClockGettime(^int32(p)<<3|2, &spent) // as clock_getcpuclockid makes it
	return time.Duration(spent.Nano())
}
