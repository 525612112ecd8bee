package hosts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const escalation = `{"command": "touch made", "sandbox_permissions": "danger-full-access", "justification": "to make it"}`

// protocols are sed scripts for what a host sends. One that cannot discover the
// server falls back on the handshake of the older protocols. The request must also
// lose its metadata, which would count as a handshake.
var protocols = map[string]string{"newest": "", "older": "/server.discover/{s,server/discover,unknown,;s,io.modelcontextprotocol/,x/,g}"}

// filterRequests puts sed between the host and the server, and returns the file in
// which the server's messages are logged.
func (u *user) filterRequests(script string) (log string) {
	u.Helper()
	log = filepath.Join(u.home, "messages")
	u.check(os.Rename(u.path("ptyctl"), u.path("real")))
	u.write(u.path("ptyctl"), fmt.Sprintf("#!/bin/sh\n[ $1 = mcp ] || exec real \"$@\"\nsed -u '%s' | real \"$@\" | tee -a '%s'\n", script, log))
	return log
}

func TestNoHostApprovesWithNobodyAsked(t *testing.T) {
	t.Parallel()
	neverAsk := map[string][]string{
		"codex":  {"--sandbox", "danger-full-access", "-c", "approval_policy=never"},
		"gemini": {"--yolo"},
	}
	for _, h := range allHosts {
		for protocol, script := range protocols {
			h.run(t, h.name+"-"+protocol, firstSetUp(t, h), func(u *user) {
				u.configure(`sandbox = "read-only"`)
				log := u.filterRequests(script)
				c := u.start(neverAsk[h.program]...)
				if h.program == "gemini" { // It has no elicitation.
					c.call("shell", escalation, "APPROVAL_REQUIRED")
				} else {
					c.call("shell", escalation, "APPROVAL_DENIED")
					if messages, _ := os.ReadFile(log); strings.Contains(string(messages), `"inputRequests"`) != (protocol == "newest") {
						u.Errorf("the question was not put in the %s protocol", protocol)
					}
				}
				if _, err := os.Stat(filepath.Join(u.dir, "made")); err == nil {
					u.Error("the command ran")
				}
			})
		}
	}
}
