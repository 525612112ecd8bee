package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/harness/internal/link"
	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/sshsess"
)

// ErrRemoteUnreachable says that the link to a session's daemon stayed down for a whole call.
// The session may well be alive.
var ErrRemoteUnreachable = errors.New("the session's daemon cannot be reached")

// A holder is another daemon that holds some of a host's sessions: one on another machine, or
// a predecessor, which this one has replaced in an upgrade. Whole operations are forwarded to it.
type holder struct {
	host *Host
	name string // for messages

	link  *link.Client // nil for a predecessor that has no links, which gets
	plain Predecessor
	far   *farDaemon // nil for a predecessor

	following chan struct{} // closed when its events first come
	over      chan struct{} // closed when it has left the table, and its sessions have their stand-ins
	err       error         // why, if it is gone; set before that

	// These are guarded by the lock of host.holders.
	sessions  map[string]*heldSession
	users     int   // the calls in flight, and whatever else needs the link
	empty     bool  // a predecessor has said that it holds nothing more
	ending    bool  // it is about to be over
	lastEvent int64 // the latest that has been heard, by the holder's clock
	heard     wake.Broadcast
}

func (h *Host) newHolder(name string) *holder {
	return &holder{host: h, name: name, following: make(chan struct{}), over: make(chan struct{}), sessions: map[string]*heldSession{}}
}

func (hd *holder) isLocal() bool { return hd.far == nil }

// update changes what the lock guards. If that leaves the holder needless, it ends it.
func (hd *holder) update(change func()) {
	hs := &hd.host.holders
	hs.mu.Lock()
	change()
	needless := !hd.ending && hd.users == 0 && (hs.detached || len(hd.sessions) == 0 && (hd.empty || !hd.isLocal()))
	hd.ending = hd.ending || needless
	hs.mu.Unlock()
	if needless {
		hd.end(nil)
	}
}

// use keeps the link open until the function that it returns is called.
func (hd *holder) use() (done func()) {
	hd.update(func() { hd.users++ })
	return func() { hd.update(func() { hd.users-- }) }
}

// beginEnding reports whether its caller is the one who must call end.
func (hd *holder) beginEnding() (first bool) {
	hd.update(func() { first, hd.ending = !hd.ending, true })
	return first
}

// end takes a holder out of the table.
func (hd *holder) end(cause error) {
	hs := &hd.host.holders
	hs.mu.Lock()
	hs.all = slices.DeleteFunc(hs.all, func(other *holder) bool { return other == hd })
	hs.mu.Unlock()
	if hd.link != nil {
		hd.link.Close()
	}
	hd.releaseRecord()
	hd.err = cause
	close(hd.over)
}

// A forwarding says how an operation is forwarded.
type forwarding struct {
	operation  string
	input      json.RawMessage
	patience   time.Duration // how long it waits for the link; zero is for ever
	background bool          // nobody waits for it
	sessions   []string      // the ids of those that it concerns, if any
}

// forward carries out an operation in the holder. The error wraps link.ErrGone if that is gone.
func (hd *holder) forward(ctx context.Context, c call, f forwarding) (result forwardedResult, err error) {
	if hd.link == nil {
		return hd.forwardPlainly(ctx, c, f)
	}
	body, err := json.Marshal(hd.describe(c, f))
	if err != nil {
		return result, err
	}
	request := link.Call{Body: body, Output: c.output, Stderr: c.stderr, Background: f.background}
	if f.patience > 0 {
		request.Deadline = time.Now().Add(f.patience - c.waited)
	}
	answer, err := hd.link.Do(ctx, request)
	garbled := err == nil && json.Unmarshal(answer.Body, &result) != nil
	if result.Failure != nil && errors.Is(result.Failure, oneshot.ErrNoJob) { // The output is for whoever is asked next.
		answer.Arrived()
	} else {
		hd.settle(answer, c.output)
	}
	if failed, ok := errors.AsType[*link.Error](err); ok {
		return result, hd.unreachable(failed)
	}
	switch {
	case errors.Is(err, link.ErrClosed):
		return result, fault.Errorf(ptycore.ErrClosed, "ptyctl is being stopped, so what became of this call in %s is unknown", hd.name)
	case err != nil:
		return result, err
	case garbled:
		return result, hd.garbled()
	case result.Failure != nil:
		return result, hd.failure(result.Failure)
	}
	return result, nil
}

func (hd *holder) describe(c call, f forwarding) forwardedCall {
	forwarded := forwardedCall{
		Operation: f.operation, Input: f.input, Owner: c.Owner, Conversation: c.Conversation, Patience: c.Patience, MaxOutput: c.MaxOutput,
		Output: c.output != nil, Stderr: c.stderr != nil, Waited: c.waited, OnlyNews: c.onlyNews,
	}
	if !hd.isLocal() {
		forwarded.Settings = settingsOf(c.configOrDefaults())
		forwarded.OnlyLooks = f.patience == 0 // Each call that takes a session's output has a limit.
		return forwarded
	}
	machine := c.machine()
	forwarded.Local = &localCaller{api.ConvertStrings[api.Text](machine.Env), api.Text(machine.Dir), c.Limits, c.Sandbox, c.Approved}
	return forwarded
}

// ask is forward for a call of the host's own.
func ask[In, Out any](ctx context.Context, hd *holder, c call, op api.Op[In, Out], in In, f forwarding) (out Out, err error) {
	if f.input, err = op.Encode(in); err != nil {
		return out, err
	}
	f.operation = string(op)
	result, err := hd.forward(ctx, c, f)
	if err == nil && json.Unmarshal(result.Value, &out) != nil {
		return out, hd.garbled()
	}
	if err == nil && !f.background {
		hd.awaitEvents(ctx, result.LastEvent)
	}
	return out, err
}

// ownCall is a call that a host makes for an owner, with no caller.
func (h *Host) ownCall(owner string) call { return call{Caller: Caller{Owner: owner}, host: h} }

func (hd *holder) unreachable(failed *link.Error) error {
	effect := "Its sessions may well be alive. Nothing was sent"
	switch {
	case !hd.isLocal() && !slices.ContainsFunc(hd.snapshot(), func(s heldSession) bool { return !s.Opening }):
		effect = "No session was opened"
	case failed.Sent:
		effect = "Its sessions may well be alive. This call may have taken effect, so look with wait before you repeat it; no output is lost"
	}
	kind := ErrRemoteUnreachable
	for _, refusal := range []error{sshsess.ErrHostKey, sshsess.ErrAuth} { // These keep their codes.
		if errors.Is(failed, refusal) {
			kind = errors.Join(refusal, kind)
		}
	}
	return fault.Errorf(kind, "%s cannot be reached (%v). %s", hd.name, failed, effect)
}

func (hd *holder) garbled() error {
	return fmt.Errorf("the daemon of %s gave a result that cannot be read; close its sessions, and open them again", hd.name)
}

// failure passes a holder's error on. Another machine can ask nothing of this one, not even to
// have a person asked, and its codes are only those that a session's calls have.
func (hd *holder) failure(failed *Error) error {
	if hd.isLocal() {
		return failed
	}
	code := codeFailed
	for _, sentinel := range []error{
		ptycore.ErrNoSession, ptycore.ErrExited, ptycore.ErrPersonTyping, ptycore.ErrNotAShell, ptycore.ErrLimit, ptycore.ErrInvalid,
	} {
		if failed.Is(sentinel) {
			code = failed.Code
		}
	}
	const maxMessage = 2000
	return &Error{Code: code, Message: strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' || r >= 0x7F && r < 0xA0 {
			return ' '
		}
		return r
	}, fmt.Sprintf("%.*s", maxMessage, failed.Message))}
}
