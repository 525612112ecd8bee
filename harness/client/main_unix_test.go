//go:build unix

package client_test

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// TestMain gives the tests and examples a home of their own, with a ptyctl on PATH.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "client")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(home)
	bin := filepath.Join(home, "bin") + string(filepath.Separator)
	if err := testenv.Build("../..", bin+"ptyctl"); err != nil {
		log.Panic(err)
	}
	env := append(testenv.Env(home), "PATH="+bin+string(filepath.ListSeparator)+os.Getenv("PATH"), "PTYCTL_TEST_STRICT="+os.Getenv("PTYCTL_TEST_STRICT"))
	os.Clearenv()
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		os.Setenv(name, value)
	}
	m.Run()
	if output, err := exec.Command(bin+"ptyctl", "daemon", "stop", "--force").CombinedOutput(); err != nil {
		log.Panicf("%v: %s", err, output)
	}
}
