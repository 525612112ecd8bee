package sshsess

import (
	"fmt"
	"testing"
)

// Other tests show what each of these does, without waiting so long or depending on the machine's load.
func TestTheTimesAreTheManuals(t *testing.T) {
	if got := fmt.Sprint(defaultIdleTimeout, helperTimeout, reachTimeout, reportTimeoutAfterOutput, reportTimeout); got != "2m0s 3s 6s 1s 5s" {
		t.Errorf("got %s; docs/ssh.md has other figures", got)
	}
}
