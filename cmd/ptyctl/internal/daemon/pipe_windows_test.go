package daemon

import (
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/ipc"
)

// A pipe keeps its name while a call is open, so such a daemon looks like a frozen one.
func TestDaemonThatHangsInItsShutdownCountsAsSilent(t *testing.T) {
	closing := make(chan struct{})
	defer close(closing)
	client, _ := start(t, newServer(t, stubHost{closing: closing}))
	client.Timeout = time.Second
	_, err := client.Stop(t.Context(), true)
	wantFailure(t, err, ipc.CodeUnavailable, "stopped answering")
}
