// Package testenv gives tests the real programs that they need, and keeps them
// away from the user's own files.
package testenv

import (
	"os"
	"os/exec"
	"runtime"
	"testing"
)

// Need returns the path of a program. If it is not installed the test is
// skipped, as by Missing.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program+" is not installed")
	}
	return path
}

// Missing skips a test for want of something that could be installed. Where
// PTYCTL_TEST_STRICT is set, as it is in CI, the test fails instead.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("PTYCTL_TEST_STRICT") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Env returns an environment whose home is the given folder, and which takes
// from the real one only what programs need in order to start.
func Env(home string) []string {
	locale := "C.UTF-8"
	if runtime.GOOS == "darwin" {
		locale = "en_US.UTF-8"
	}
	env := []string{
		"HOME=" + home, "USERPROFILE=" + home, "PTYCTL_HOME=" + home, "LANG=" + locale,
		"POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off",
	}
	for _, key := range []string{
		"PATH", "TMPDIR", "DOTNET_ROOT", "PYENV_ROOT",
		"PATHEXT", "SystemRoot", "SystemDrive", "ComSpec", "ProgramFiles", "TEMP", "TMP",
	} {
		if value, ok := os.LookupEnv(key); ok {
			env = append(env, key+"="+value)
		}
	}
	return env
}
