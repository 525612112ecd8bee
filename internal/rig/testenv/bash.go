package testenv

import (
	"os/exec"
	"strings"
	"sync"
)

// OldBash reports whether the bash on PATH is 3.2, as macOS's is.
var OldBash = sync.OnceValue(func() bool {
	version, _ := exec.Command("bash", "--version").Output()
	return strings.Contains(string(version), " 3.2.")
})
