package ptycore

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// underGVisor is set in the copy of the tests that runs there.
var underGVisor = os.Getenv("PTYCTL_TEST_GVISOR") != ""

// gVisor has no /dev/tty, and a probe that trusted its kernel would find everybody reading.
func TestTurnsUnderGVisor(t *testing.T) {
	testenv.Large(t) // It runs alone: every question there is a guess by silence, and programs are slow.
	if !underGVisor {
		if os.Geteuid() != 0 {
			t.Skip("runsc takes root")
		}
		again := exec.Command(testenv.Need(t, "runsc"), "--network=none", "--root="+t.TempDir(), "do",
			"env", "PTYCTL_TEST_GVISOR=1", childSpec(t, "").Executable, "-test.run=^"+t.Name()+"$")
		again.Stdin = strings.NewReader("") // runsc gives its stdio files to nobody, so that must not be /dev/null.
		if out, err := again.CombinedOutput(); err != nil || !strings.Contains(string(out), "PASS") {
			t.Errorf("%v\n%s", err, out)
		}
		return
	}
	// Debian 12's gVisor has no keys that signal, no EOF key, and cannot turn echo off as getpass does.
	scenarios := slices.DeleteFunc(shellScenarios(t, true), func(s scenario) bool {
		return slices.Contains([]string{"interrupt", "secret"}, s.Name)
	})
	for _, shell := range []string{"bash", "zsh"} {
		t.Run(shell, func(t *testing.T) { play(t, stage{shell: shell, blind: true}, scenarios) })
	}
	d := drive(t, cleanShell(t, "bash"))
	d.run("bash --norc", "", 0) // Its name alone tells that it is a shell.
	d.run("(exit 2)", "", 2)
	if got := d.send("env bash --norc").Status; !got.Hookable {
		t.Fatalf("got %+v", got)
	}
	d.is(d.must(d.Hook(t.Context(), WaitOptions{})), Prompt)
	d.run("sleep 0.5; (exit 3)", "", 3)
}
