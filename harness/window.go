package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/inherit"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	// windowTimeout is how long a window gets to attach or to fail.
	windowTimeout = 3 * time.Second

	// maxQuotedOutput bounds what an error quotes of a terminal program's output.
	maxQuotedOutput = 1 << 10
)

func openWindow(ctx context.Context, c call, in api.WindowInput) (api.OpenedWindow, error) {
	config, err := c.config()
	if err != nil {
		return api.OpenedWindow{}, err
	}
	machine := c.machine()
	// The window is a terminal of its own, even if the caller sits in a session.
	machine.Env = slices.DeleteFunc(slices.Clone(machine.Env), func(entry string) bool { return strings.HasPrefix(entry, sessionVariable+"=") })
	windowFor := func(id string) (launchers.Window, error) {
		return machine.Window(config, in.Terminal, []string{string(in.Ptyctl), "attach", id, string(in.Daemon)})
	}
	if _, err := windowFor("ID"); err != nil {
		return api.OpenedWindow{}, err
	}

	opened, err := open(ctx, c, in.OpenInput)
	if err != nil {
		return api.OpenedWindow{}, err
	}
	window, err := windowFor(opened.SessionID)
	result := api.OpenedWindow{Opened: opened, Terminal: window.Host}
	if err == nil {
		result.Attached, err = c.showWindow(ctx, window, opened.SessionID)
	}
	if err != nil && opened.Reused {
		return api.OpenedWindow{}, err
	} else if err != nil { // nobody would know the session's id
		_, closeErr := perform(ctx, c, api.Close, api.CloseInput{ID: opened.SessionID})
		return api.OpenedWindow{}, errors.Join(err, closeErr)
	}
	return result, nil
}

// showWindow starts a window, and waits briefly for it to attach to a session.
func (c call) showWindow(ctx context.Context, window launchers.Window, id string) (attached bool, err error) {
	added, stop := c.host.attachments.await(id)
	defer stop()
	window.Spec.Limits, _ = inherit.Clamp(c.Limits) // the session's notes tell of any that were lowered
	failed := make(chan error, 1)
	go func() {
		if err := runWindow(window.Spec); err != nil {
			failed <- err
		}
	}()
	select {
	case <-added:
		return true, nil
	case <-time.After(windowTimeout):
		return false, nil
	case err := <-failed:
		return false, fmt.Errorf("%s opened no window: %w; choose another with --terminal, or use --attach", window.Host, err)
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// runWindow runs a terminal program to its end. It writes to a file, because it
// may outlive this process, and a broken pipe would kill it with all its tabs.
func runWindow(spec spawn.Spec) error {
	cmd, err := detachedCommand(spec)
	if err != nil {
		return err
	}
	output, err := os.CreateTemp("", "ptyctl-window-")
	if err != nil {
		return err
	}
	if os.Remove(output.Name()) != nil { // Windows removes no file that is open
		defer os.Remove(output.Name())
	}
	defer output.Close()

	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = spec.Env, spec.Dir, output, output
	if err = inherit.Start(cmd, spec.Limits, (*exec.Cmd).Start); err != nil {
		return err
	}
	if err = cmd.Wait(); err == nil {
		return nil
	}
	printed, _ := io.ReadAll(io.NewSectionReader(output, 0, maxQuotedOutput)) // the status is enough without it
	if words := strings.Fields(string(printed)); len(words) > 0 {
		return fmt.Errorf("%w (%s)", err, strings.Join(words, " "))
	}
	return err
}
