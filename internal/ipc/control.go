package ipc

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// This file has the requests of `ptyctl daemon`: status, stop and upgrade. They cover the
// daemons from before an upgrade too.

// A Status describes a daemon.
type Status struct {
	Running  bool      `json:"running"`
	PID      int       `json:"pid,omitempty"`
	Version  string    `json:"version,omitempty"`
	Started  time.Time `json:"started,omitzero"`
	Sessions int       `json:"sessions"` // live ones, of every owner, with those of Earlier
	Socket   string    `json:"socket,omitempty"`
	Log      string    `json:"log,omitempty"`

	// Warning says why the daemon may not outlive the program that started it, and what to do.
	Warning string `json:"warning,omitempty"`

	// Earlier has the daemons from before an upgrade that still run.
	Earlier []Status `json:"earlier,omitempty"`

	// RemoteDaemons counts those that hold sessions for this one, whether or not it runs.
	RemoteDaemons int `json:"remoteDaemons,omitempty"`

	firstRelease bool // it is of release 1; a build from source has no Version to show that
}

// Status describes the daemon. It never starts one.
func (c Client) Status(ctx context.Context) (Status, error) {
	status, err := c.ownStatus(ctx)
	for _, earlier := range c.predecessors() {
		one, oneErr := earlier.ownStatus(ctx)
		if err = errors.Join(err, oneErr); one.Running {
			status.Earlier, status.Sessions = append(status.Earlier, one), status.Sessions+one.Sessions
		}
	}
	status.RemoteDaemons = c.Home.RemoteDaemons()
	return status, err
}

func (c Client) ownStatus(ctx context.Context) (Status, error) {
	var status Status
	result, err := c.roundTrip(ctx, c.dial, KindStatus, nil, streams{})
	if errors.Is(err, ErrNotRunning) {
		return status, nil
	}
	if err == nil {
		status.firstRelease = result.Uptime == 0
		err = json.Unmarshal(result.Value, &status)
	}
	return status, err
}

// RemoteDaemons counts the records in State.
func (h Home) RemoteDaemons() (n int) {
	entries, _ := os.ReadDir(h.State()) // It comes with the first.
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			n++
		}
	}
	return n
}

func (c Client) predecessors() (all []Client) {
	if c.Only {
		return nil
	}
	for _, home := range c.Home.Predecessors() {
		all = append(all, Client{Home: home, Only: true, Timeout: c.Timeout, StopWait: c.StopWait})
	}
	return all
}

// Stop ends the daemon, returns when its sessions are gone, and reports whether
// there was one. Unless forced, it is refused while sessions live.
func (c Client) Stop(ctx context.Context, force bool) (stopped bool, err error) {
	earlier := c.predecessors()
	if len(earlier) > 0 && !force { // Either all stop, or none.
		status, err := c.Status(ctx)
		if err == nil && status.Sessions > 0 {
			err = Busy(status.Sessions)
		}
		if err != nil {
			return false, err
		}
	}
	for _, daemon := range append([]Client{c}, earlier...) {
		switch _, stopErr := daemon.roundTrip(ctx, daemon.dial, KindStop, StopMessage{force}, streams{}); {
		case stopErr == nil:
			stopped = true
		case !errors.Is(stopErr, ErrNotRunning):
			err = errors.Join(err, stopErr)
		}
	}
	return stopped && err == nil, err
}

// Busy is the refusal to stop a daemon that has live sessions.
func Busy(live int) error {
	return failure(CodeBusy, "the daemon has live sessions, jobs or kept shells (%d): see `ptyctl list --all` and `ptyctl jobs`, "+
		"or end them with `ptyctl daemon stop --force`", live)
}

// Upgrade has a new daemon take over from the one that runs, and reports whether there was one.
// If it is interrupted, the next call completes it.
func (c Client) Upgrade(ctx context.Context) (upgraded bool, err error) {
	if status, err := c.ownStatus(ctx); !status.Running {
		return false, err
	}
	defer c.lockStart(ctx)() // Otherwise a waiting client could start its own, older program.
	_, err = c.roundTrip(ctx, c.dial, KindRetire, nil, streams{})
	if failed, ok := errors.AsType[*Failure](err); ok && failed.Code == codeInvalidArgs { // It is of release 1.
		err = c.Home.upgraded().Prepare()
	}
	if err != nil && !errors.Is(err, ErrNotRunning) {
		return false, err
	}
	if err := c.start(); err != nil {
		return false, failure(CodeUnavailable, "the new daemon did not start, though no session has ended: %v", err)
	}
	return true, nil
}

// explainAge has a daemon's refusal say how to get a newer one, if that may be what the call lacks.
func (c Client) explainAge(ctx context.Context, err error) error {
	failed, ok := errors.AsType[*Failure](err)
	if !ok || c.Only {
		return err
	}
	unknown := failed.Code == codeInvalidArgs && (strings.HasPrefix(failed.Message, "unknown operation") || strings.HasPrefix(failed.Message, "unknown field"))
	if mayBeNew := failed.Code == "UNKNOWN_PRESET" || failed.Code == "INVALID_CONFIG"; !unknown && (!mayBeNew || c.Version == "") {
		return err
	}
	status, _ := c.ownStatus(ctx)
	if !status.Running || status.Version == c.Version && !status.firstRelease {
		return err
	}
	lack, _, _ := strings.Cut(failed.Message, "; if ptyctl was upgraded") // Release 1 goes on to say that it must be stopped.
	return failure(failed.Code, "%s (the running daemon is another version, %s; to replace it and end no session, run: ptyctl daemon upgrade)",
		lack, status.Version)
}
