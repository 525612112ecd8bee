package ptycore

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

func init() {
	children["converse"] = func() {
		var r Registry
		defer r.Close()
		ctx := context.Background()
		s, _, err := r.Open(ctx, "", Options{Spec: spawn.Spec{Executable: "bash", Args: []string{"--norc"}, Dir: "/"}, Hook: presets.HookBash})
		for _, text := range os.Args[1:] {
			var reply Reply
			if err == nil {
				reply, err = s.Send(ctx, text, SendOptions{})
			}
			fmt.Printf("%s %v %q %v\n", reply.Status.Kind, reply.Status.Certain, reply.Output, err)
		}
	}
}

// The kernel hides a setuid program from the probe. The user, their password and
// their rights exist only in a mount namespace of the test's.
func TestSudoAsAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("making a user for sudo takes root")
	}
	testenv.Need(t, "sudo")
	hash, err := exec.Command(testenv.Need(t, "perl"), "-e", `print crypt("hunter2", q($6$salt$))`).Output()
	if err != nil {
		t.Fatal(err)
	}
	spec := childSpec(t, "converse")
	for _, relay := range []string{"use_pty", "!use_pty"} {
		dir := t.TempDir()
		writeFile(t, filepath.Join(dir, "passwd"), "root:x:0:0::/:/bin/sh\nada:x:4321:4321::/:/bin/sh\n")
		writeFile(t, filepath.Join(dir, "shadow"), "root:*:20000::::::\nada:"+string(hash)+":20000::::::\n")
		writeFile(t, filepath.Join(dir, "sudoers"), "Defaults !lecture, !fqdn, !syslog, "+relay+"\nada ALL=(ALL) ALL\n")
		host := exec.Command(testenv.Need(t, "unshare"), "--mount", "sh", "-ec", `
			chmod 440 passwd shadow sudoers; chmod o+r passwd
			for file in passwd shadow sudoers; do mount --bind $file /etc/$file; done
			mount -t tmpfs -o mode=755 none /run; cp "$0" /run/host; mkdir -m 777 /run/tmp
			TMPDIR=/run/tmp HOME=/run/tmp exec setpriv --reuid 4321 --regid 4321 --clear-groups /run/host "$@"`,
			spec.Executable, `sudo -p 'Password: ' sh -c 'sleep 0.5; printf "Name: "; read n; sleep 0.5; echo $n $(id -u)'`, "hunter2", "Ada",
			"sudo -k -p 'Password: ' bash --norc", "hunter2", "id -u", "exec sh", "echo $0", "exit")
		host.Dir, host.Env = dir, spec.Env
		out, err := host.CombinedOutput()
		// Behind sudo's own terminal, only the look of the line tells the question.
		want := fmt.Sprintf("secret true \"Password: \" <nil>\ninput %v \"\\nName: \" <nil>\nprompt true \"Ada 0\\n\" <nil>\n", strings.HasPrefix(relay, "!"))
		// Root's shells get hooks.
		want += "secret true \"Password: \" <nil>\n" + fmt.Sprintf(strings.Repeat("prompt true %q <nil>\n", 5), "\n", "0\n", "", "sh\n", "")
		if string(out) != want {
			t.Errorf("with %s: %v\n%s\nwant:\n%s", relay, err, out, want)
		}
	}
}
