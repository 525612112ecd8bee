package oneshot

import (
	"cmp"
	"context"
	"time"

	"github.com/ptyctl/ptyctl/spawn"
)

// stallTime is how long a blocked writer may delay the release of a command whose
// processes have been ended.
const stallTime = 500 * time.Millisecond

// supervise waits for a started command and its output, and reports whether it had to
// end the command because life was done. In that case it calls gone, with End's error,
// stallTime after End has returned, even if a writer is blocked or supervise has returned.
func supervise(life context.Context, process Process, grace time.Duration, gone func(endErr error)) (exit *spawn.Exit, ended bool, endErr, err error) {
	ending := make(chan error, 1)
	cancelEnd := context.AfterFunc(life, func() {
		err := process.End(grace)
		ending <- err
		time.AfterFunc(stallTime, func() { gone(err) })
	})
	status, err := process.Wait()
	if err == nil {
		exit = &status
	}
	if ended = !cancelEnd(); ended {
		endErr = <-ending
	}
	return exit, ended, endErr, cmp.Or(err, endErr)
}
