package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// TestMain puts this binary on PATH as ptyctl, so that every test runs real
// clients against a real daemon.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ptyctl": main})
}

// testEnv is the environment of a user whose home is dir.
func testEnv(dir string) []string {
	return append(testenv.Env(dir), "GORACE=atexit_sleep_ms=0 halt_on_error=1")
}

// TestScripts runs testdata/script. Each script has a daemon of its own, and two
// more commands:
//
//	need PROGRAM...         skips the script if one is not installed
//	status N PROGRAM ARG... is exec, for a program that must exit with N
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			for _, entry := range testEnv(home) {
				if key, value, _ := strings.Cut(entry, "="); key != "TMPDIR" {
					env.Setenv(key, value)
				}
			}
			env.Values["t"] = env.T()
			env.Defer(func() { user{t: t, dir: env.WorkDir, env: testEnv(home)}.stopDaemon() })
			return os.Mkdir(home, 0o755)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"need": scriptNeed, "status": scriptStatus},
	})
}

func scriptNeed(ts *testscript.TestScript, _ bool, programs []string) {
	for _, program := range programs {
		testenv.Need(ts.Value("t").(testing.TB), program)
	}
}

func scriptStatus(ts *testscript.TestScript, _ bool, args []string) {
	status, err := exitStatus(ts.Exec(args[1], args[2:]...))
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func exitStatus(err error) (int, error) {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	return 0, err
}
