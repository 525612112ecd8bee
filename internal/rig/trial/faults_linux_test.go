package trial

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
)

// TestSoakWithFaults has sessions print numbers while one thing after another goes wrong. Each
// number must be read once or be counted as dropped, from the session and from its kept
// transcript. Without -soak each fault comes once.
func TestSoakWithFaults(t *testing.T) {
	testenv.Large(t)
	f := &faults{tool: newPtyctl(t), t: t, random: rand.New(rand.NewPCG(*soakSeed, 0))}
	f.useSmallDisk()
	f.configure("keep_transcripts = '1h'\ngrace = '200ms'")
	f.server = sshtest.Start(t, sshtest.Options{})
	f.relay = sshtest.NewRelay(t, f.server)
	f.client = sshtest.NewClient(t)
	f.client.Add(t, "far", f.server, fmt.Sprint("Port ", f.relay.Port), "ServerAliveInterval 1", "ServerAliveCountMax 3")

	all := []func(){f.fillDisk, f.exitOnFullDisk, f.stopClient, f.killClient, f.suspendDaemon, f.stopDaemon, f.killDaemon, f.cutLink, f.stallLink}
	rounds := 0
	for end := time.Now().Add(*soakTime); rounds == 0 || time.Now().Before(end); rounds++ {
		for _, i := range f.random.Perm(len(all)) {
			all[i]()
			kept, _ := filepath.Glob(filepath.Join(f.disk, "transcripts", "*"))
			for _, dir := range kept { // The disk is small.
				_ = os.RemoveAll(dir)
			}
		}
	}
	t.Logf("each of %d faults came %d times; %d lines were read and %d counted as dropped; a line took at most %v to be kept",
		len(all), rounds, f.read, f.dropped, f.lag.Round(time.Millisecond))
	if *soakTime > 0 && f.lag > time.Second {
		t.Error("a transcript was more than a second behind")
	}
	f.checkForCrashes()
}

type faults struct {
	*tool
	t      *testing.T
	random *rand.Rand
	disk   string // holds the logs and the transcripts
	server *sshtest.Server
	relay  *sshtest.Relay
	client sshtest.Client

	read, dropped int
	lag           time.Duration
}

// useSmallDisk runs every command in a mount namespace that outlasts the daemons.
func (f *faults) useSmallDisk() {
	if os.Geteuid() != 0 {
		f.t.Skip("a private mount takes root")
	}
	keeper := exec.Command(testenv.Need(f.t, "unshare"), "--mount", "sh", "-ec", `umask 077; mkdir -p disk daemon/tmp transcripts
		mount -t tmpfs -o size=64m none disk; mkdir disk/tmp disk/transcripts
		mount --bind disk/tmp daemon/tmp; mount --bind disk/transcripts transcripts; echo; exec cat`)
	keeper.Dir = f.home
	stdin, _ := keeper.StdinPipe()
	stdout, _ := keeper.StdoutPipe()
	if err := keeper.Start(); err != nil {
		f.t.Fatal(err)
	}
	direct := f.argv
	f.t.Cleanup(func() { _, _, f.argv = stdin.Close(), keeper.Wait(), direct })
	if _, err := bufio.NewReader(stdout).ReadByte(); err != nil {
		f.t.Fatal("cannot mount: ", err)
	}
	disk, pid := filepath.Join(f.home, "disk"), strconv.Itoa(keeper.Process.Pid)
	f.argv, f.disk = []string{testenv.Need(f.t, "nsenter"), "--mount", "--wd", "--target", pid, direct[0]}, filepath.Join("/proc", pid, "root", disk)
}

// A tally checks the pages that one reader gets of the numbers from 1 up.
type tally struct {
	*faults
	id, from      string // from is the flag that says where to read, if not as a reader
	printed, last int
	unfinished    string
	unexplained   int64 // bytes that were said to be dropped, less those of the numbers that were skipped
}

func (f *faults) open(args ...string) *tally {
	return &tally{faults: f, id: f.run(append([]string{"open"}, args...)...)}
}

func (f *faults) openLocal() *tally { return f.open("bash", "--clean") }

// print has the session print more numbers than its log holds in memory.
func (n *tally) print(flags ...string) {
	first := n.printed + 1
	n.printed += 50_000 + n.random.IntN(100_000)
	n.run(append([]string{"send", n.id, fmt.Sprintf("seq -f n%%.0f %d %d", first, n.printed), "--timeout=5m", "--max-bytes=1"}, flags...)...)
}

// printForEver returns once the first number has come.
func (n *tally) printForEver() {
	n.run("send", n.id, "i=0; while :; do seq -f n%.0f $((i+1)) $((i+=100)); sleep 0.01; done", "--until=n100\n")
}

func (n *tally) tailArgs() []string {
	return []string{"tail", n.id, cmp.Or(n.from, "--reader=soak"), "--json"}
}

// take checks a page, and returns how the session was then.
func (n *tally) take(text string) ptycore.Reply {
	n.t.Helper()
	var page ptycore.Reply
	if err := json.Unmarshal([]byte(text), &page); err != nil || page.SessionID != n.id {
		n.t.Fatalf("%v: %.200s", err, text)
	}
	if n.unexplained += page.Dropped; page.Dropped > 0 {
		n.unexplained += int64(len(n.unfinished)) + 16 // A line at each end of the gap may be cut.
		n.unfinished = ""
	}
	lines := strings.Split(n.unfinished+page.Output, "\n")
	n.unfinished = lines[len(lines)-1]
	for _, line := range lines[:len(lines)-1] {
		number, err := strconv.Atoi(strings.TrimPrefix(line, "n"))
		if err != nil || line[0] != 'n' {
			continue
		}
		for n.last++; n.last < number; n.last++ {
			n.unexplained, n.dropped = n.unexplained-int64(len(fmt.Sprintf("n%d\r\n", n.last))), n.dropped+1
		}
		if n.read++; n.last != number || n.unexplained < 0 {
			n.t.Fatalf("%s: read %s in place of number %d, or %d bytes are missing in silence", n.id, line, n.last, -n.unexplained)
		}
	}
	return page
}

func (n *tally) readPage() ptycore.Reply {
	n.t.Helper()
	text, _, _ := n.try(n.tailArgs()...) // Its status is the session's, once that has ended.
	return n.take(text)
}

func (n *tally) readAll() {
	n.t.Helper()
	if n.readPage(); n.last != n.printed {
		n.t.Fatalf("%s: read up to %d of %d", n.id, n.last, n.printed)
	}
}

// readKept checks the transcript of a session that is gone, which must have all that was read of it.
func (n *tally) readKept(reason string) {
	n.t.Helper()
	kept := &tally{faults: n.faults, id: n.id, from: "--since=0"}
	if page := kept.readPage(); kept.last < max(n.last, n.printed) || page.Status.Kind != ptycore.Exited || page.Status.Reason != reason {
		n.t.Fatalf("%s: the transcript ends at %d, with %+v; want %d and %q", n.id, kept.last, page.Status, max(n.last, n.printed), reason)
	}
}

func (n *tally) close() {
	n.t.Helper()
	n.readAll()
	n.run("close", n.id)
	n.readKept("exit")
}

func (f *faults) fillDisk()       { f.withFullDisk(false) }
func (f *faults) exitOnFullDisk() { f.withFullDisk(true) }

func (f *faults) withFullDisk(exits bool) {
	n := f.openLocal()
	n.print()
	filler := filepath.Join(f.disk, "filler")
	if err := os.WriteFile(filler, make([]byte, 64<<20), 0o600); err == nil {
		f.t.Fatal("the disk is not full")
	}
	dropped := f.dropped
	for range 5 { // Together they are more than a log holds in memory, or has room for in its file.
		n.print()
		n.readAll()
	}
	if f.dropped == dropped {
		f.t.Fatal("the log is not on the full disk")
	}
	if exits {
		f.run("send", n.id, "exit", "--exit")
	}
	if err := os.Remove(filler); err != nil {
		f.t.Fatal(err)
	}
	if !exits {
		n.print()
	}
	n.close()
}

// stuckClient starts a reader, and returns once that has begun to print more than its pipe holds.
func (n *tally) stuckClient() (*exec.Cmd, *bufio.Reader) {
	client := n.command(n.tailArgs()...)
	pipe, _ := client.StdoutPipe()
	if err := client.Start(); err != nil {
		n.t.Fatal(err)
	}
	output := bufio.NewReader(pipe)
	if _, err := output.Peek(1); err != nil {
		n.t.Fatal(err)
	}
	return client, output
}

func (f *faults) stopClient() {
	n := f.openLocal()
	n.print()
	client, output := n.stuckClient()
	_ = client.Process.Signal(syscall.SIGSTOP)
	n.print()
	_ = client.Process.Signal(syscall.SIGCONT)
	page, _ := output.ReadString('\n')
	if err := client.Wait(); err != nil {
		f.t.Fatal(err)
	}
	n.take(page)
	n.close()
}

func (f *faults) killClient() {
	n := f.openLocal()
	n.print()
	client, _ := n.stuckClient()
	_, _ = client.Process.Kill(), client.Wait()
	n.print()
	n.close()
}

func (f *faults) suspendDaemon() {
	n, daemon := f.openLocal(), int(f.daemon())
	n.print("--no-wait")
	_ = syscall.Kill(daemon, syscall.SIGSTOP)
	resume := time.AfterFunc(time.Duration(f.random.IntN(500))*time.Millisecond, func() { _ = syscall.Kill(daemon, syscall.SIGCONT) })
	defer resume.Stop()
	n.readPage()
	f.run("wait", n.id, "--timeout=5m", "--max-bytes=1")
	n.close()
}

func (f *faults) stopDaemon() {
	n := f.openLocal()
	n.print()
	f.run("daemon", "stop", "--force")
	n.readKept("exit")
}

func (f *faults) killDaemon() {
	n, daemon := f.openLocal(), f.daemon()
	n.printForEver()
	for range 1 + f.random.IntN(10) { // at any moment between two writes
		n.readPage()
		f.awaitKept(n)
	}
	_ = syscall.Kill(int(daemon), syscall.SIGKILL)
	f.await("the daemon to die", func() bool { return daemon.status("Threads") <= 1 && daemon.descriptors() == 0 })
	n.readKept("interrupted")
}

// awaitKept measures how long the last line that was read takes to reach the transcript.
func (f *faults) awaitKept(n *tally) {
	began, line := time.Now(), fmt.Appendf(nil, "n%d\r\n", n.last)
	f.await("a line to be kept", func() bool {
		files, _ := filepath.Glob(filepath.Join(f.disk, "transcripts", n.id, "*.out"))
		return slices.ContainsFunc(files, func(file string) bool {
			output, _ := os.ReadFile(file)
			return bytes.Contains(output, line)
		})
	})
	f.lag = max(f.lag, time.Since(began))
}

// await polls for what gives no event.
func (f *faults) await(what string, done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatal("waited in vain for ", what)
		}
	}
}

func (f *faults) cutLink()   { f.loseLink(f.server.Drop) }
func (f *faults) stallLink() { f.loseLink(f.relay.Silence) }

func (f *faults) loseLink(fault func()) {
	n := f.open("ssh:far", "--ssh-config", f.client.Config, "--remote-shell", testenv.Need(f.t, "bash"))
	n.printForEver()
	n.readPage()
	fault()
	_, _, _ = f.try("wait", n.id, "--exit", "--timeout=5m", "--max-bytes=1")
	if status := n.readPage().Status; status.Reason != "connection-lost" || status.ExitCode != nil {
		f.t.Fatalf("%s: the link is lost, and the status is %+v", n.id, status)
	}
	f.run("close", n.id)
	n.readKept("connection-lost")
}
