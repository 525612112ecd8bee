//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/daemon"
	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// everyLaunch are scripts that each run $COMMAND in another way, and print its output.
var everyLaunch = map[string]string{
	"one-shot": `ptyctl exec --shell sh "$COMMAND"`,
	"answers":  `ptyctl exec --shell sh --answer y "$COMMAND"`,
	"kept":     `ptyctl exec --shell sh --keep k --reset "$COMMAND"`,
	"job":      `ptyctl jobs wait "$(ptyctl exec --shell sh --background "$COMMAND")"`,
	"session":  `ptyctl wait --exit "$(ptyctl open -- sh -c "$COMMAND")"`,
}

func TestUmaskAndLimitsAreTheCallers(t *testing.T) {
	t.Parallel()
	const report = `echo $(umask) $(ulimit -Sn) $(ulimit -Hn) $(ulimit -St) $(ulimit -Ss) $(ulimit -Sf) "$GOMEMLIMIT"`
	u := newUser(t).shell()
	u.env = append(u.env, "COMMAND="+report)
	const starter = "ulimit -Sn 100; ulimit -St 5000; ulimit -Sf 4000; umask 0177; "
	u.run("-c", starter+"ptyctl list")
	for _, caller := range []string{starter, "", "umask 077; ulimit -Sn 100; ", "ulimit -Sn $(($(ulimit -Hn) - 1)) 2>/dev/null; ", "umask 027; ulimit -Sn 200; ulimit -Ss 4000; ", "umask 0; ulimit -n 300; "} {
		want := u.run("-c", caller+report)
		for name, launch := range everyLaunch {
			if got := u.run("-c", caller+launch); got != want {
				t.Errorf("%s after %q: got %q, want %q", name, caller, got, want)
			}
		}
	}
	// What would stop a Go program reaches the command, and not the helper that sets limits.
	if got := u.run("-c", `ptyctl exec --shell sh --promote --env GOMEMLIMIT=nonsense "$COMMAND"`); !strings.HasSuffix(got, " nonsense") {
		t.Errorf("got %q", got)
	}
}

func TestProgramThatCannotStartFailsAlikeUnderOtherLimits(t *testing.T) {
	t.Parallel()
	u := newUser(t).shell()
	u.run("-c", `umask 022; echo '#!/no/such/interpreter' >broken; chmod +x broken; ptyctl list`)
	_, want, _ := u.try("-c", "umask 022; ptyctl open -- ./broken")
	if _, got, status := u.try("-c", "umask 077; ptyctl open -- ./broken"); status != statusFailed || got != want {
		t.Errorf("status %d, %q; want %q", status, got, want)
	}
}

func TestLimitThatCannotBeRaisedIsSaid(t *testing.T) {
	t.Parallel()
	u := newUser(t).shell()
	u.env = append(u.env, "COMMAND=ulimit -n")
	u.run("-c", "ulimit -n 100; ptyctl list")
	for _, name := range []string{"kept", "job", "session"} {
		output, notes, _ := u.try("-c", "ulimit -n 200; "+everyLaunch[name])
		if strings.TrimSpace(output) != "100" || !strings.Contains(notes, "nofile is at most 100, not 200") {
			t.Errorf("%s: got %q and %q", name, output, notes)
		}
	}
	if got := u.run("-c", "ptyctl daemon stop --force; ulimit -n 200; "+everyLaunch["job"]); got != "200" {
		t.Errorf("after a restart: got %q", got)
	}
}

func TestNoCommandInheritsADescriptor(t *testing.T) {
	t.Parallel()
	u := newUser(t).shell()
	u.env = append(u.env, `COMMAND=for fd in 3 4 5 6; do (echo leaked >&$fd) 2>/dev/null && echo $fd; done; echo done`) // a kept shell has a 7 and 8 of its own
	for _, umask := range []string{"022", "077"} {
		for name, launch := range everyLaunch {
			if got := u.run("-c", "umask "+umask+"; exec 3>>outside 5>>outside; "+launch); got != "done" {
				t.Errorf("%s: got %q", name, got)
			}
		}
	}
	if leaked, err := os.ReadFile(filepath.Join(u.dir, "outside")); err != nil || len(leaked) > 0 {
		t.Errorf("the file has %q: %v", leaked, err)
	}
}

func TestDaemonsFilesDoNotDependOnItsFirstCaller(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.shell().run("-c", "mkdir gone; umask 0777; ulimit -Sf 1; TMPDIR=$PWD/gone ptyctl list; rmdir gone")
	home := filepath.Join(u.dir, "daemon")
	// Root could use the files whatever their modes.
	if unusable := u.shell().run("-c", `find daemon ! -perm -600 -o -type d ! -perm -700`); unusable != "" {
		t.Errorf("their owner cannot use:\n%s", unusable)
	}
	if err := os.RemoveAll(filepath.Join(home, "tmp")); err != nil {
		t.Fatal(err)
	}
	id := u.run("open", "sh")
	if lines := len(strings.Fields(u.run("send", id, "seq 100000"))); lines != 100000 {
		t.Errorf("got %d lines", lines)
	}
	if spill := u.shell().run("-c", `unset TMPDIR; ptyctl --json exec --promote 'seq 100000' | grep -o '"/[^"]*ptyctl-spill[^"]*"'`); !strings.HasPrefix(spill, `"/tmp/ptyctl-spill`) {
		t.Errorf("with no TMPDIR, a command's output went to %s", spill)
	} else {
		_ = os.Remove(strings.Trim(spill, `"`))
	}
}

func TestEnvironmentAndFolderAreTheCallersAndNicenessTheStarters(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "ps")
	u := newUser(t).shell()
	u.env = append(u.env, `COMMAND=echo "[$STALE] $FRESH ${PWD##*/}" $(ps -o nice= -p $$)`)
	niceness := u.run("-c", `mkdir sub; STALE=1 nice -n 3 sh -c 'ptyctl list >/dev/null; ps -o nice= -p $$'`)
	for _, name := range []string{"kept", "job", "session"} {
		if got, want := u.run("-c", "cd sub; export FRESH=1; "+everyLaunch[name]), "[] 1 sub "+niceness; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestGroupsAreTheStarters(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can choose its groups")
	}
	t.Parallel()
	u := newUser(t)
	starter := u.command("list")
	starter.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Groups: []uint32{0, 4321}}}
	if err := starter.Run(); err != nil {
		t.Fatal(err)
	}
	if groups := u.run("exec", "--shell=sh", "--promote", "id -G"); !strings.Contains(groups, "4321") {
		t.Errorf("got %q", groups)
	}
}

func TestOverMCPTheServerIsTheCaller(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.shell().run("-c", `umask 022; ptyctl list; mkdir sub; printf '#!/bin/sh\n%s\n' "$0" >server; chmod +x server`,
		`cd sub; umask 027; ulimit -Sn 123; FRESH=1 exec ptyctl "$@"`)
	u.program = filepath.Join(u.dir, "server")
	u.agent().call("shell", `{"shell": "sh", "command": "echo $FRESH ${PWD##*/} $(umask) $(ulimit -n)"}`, "1 sub 0027 123")
}

func TestClientThatPassesNoLimitsGetsTheDaemons(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.shell().run("-c", "umask 027; ulimit -n 123; ptyctl list")
	result, err := daemon.Client{Home: daemon.Home(filepath.Join(u.dir, "daemon"))}.Call(t.Context(), harness.Request{
		Caller: harness.Caller{Env: u.env, Dir: u.dir}, Operation: "shell",
		Input: []byte(`{"shell": "sh", "command": "echo $(umask) $(ulimit -n)"}`),
	})
	if err != nil || !strings.Contains(result.Text, "0027 123") {
		t.Errorf("got %q, %v", result.Text, err)
	}
}
