package pty

import (
	"os"
	"testing"

	"go.uber.org/goleak"

	"github.com/ptyctl/ptyctl/internal/conmode"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/spawn"
)

// children are the programs that the test binary can play.
var children = map[string]func(){}

func TestMain(m *testing.M) {
	conmode.Enable()
	if child := children[os.Getenv("PTYCTL_TEST_CHILD")]; child != nil {
		child()
		os.Exit(0)
	}
	goleak.VerifyTestMain(m)
}

// childSpec runs the test binary as one of the children.
func childSpec(t testing.TB, name string, args ...string) spawn.Spec {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	// The race detector would otherwise sleep for a second at every exit.
	env := append(testenv.Env(t.TempDir()), "PTYCTL_TEST_CHILD="+name, "GORACE=atexit_sleep_ms=0")
	return spawn.Spec{Executable: self, Args: args, Env: env}
}
