// Package testenv gives tests the real programs that they need, and keeps them
// away from the user's own files.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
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
// PTYCTL_TEST_STRICT is 1, as it is in CI, the test fails instead. A machine
// that has only some programs, such as Wine, lists them there ("cmd,pwsh"), and
// the test fails if the reason names one.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if required(os.Getenv("PTYCTL_TEST_STRICT"), reason) {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

func required(strict, reason string) bool {
	programs := strings.Split(strict, ",")
	words := strings.FieldsFunc(strings.ToLower(reason), func(r rune) bool { return strings.ContainsRune(` \/.:,`, r) })
	return strict == "1" || slices.ContainsFunc(words, func(word string) bool { return slices.Contains(programs, word) })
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
		// Programs that talk to a daemon of the user's, as docker and elvish do, must not find it.
		"XDG_RUNTIME_DIR=" + home, "DOCKER_HOST=unix://" + home + "/no-docker",
		"KUBECONFIG=" + filepath.Join(home, "no-kubeconfig"),
		"SQLITE_HISTORY=" + filepath.Join(home, ".sqlite_history"), // It takes the home folder from the user database.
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
