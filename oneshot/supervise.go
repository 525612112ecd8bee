package oneshot

import (
	"cmp"
	"context"
	"time"

	"github.com/ptyctl/ptyctl/spawn"
)

// stallTime is how long the last output of ended processes may take before only
// its own reader waits for it.
const stallTime = 500 * time.Millisecond

// supervise waits for a started command and its output, and reports whether it had
// to end the command because life was done. If a writer then stalls, it calls gone
// once the processes are, which may also happen after it has returned.
func supervise(life context.Context, cmd Command, gone func()) (exit *spawn.Exit, ended bool, err error) {
	ending := make(chan error, 1)
	spare := context.AfterFunc(life, func() {
		ending <- cmd.Process.End(cmd.Grace)
		time.AfterFunc(stallTime, gone)
	})
	status, err := cmd.Process.Wait()
	if err == nil {
		exit = &status
	}
	if ended = !spare(); ended {
		err = cmp.Or(err, <-ending)
	}
	return exit, ended, err
}
