package trial

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
)

// startAfter starts the daemon in a mount namespace of its own, once a script has prepared it.
func (p *tool) startAfter(script string) {
	p.t.Helper()
	if os.Geteuid() != 0 {
		p.t.Skip("a private mount takes root")
	}
	cmd := exec.Command(testenv.Need(p.t, "unshare"), "--mount", "sh", "-ec", script+`; exec "$0" list`, p.argv[0])
	cmd.Env, cmd.Dir = p.env, p.home
	if output, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%v\n%s", err, output)
	}
}

// openUntilRefused checks that the refusal names the cause, that a live session
// goes on, and that closing one makes room.
func (p *tool) openUntilRefused(cause string) {
	p.t.Helper()
	var ids []string
	for range 100 {
		id, refusal, err := p.try("open", "bash", "--clean")
		if err == nil {
			ids = append(ids, strings.TrimSpace(id))
			continue
		}
		if !strings.Contains(refusal, cause) || len(ids) < 3 {
			p.t.Fatalf("after %d sessions: %s", len(ids), refusal)
		}
		if got := p.run("send", ids[0], "echo alive"); got != "alive" {
			p.t.Errorf("a live session answers %q", got)
		}
		p.run("close", ids[1], ids[2])
		p.run("open", "bash", "--clean")
		return
	}
	p.t.Fatal("nothing ran out")
}

func TestRunningOutOfPTYs(t *testing.T) {
	p := newPtyctl(t)
	p.startAfter("mount -t devpts -o newinstance,ptmxmode=666,max=4 none /dev/pts; mount --bind /dev/pts/ptmx /dev/ptmx")
	p.openUntilRefused("no pseudoterminal is free")
}

func TestRunningOutOfDescriptors(t *testing.T) {
	for limit := uint64(40); limit < 44; limit++ { // Each step of an open gets its turn to fail.
		p := newPtyctl(t)
		p.configure("max_sessions = 100")
		p.run("list")
		if err := unix.Prlimit(int(p.daemon()), unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: limit, Max: limit}, nil); err != nil {
			t.Fatal(err)
		}
		p.openUntilRefused("too many open files")
	}
}

func TestRunningOutOfDisk(t *testing.T) {
	p := newPtyctl(t)
	p.env = append(p.env, "TMPDIR="+filepath.Join(p.home, "daemon", "tmp"))
	p.startAfter("mkdir -p daemon/tmp; mount -t tmpfs -o size=1m none daemon/tmp")
	id := p.run("open", "bash", "--clean")

	var reply ptycore.Reply
	if err := json.Unmarshal([]byte(p.run("send", id, "seq 1000000", "--json")), &reply); err != nil {
		t.Fatal(err)
	}
	if read := int64(len(reply.Output) + strings.Count(reply.Output, "\n")); reply.Dropped == 0 || read+reply.Dropped < 7_888_896 || !strings.HasSuffix(reply.Output, "\n1000000\n") {
		t.Errorf("read %d raw bytes, and %d were dropped", read, reply.Dropped)
	}

	_, _, _ = p.try("send", id, "cat /dev/zero >$TMPDIR/filler")
	if _, refusal, err := p.try("open", "bash", "--clean"); err == nil || !strings.Contains(refusal, "no space left") {
		t.Errorf("an open gave %v: %s", err, refusal)
	}
	if got := p.run("send", id, "seq 200000 >/dev/tty; echo alive"); !strings.HasSuffix(got, "\n200000\nalive") {
		t.Errorf("a live session's answer ends %q", got[max(0, len(got)-40):])
	}
}
