package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// buildIn builds the ptyctl of a source folder beside the tests' own, with which it is removed.
func buildIn(source, name string) (string, error) {
	own, err := exec.LookPath("ptyctl")
	if err != nil {
		return "", err
	}
	program := filepath.Join(filepath.Dir(own), name, filepath.Base(own))
	cmd := exec.Command("go", "build", "-buildvcs=false", "-trimpath", "-ldflags=-s -w", "-o", program, "./cmd/ptyctl")
	cmd.Dir, cmd.Env = source, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return program, nil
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
	source := t.TempDir()
	unpack := exec.Command("sh", "-ec", `git -C ../.. archive -o "$0/tar" "$1"; tar -xf "$0/tar" -C "$0"`, source, firstRelease)
	if output, err := unpack.CombinedOutput(); err != nil {
		t.Skipf("this checkout has no history: %s", output)
	}
	program, err := buildIn(source, "first")
	if err != nil {
		t.Fatal(err)
	}
	return program
}
