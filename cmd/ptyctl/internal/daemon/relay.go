package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/ipc"
	"github.com/ptyctl/ptyctl/internal/relay"
)

// Relay is `ptyctl daemon link`, which another machine's daemon runs here. It joins stdin and
// stdout to the daemon that argument names, until one of them ends.
func Relay(ctx context.Context, caller harness.Caller, argument string, stdin io.Reader, stdout io.Writer) {
	output := &watchedWriter{Writer: stdout}
	err := relayTo(ctx, harness.Request{Caller: caller, Operation: relay.Operation, Input: []byte(argument), Stdin: stdin, Output: output})
	switch {
	case output.used: // The link has begun, and may be in the middle of a frame.
	case errors.Is(err, ipc.ErrNotRunning):
		fmt.Fprint(stdout, "\n", relay.Prefix, relay.NoDaemon, "\n")
	default:
		fmt.Fprint(stdout, "\n", relay.Prefix, strings.ReplaceAll(fmt.Sprint(err), "\n", " "), "\n")
	}
}

func relayTo(ctx context.Context, req harness.Request) error {
	var to relay.Request
	if err := json.Unmarshal(req.Input, &to); err != nil {
		return err
	}
	home, err := FindHome()
	if err == nil {
		home, err = home.Far(to.Name)
	}
	if err == nil {
		_, err = Client{Home: home, Only: !to.Start}.Call(ctx, req)
	}
	return err
}

type watchedWriter struct {
	io.Writer
	used bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.used = true
	return w.Writer.Write(p)
}
