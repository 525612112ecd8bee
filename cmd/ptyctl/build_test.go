package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// buildIn builds the ptyctl of a source folder beside the tests' own, with which it is removed.
func buildIn(source, name string) (string, error) {
	own, err := exec.LookPath("ptyctl")
	if err != nil {
		return "", err
	}
	program := filepath.Join(filepath.Dir(own), name, filepath.Base(own))
	return program, testenv.Build(source, program)
}

// firstRelease is the commit whose daemon knows nothing of upgrades.
const firstRelease = "89d0adf"

// firstReleaseBuild returns that commit's ptyctl, or the one that PTYCTL_TEST_FIRST_RELEASE names.
func firstReleaseBuild(t *testing.T) string {
	t.Helper()
	if program := os.Getenv("PTYCTL_TEST_FIRST_RELEASE"); program != "" {
		return program
	}
	if runtime.GOOS == "windows" {
		t.Skip("PTYCTL_TEST_FIRST_RELEASE is not set")
	}
	program, err := buildFirstRelease()
	if errors.Is(err, errNoHistory) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return program
}

var errNoHistory = errors.New("this checkout has no history")

var buildFirstRelease = sync.OnceValues(func() (string, error) {
	source, err := os.MkdirTemp("", "ptyctl-first-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(source)
	unpack := exec.Command("sh", "-ec", `git -C ../.. archive -o "$0/tar" "$1"; tar -xf "$0/tar" -C "$0"`, source, firstRelease)
	if output, err := unpack.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", errNoHistory, output)
	}
	return buildIn(source, "first")
})
