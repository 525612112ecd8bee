package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/oneshot"
)

// These bound how many lost commands are remembered, of all owners together, and for how long.
const (
	maxLost    = 1024
	maxLostAge = 24 * time.Hour
)

// lostCommands holds the remote jobs and kept shells whose end was not seen. Package oneshot
// is done with them, but a reset or a close has to end them, or say that it could not.
type lostCommands struct {
	mu      sync.Mutex
	entries []lostCommand // oldest first
}

type lostCommand struct {
	*remoteCommand
	at time.Time
}

func (l *lostCommands) add(r *remoteCommand) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.ContainsFunc(l.entries, func(e lostCommand) bool { return e.remoteCommand == r }) {
		l.entries = append(l.entries[max(0, len(l.entries)+1-maxLost):], lostCommand{r, time.Now()})
	}
}

func (l *lostCommands) remove(r *remoteCommand) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = slices.DeleteFunc(l.entries, func(e lostCommand) bool { return e.remoteCommand == r })
}

func (l *lostCommands) list() []lostCommand {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = slices.DeleteFunc(l.entries, func(e lostCommand) bool { return time.Since(e.at) > maxLostAge })
	return slices.Clone(l.entries)
}

// endAfter calls endLive, and then kills the chosen lost commands, except those that endLive has
// just tried. With keep, it still remembers those whose host was not reached.
func (l *lostCommands) endAfter(endLive func() error, chosen func(*remoteCommand) bool, keep bool) (found bool, _ error) {
	began := time.Now()
	liveErr := endLive()
	lost := slices.DeleteFunc(l.list(), func(e lostCommand) bool { return !chosen(e.remoteCommand) })
	return len(lost) > 0, errors.Join(liveErr, inParallel(lost, func(e lostCommand) (err error) {
		at := e.endCalled.Load()
		tried := at != nil && !at.Before(began)
		if !tried {
			if err = e.kill(); err != nil {
				err = fmt.Errorf("%s was lost with its connection: %w", e.name, err)
			}
		}
		if !keep || !tried && !canRetry(err) {
			l.remove(e.remoteCommand)
		}
		return err
	}))
}

// endCommands is [oneshot.Registry.EndOwner], for lost commands too.
func (h *Host) endCommands(owner string) (found bool, _ error) {
	anyLost, err := h.lost.endAfter(func() (err error) {
		found, err = h.commands.EndOwner(owner)
		return err
	}, func(r *remoteCommand) bool { return r.owner == owner }, false)
	return found || anyLost, err
}

// endAllCommands is [oneshot.Registry.End], for lost commands too.
func (h *Host) endAllCommands() error {
	_, err := h.lost.endAfter(h.commands.End, func(*remoteCommand) bool { return true }, false)
	return err
}

// endShell ends a kept shell, and any of its name that were lost.
func (c call) endShell(name string) error {
	_, err := c.host.lost.endAfter(
		func() error { return c.host.commands.EndShell(c.Owner, name) },
		func(r *remoteCommand) bool { return r.owner == c.Owner && r.shell == name }, true)
	return err
}

// runInKeptShell is [oneshot.Registry.Keep], whose reset would not know of a shell that was lost.
func (c call) runInKeptShell(ctx context.Context, cmd oneshot.Command, line oneshot.Line) (oneshot.Result, error) {
	var left error
	if _, remote := cmd.Process.(*remoteCommand); remote && line.Reset {
		left = c.endShell(line.Shell)
	}
	result, err := c.host.commands.Keep(ctx, c.Owner, cmd, line)
	if left != nil {
		result.Survivors = strings.TrimSuffix(left.Error()+"; "+result.Survivors, "; ")
	}
	return result, err
}
