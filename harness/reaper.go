package harness

import (
	"fmt"

	"github.com/ptyctl/ptyctl/internal/proc"
)

// StartReaper makes the local sessions, commands, jobs and kept shells that this program
// starts from now on end with it, even if it is killed. That holds for those of packages
// ptycore and oneshot too. On Windows it is always so, and this does nothing.
// The temporary folders of their sandboxes go too, unless [Host.Journal] is set.
//
// Call it once, first in main: it starts a second copy of the program, which runs as far as
// this call and waits there. stop ends what is still running, and that copy; it is never nil.
func StartReaper() (stop func(), err error) {
	proc.ReapIfAsked()
	if stop, err = proc.StartReaper(); err != nil {
		return func() {}, fmt.Errorf("cannot start the reaper, which ends this process's commands if it is killed: %w", err)
	}
	return stop, nil
}
