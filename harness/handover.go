package harness

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/harness/internal/link"
	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/relay"
	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/ptycore"
)

// emptyCheck is how often a host that has handed over looks whether it still holds anything.
const emptyCheck = 250 * time.Millisecond

// errHandedOver ends a call that the successor must carry out. The daemon's client makes it again.
var errHandedOver = errors.New("the daemon has been upgraded; try again")

// A Predecessor is [Host.Call] in a daemon that has been replaced. Its results' values are
// JSON. Once that daemon has left, its error wraps [ptycore.ErrClosed].
type Predecessor func(context.Context, Request) (Result, error)

// HandOver is the old daemon's part in an upgrade. The host starts nothing more, and keeps
// what it has for a successor, which calls [Host.Succeed].
func (h *Host) HandOver() {
	h.init()
	h.starts.shutWith(errHandedOver)
	h.setHandedOver()
	for _, hd := range h.detachHolders() {
		hd.restartOpens()
	}
}

// checkCurrent returns errHandedOver once the host has.
func (h *Host) checkCurrent() error {
	if wake.IsClosed(h.handedOver) {
		return errHandedOver
	}
	return nil
}

// Succeed is the new daemon's part: from now on the predecessor's sessions, jobs and kept
// shells are used through this host, until it has none. handedOver says that it has called
// [Host.HandOver]; one that is too old for that gives no events, and keeps its kept shells to itself.
func (h *Host) Succeed(old Predecessor, handedOver bool) {
	h.init()
	hd := h.newHolder("the daemon from before the upgrade")
	if hd.plain = old; handedOver {
		hd.link = link.NewClient(old.dial)
		go hd.follow()
	}
	hd.update(func() {
		if !hd.ending {
			h.holders.all = append(h.holders.all, hd)
		}
	})
}

// dial opens a link as one long call.
func (old Predecessor) dial(ctx context.Context) (io.ReadWriteCloser, error) {
	attempt := ctx
	ctx, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(attempt, hangUp)()
	conn := newPipeConn(hangUp)
	go func() {
		_, err := old(ctx, Request{Operation: relay.Operation, Stdin: conn.stdin, Output: conn.stdout})
		conn.exited(err)
	}()
	if _, err := io.CopyN(io.Discard, conn, int64(len(relay.ReadyLine))); err != nil {
		conn.Close()
		return nil, predecessorError(err)
	}
	return conn, nil
}

func predecessorError(err error) error {
	if errors.Is(err, ptycore.ErrClosed) {
		return fault.Errorf(link.ErrGone, "that daemon is no longer running")
	}
	return err
}

// forwardPlainly is forward for a predecessor from before there were links. It knows
// the operations and fields of its own release.
func (hd *holder) forwardPlainly(ctx context.Context, c call, f forwarding) (forwardedResult, error) {
	machine := c.machine()
	c.Env, c.Dir = machine.Env, machine.Dir
	result, err := hd.plain(ctx, Request{Caller: c.Caller, Operation: f.operation, Input: f.input, Output: c.output, Stderr: c.stderr})
	if errors.Is(err, ptycore.ErrInvalid) && (strings.HasPrefix(err.Error(), "unknown operation") || strings.HasPrefix(err.Error(), "unknown field")) {
		lack, _, _ := strings.Cut(err.Error(), ";")
		return forwardedResult{}, hd.tooOld(lack)
	}
	value, _ := result.Value.(json.RawMessage)
	return forwardedResult{Value: value, Output: result.Text}, predecessorError(err)
}

func (hd *holder) tooOld(lack string) error {
	return invalid("%s holds this, and is too old for the call (%s); a new session can do it", hd.name, lack)
}

// whenEmpty calls then once the host has handed over and holds nothing, unless ctx is done first.
func (h *Host) whenEmpty(ctx context.Context, then func()) {
	select {
	case <-h.handedOver:
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		if starting := h.starts.count(); starting == 0 {
			if _, held := h.Usage(); held == 0 {
				then()
			}
		}
		wake.Sleep(ctx, emptyCheck)
	}
}

// detachHolders leaves the other daemons' sessions to the next host. Calls in flight go on.
func (h *Host) detachHolders() []*holder {
	h.holders.adopting.Lock()
	defer h.holders.adopting.Unlock()
	h.holders.mu.Lock()
	all := h.holders.all
	h.holders.all, h.holders.detached = nil, true
	h.holders.mu.Unlock()
	_ = inParallel(all, func(hd *holder) error {
		hd.releaseRecordIfDetached()
		hd.update(func() {})
		return nil
	})
	return all
}
