//go:build unix

package farboot

import (
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"testing"
)

func TestAMissingHomeIsTheAccounts(t *testing.T) {
	account, err := user.LookupId(strconv.Itoa(os.Getuid()))
	if err != nil {
		account = &user.User{HomeDir: "/"}
	}
	for entry, want := range map[string]string{"OTHER=": account.HomeDir, "HOME=": account.HomeDir, "HOME=/a b": "/a b"} {
		cmd := exec.Command("sh", "-c", findHome+`sh -c 'printf %s "$HOME"'`)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), entry}
		if got, err := cmd.Output(); string(got) != want || err != nil {
			t.Errorf("with %s it is %q, %v; want %q", entry, got, err, want)
		}
	}
}
