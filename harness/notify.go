package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/inherit"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/ptycore"
)

const (
	// notifyTimeout is how long a notify_command may run before it is killed.
	notifyTimeout = time.Minute

	// maxNotifying bounds how many runs of one config's notify_command go on at once. Later ones wait.
	maxNotifying = 8
)

// notifiers run notify_command, for every owner's sessions. There is one for each config
// file that sets the key, from the first call that uses the file. Without one, nothing is watched.
type notifiers struct {
	mu     sync.Mutex
	byPath map[string]*notifier
}

// A notifier's fields are guarded by the lock of its notifiers.
type notifier struct {
	stop    context.CancelFunc
	caller  Caller // in whose environment the command runs
	failure error  // of the last run
}

// updateNotifier starts or stops the notifier of the caller's config.
func (c call) updateNotifier() {
	c.host.init()
	ns, path := &c.host.notifiers, c.configPath()
	config, err := c.config()
	ns.mu.Lock()
	defer ns.mu.Unlock()
	switch n, wanted := ns.byPath[path], len(config.NotifyCommand) > 0; {
	case n == nil && wanted:
		ctx, stop := until(context.Background(), c.host.handedOver)
		n = &notifier{stop: stop, caller: c.Caller}
		if ns.byPath == nil {
			ns.byPath = map[string]*notifier{}
		}
		ns.byPath[path] = n
		go c.host.notify(n, c.host.Events(ctx, ptycore.EventFilter{}))
	case n == nil:
	case !wanted && err == nil: // A config that is being edited may be broken for a moment.
		n.stop()
		delete(ns.byPath, path)
	case c.Owner == defaultOwner: // Prefer a person's environment: an agent's may lack DISPLAY and the like.
		n.caller = c.Caller
	}
}

func (h *Host) notify(n *notifier, events iter.Seq[Event]) {
	defer n.stop()
	slots := make(chan struct{}, maxNotifying)
	for event := range events {
		if event.Type != ptycore.EventTurn || !asks(event.Status) || strings.HasPrefix(event.Owner, doctorOwnerPrefix) {
			continue
		}
		slots <- struct{}{}
		go func() {
			defer func() { <-slots }()
			h.notifiers.mu.Lock()
			c := call{Caller: n.caller, host: h}
			h.notifiers.mu.Unlock()
			err := c.runNotifyCommand(event)
			h.notifiers.mu.Lock()
			defer h.notifiers.mu.Unlock()
			n.failure = err
		}()
	}
}

func (c call) runNotifyCommand(event Event) error {
	config := c.configOrDefaults()
	if len(config.NotifyCommand) == 0 {
		return nil
	}
	// The caller's folder may be an agent's, in which it could have put a program.
	machine := launchers.Local(c.Env, filepath.Dir(config.Path))
	launch, err := machine.Resolve(config, launchers.Request{Program: config.NotifyCommand})
	if err != nil {
		return err
	}
	defer launch.Release()
	cmd, err := detachedCommand(launch.Spec)
	if err != nil {
		return err
	}
	line, _ := json.Marshal(event) // Its fields always encode.
	var said stderrTail
	cmd.Env, cmd.Dir, cmd.Stdin, cmd.Stderr = launch.Spec.Env, launch.Spec.Dir, bytes.NewReader(append(line, '\n')), &said
	cmd.WaitDelay = time.Second
	if err := inherit.Start(cmd, nil, (*exec.Cmd).Start); err != nil {
		return err
	}
	limit := time.AfterFunc(notifyTimeout, func() { _ = cmd.Process.Kill() }) // It may have just exited.
	switch err = cmd.Wait(); {
	case !limit.Stop():
		return fmt.Errorf("it was killed after %v", notifyTimeout)
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // It may leave a child running, with its stderr.
		return nil
	}
	return fmt.Errorf("%w: %s", err, cmp.Or(said.String(), "it printed no reason"))
}

// failures has a note for each notify_command whose last run failed, which nobody was there to see.
func (ns *notifiers) failures() (notes []string) {
	ns.mu.Lock()
	defer ns.mu.Unlock()
	for _, path := range slices.Sorted(maps.Keys(ns.byPath)) {
		if err := ns.byPath[path].failure; err != nil {
			notes = append(notes, fmt.Sprintf("the notify_command of %s failed: %v", path, err))
		}
	}
	return notes
}
