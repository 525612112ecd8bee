package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/daemon"
	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

// The exit statuses that are not a command's own, as timeout(1) has them.
const (
	statusTimedOut = 124
	statusFailed   = 125
)

// A cli is one run of the program: what an action works with.
type cli struct {
	globals
	ctx    context.Context
	stdin  *os.File
	stdout *lineWriter
	stderr io.Writer
	status int // to exit with

	// limits returns those that this process was started with.
	limits func() *spawn.Limits

	// commandErrors is stderr as a one-shot command writes to it.
	commandErrors lineWriter

	// host, if an action sets it, carries out operations in this process, and
	// the daemon is left alone.
	host *harness.Host

	// home, if an action sets it, selects the daemon in place of the environment.
	home daemon.Home

	// linger, if an action sets it, is how long a cancelled call to the daemon
	// still waits for its result.
	linger time.Duration

	// receipt, if an action sets it, tells the daemon how much output was printed.
	receipt *daemon.Receipt

	// daemonWarning is that of the daemon which answered a call, if it has one.
	daemonWarning atomic.Value
}

// call carries out an operation.
func call[In, Out any](c *cli, op api.Op[In, Out], in In) (Out, error) {
	return stream(c, op, in, nil)
}

// stream carries out an operation that writes to output as it goes.
func stream[In, Out any](c *cli, op api.Op[In, Out], in In, output io.Writer) (Out, error) {
	return request(c, op, in, harness.Request{Output: output})
}

// openStream starts an operation, and returns its output, which ends in the operation's error.
func openStream[In, Out any](c *cli, op api.Op[In, Out], in In) io.ReadCloser {
	r, w := io.Pipe()
	go func() {
		_, err := stream(c, op, in, w)
		w.CloseWithError(err)
	}()
	return r
}

// forEachValue calls use on each JSON value in r, until r ends or either fails.
func forEachValue[T any](r io.Reader, use func(T) error) error {
	for decoder := json.NewDecoder(r); ; {
		var value T
		err := decoder.Decode(&value)
		if err == nil {
			err = use(value)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// request carries out an operation with the streams that req has.
func request[In, Out any](c *cli, op api.Op[In, Out], in In, req harness.Request) (out Out, err error) {
	req.Caller, req.Operation = c.caller(), string(op)
	if req.Input, err = op.Encode(in); err != nil {
		return out, err
	}
	result, err := c.doWithApproval(req)
	if err != nil {
		return out, err
	}
	out, err = op.Decode(result.Value)
	if warning, ok := c.daemonWarning.Load().(string); ok {
		addWarning(req.Operation, &out, warning)
	}
	return out, err
}

// lacksField reports whether an earlier release's daemon has refused a call for a field
// that it does not know. Such a call has had no effect.
func lacksField(err error, field string) bool {
	return errors.Is(err, ptycore.ErrInvalid) && strings.Contains(err.Error(), `unknown field "`+field+`"`)
}

func (c *cli) do(req harness.Request) (harness.Result, error) {
	if c.host != nil {
		return c.host.Call(c.ctx, req)
	}
	client := daemon.Client{Home: c.home, Version: version(), Linger: c.linger, Receipt: c.receipt, Warn: func(w string) { c.daemonWarning.Store(w) }}
	if client.Home == "" {
		var err error
		if client.Home, err = daemon.FindHome(); err != nil {
			return harness.Result{}, err
		}
	}
	return client.Call(c.ctx, req)
}

// caller describes this process. A folder that was deleted is still named, so
// that what needs it is refused instead of run in the daemon's.
func (c *cli) caller() harness.Caller {
	dir, err := os.Getwd()
	if err != nil {
		dir = cmp.Or(os.Getenv("PWD"), "/(deleted folder)")
	}
	return harness.Caller{Owner: c.owner, Env: os.Environ(), Dir: dir, Limits: c.limits()}
}
