package testenv

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// GBKLocale builds the locale zh_CN.GBK in a temporary folder, and returns the variables
// that select it.
func GBKLocale(t testing.TB) []string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only glibc loads a locale from LOCPATH")
	}
	const name = "zh_CN.GBK"
	dir := t.TempDir()
	if output, err := exec.Command(Need(t, "localedef"), "-i", "zh_CN", "-f", "GBK", filepath.Join(dir, name)).CombinedOutput(); err != nil {
		Missing(t, "localedef needs the sources in the package locales: "+string(output))
	}
	return []string{"LOCPATH=" + dir, "LC_ALL=" + name}
}
