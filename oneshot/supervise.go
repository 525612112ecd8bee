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
// end the command because life was done. In that case it calls gone stallTime after
// the processes have ended, even if a writer is blocked or supervise has returned.
func supervise(life context.Context, process Process, grace time.Duration, gone func()) (exit *spawn.Exit, ended bool, err error) {
	ending := make(chan error, 1)
	cancelEnd := context.AfterFunc(life, func() {
		ending <- process.End(grace)
		time.AfterFunc(stallTime, gone)
	})
	status, err := process.Wait()
	if err == nil {
		exit = &status
	}
	if ended = !cancelEnd(); ended {
		err = cmp.Or(err, <-ending)
	}
	return exit, ended, err
}
