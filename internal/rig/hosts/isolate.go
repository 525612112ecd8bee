package hosts

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// Isolated runs the calling test again in namespaces of its own, and reports whether
// this is that run. There the only network is loopback, and no process outlives the test.
func Isolated(t *testing.T) bool {
	t.Helper()
	if os.Getenv("PTYCTL_TEST_ISOLATED") != "" {
		return true
	}
	if os.Geteuid() != 0 {
		t.Skip("a network namespace takes root")
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	// The shell stays as process 1, to reap orphans.
	again := exec.Command(testenv.Need(t, "unshare"), "--net", "--pid", "--fork", "--kill-child", "--mount-proc",
		"sh", "-c", `"$0" link set lo up && "$@"; exit $?`,
		testenv.Need(t, "ip"), self, "-test.v", "-test.timeout=5m", "-test.run="+pattern)
	again.Env = append(os.Environ(), "PTYCTL_TEST_ISOLATED=1")
	out, err := again.CombinedOutput()
	t.Logf("in its namespaces:\n%s", out)
	switch {
	case err != nil:
		t.Error(err)
	case !strings.Contains(string(out), "--- PASS: "+t.Name()+" "):
		t.Skip("it did not run there")
	}
	return false
}
