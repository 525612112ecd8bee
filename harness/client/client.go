// Package client lets a Go program use the sessions and jobs of ptyctl's daemon. They
// outlive the program, and are the ones that the command line and the web page show.
// To hold sessions in your own process, use package ptycore or harness.
//
// Where a call takes a session's id, its name will do too.
//
// A call that fails returns a [*harness.Error], which has the daemon's code and which
// [errors.Is] matches with sentinels such as [ptycore.ErrNoSession]. A call that is cancelled
// returns its context's error, ends no session or job, and leaves their output unread.
// A command that fails, and a Timeout that runs out, are results and not errors.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/inherit"
	"github.com/ptyctl/ptyctl/internal/ipc"
	"github.com/ptyctl/ptyctl/spawn"
)

// cancelWait is how long a cancelled call waits for the daemon to let go of it, so that
// the next call does not compete with it for output.
const cancelWait = 2 * time.Second

// A Client makes calls to the daemon, and starts it if none is running. The zero Client
// acts as the command line would in this process's environment and folder.
//
// It holds no connection, so there is nothing to close, and any number of calls may run at once.
type Client struct {
	// Owner keeps one program's sessions and jobs from another's. Empty means
	// $PTYCTL_OWNER, or else "default".
	Owner string

	// Executable is the ptyctl that is started as the daemon: a path, or a name on this
	// process's PATH. Empty means "ptyctl". It is not needed while a daemon runs.
	Executable string

	// Home, if set, stands for $PTYCTL_HOME: a folder with its own daemon and config.
	Home string

	// Env is the environment in which the config and programs are found, and which sessions
	// and commands get. Nil means this process's. It selects neither the daemon nor the owner.
	Env []string

	// Sandbox is the mode in force for new sessions and commands. Empty means the config's.
	Sandbox spawn.Mode
}

// An exchange is how one call is made, besides its operation and input.
type exchange struct {
	output  io.Writer
	linger  time.Duration // zero hangs up as soon as the call is cancelled
	receipt *ipc.Receipt
	warn    func(string)
}

// do carries out an operation. All calls go through it.
func do[In, Out any](ctx context.Context, c *Client, op api.Op[In, Out], in In, x exchange) (out Out, err error) {
	defer func() {
		if err != nil && !errors.Is(err, ctx.Err()) {
			err = harness.Classify(err)
		}
	}()
	req := ipc.Request{Operation: string(op), Output: x.output}
	if req.Input, err = op.Encode(in); err != nil {
		return out, err
	}
	daemon := ipc.Client{Linger: x.linger, Receipt: x.receipt, Warn: x.warn}
	if daemon.Home, req.Caller, err = c.resolve(); err != nil {
		return out, err
	}
	var missing error
	daemon.Program, missing = c.executable()

	result, err := daemon.Call(ctx, req)
	if failed, ok := errors.AsType[*ipc.Failure](err); ok && failed.Code == ipc.CodeUnavailable {
		if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
			<-ctx.Done() // A dial can notice the deadline before ctx does.
			err = ctx.Err()
		} else if missing != nil {
			err = fmt.Errorf("%w; to start one, put ptyctl on PATH or set Client.Executable", err)
		}
	}
	if err != nil {
		return out, err
	}
	return op.Decode(result.Value)
}

// call carries out an operation whose result holds all that it has to say.
func call[In, Out any](ctx context.Context, c *Client, op api.Op[In, Out], in In) (Out, error) {
	return do(ctx, c, op, in, exchange{linger: cancelWait})
}

// consume carries out an operation that takes unread output, and returns what it streamed.
// The output counts as read only if there is no error.
func consume[In, Out any](ctx context.Context, c *Client, op api.Op[In, Out], in In) (Out, string, error) {
	var output strings.Builder
	var receipt ipc.Receipt
	out, err := do(ctx, c, op, in, exchange{output: &output, linger: cancelWait, receipt: &receipt})
	// Even with a result, the daemon may have heard of the cancellation and taken the output back.
	if err = cmp.Or(err, ctx.Err()); err != nil {
		receipt.Decline(cancelWait)
		return *new(Out), "", err
	}
	receipt.Confirm()
	return out, output.String(), nil
}

// resolve returns the daemon's folder, and who calls it.
func (c *Client) resolve() (ipc.Home, ipc.Caller, error) {
	caller := ipc.Caller{Owner: cmp.Or(c.Owner, os.Getenv("PTYCTL_OWNER")), Env: c.Env, Limits: inherit.Own(), Sandbox: c.Sandbox}
	if caller.Env == nil {
		caller.Env = os.Environ()
	}
	var err error
	if caller.Dir, err = os.Getwd(); err != nil { // Empty would mean the daemon's folder.
		caller.Dir = cmp.Or(os.Getenv("PWD"), "/(deleted folder)")
	}
	if c.Home == "" {
		home, err := ipc.FindHome()
		return home, caller, err
	}
	dir, err := filepath.Abs(c.Home)
	caller.Env = append(slices.Clip(caller.Env), "PTYCTL_HOME="+dir)
	return ipc.HomeIn(dir), caller, err
}

// executable returns the path of ptyctl. With an error it still returns a name, which fails
// only if a daemon has to be started; an empty one would start this program.
func (c *Client) executable() (string, error) {
	name := cmp.Or(c.Executable, "ptyctl")
	path, err := exec.LookPath(name)
	if err != nil && filepath.Base(name) == name {
		return name, err
	}
	abs, absErr := filepath.Abs(cmp.Or(path, name)) // The daemon starts in another folder.
	return cmp.Or(abs, name), cmp.Or(err, absErr)
}

// milliseconds rounds away from zero, which would mean the default.
func milliseconds(d time.Duration) int64 {
	if d < 0 {
		return min(d.Milliseconds(), -1)
	} else if d > 0 {
		return max(d.Milliseconds(), 1)
	}
	return 0
}

func variables(env map[string]string) map[string]api.Text {
	texts := make(map[string]api.Text, len(env))
	for name, value := range env {
		texts[name] = api.Text(value)
	}
	return texts
}
