package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/harness/internal/link"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/ptycore"
)

// This file forwards an operation to the daemon that holds its session or job.

const (
	// linkTimeout is how long a call with no timeout of its own waits for a link.
	linkTimeout = 10 * time.Second

	// defaultWait is the timeout of a send or a wait that is given none.
	defaultWait = toolTimeoutMs * time.Millisecond
)

// A route says how an operation follows its session.
type route uint8

const (
	anyOwner route = 1 << iota // the session may be any owner's
	waits                      // the operation has a timeout, and waits that long for the link
	endless                    // it waits for the link for as long as its caller does
)

// An address is what the inputs of all the operations on sessions have in common.
type address struct {
	ID        string   `json:"id"`
	IDs       []string `json:"ids"`
	TimeoutMs int64    `json:"timeoutMs"`
	AnyOwner  bool     `json:"anyOwner"`
	Mirror    bool     `json:"mirror"`
	Frames    bool     `json:"frames"`
}

func (a address) ids() []string {
	return slices.DeleteFunc(append([]string{a.ID}, a.IDs...), func(id string) bool { return blankToEmpty(id) == "" })
}

func (r route) patience(to address) time.Duration {
	switch timeout, _ := duration("", to.TimeoutMs); {
	case r&endless != 0:
		return 0
	case r&waits != 0:
		return cmp.Or(timeout, defaultWait)
	}
	return linkTimeout
}

// onSession makes an operation run where its session is.
func onSession(op operation, r route) operation {
	return addressed(op, r, func(ctx context.Context, c call, input json.RawMessage, to address) (any, toolText, error) {
		defer c.noteViewer(ctx, to)()
		groups, err := c.locate(ctx, to.ids(), r&anyOwner != 0 || to.AnyOwner)
		if err == nil && len(groups) > 1 && (op.name == string(api.Wait) || op.name == string(api.WaitTool)) {
			c, input, groups, err = c.narrowWait(ctx, op, input, groups)
		}
		if err != nil {
			return nil, toolText{}, err
		}
		if held := groups[0].held; held != nil {
			f := forwarding{operation: op.name, input: input, patience: r.patience(to)}
			for _, s := range held {
				f.sessions = append(f.sessions, s.Info.SessionID)
			}
			return c.runElsewhere(ctx, op, held[0], to, f)
		}
		value, text, err := op.run(ctx, c, input)
		if len(to.ids()) == 1 {
			err = c.explainMiss(to.ids()[0], err)
		}
		return value, text, err
	})
}

// addressed wraps run so that it gets its input with id prefixes expanded, and its error names
// the right --owner.
func addressed(op operation, r route, run func(context.Context, call, json.RawMessage, address) (any, toolText, error)) operation {
	routed := op
	routed.run = func(ctx context.Context, c call, input json.RawMessage) (any, toolText, error) {
		var to address
		if json.Unmarshal(input, &to) != nil || len(to.ids()) == 0 { // The operation says what is wrong.
			return op.run(ctx, c, input)
		}
		input, err := c.withWholeIDs(ctx, input, &to, r&anyOwner != 0 || to.AnyOwner)
		if err != nil {
			return nil, toolText{}, err
		}
		value, text, err := run(ctx, c, input, to)
		return value, text, c.suggestOwner(ctx, to.ids(), err)
	}
	return routed
}

// A group is those of a call's sessions that are in one place.
type group struct {
	ids  []string      // as the caller gave them
	held []heldSession // none if they are in this host
}

func (g group) holder() *holder {
	if g.held == nil {
		return nil
	}
	return g.held[0].holder
}

// locate groups sessions by their holder, in the order of their ids.
func (c call) locate(ctx context.Context, ids []string, anyOwner bool) (groups []group, _ error) {
	for _, id := range ids {
		s, err := c.heldElsewhere(ctx, id, anyOwner)
		if err != nil {
			return nil, err
		}
		one := group{ids: []string{id}}
		if s != nil {
			one.held = []heldSession{*s}
		}
		if i := slices.IndexFunc(groups, func(g group) bool { return g.holder() == one.holder() }); i >= 0 {
			groups[i] = group{append(groups[i].ids, id), append(groups[i].held, one.held...)}
		} else {
			groups = append(groups, one)
		}
	}
	return groups, nil
}

// runElsewhere forwards an operation on a session, and does the part of it that concerns this host.
func (c call) runElsewhere(ctx context.Context, op operation, s heldSession, to address, f forwarding) (any, toolText, error) {
	hd, id, asOwner := s.holder, s.Info.SessionID, c
	asOwner.Owner = s.Info.Owner
	defer hd.use()()
	hd.far.noteCaller(c)

	// Only this host sees every attachment, and every window that waits for one.
	a := attachment{session: id, inside: c.getenv(sessionVariable)}
	detach, err := c.host.attachments.admit(a, op.name == string(api.Attach), to.Mirror)
	if err != nil {
		return nil, toolText{}, err
	}
	closes := op.name == string(api.Close) || op.name == string(api.CloseAny)
	if closes {
		defer c.inbox.take(func(event Event) bool { return event.SessionID == id })
	}
	var value any
	var text toolText
	if closes && !hd.isLocal() {
		value, text, err = closeFarSession(op, hd, id, f.input)
	} else {
		value, text, err = hd.run(ctx, asOwner, op, f)
	}
	detach()

	switch info, isInfo := value.(ptycore.Info); {
	case errors.Is(err, link.ErrGone): // The session's stand-in answers.
		hd.lose(err)
		value, text, localErr := op.run(ctx, c, f.input)
		if localErr != nil {
			localErr = fmt.Errorf("%w (%s: %v)", localErr, hd.name, err) //nolint:errorlint // The code is the first one's.
		}
		return value, text, localErr
	case err == nil && closes:
		hd.forget(id)
	case isInfo:
		info.SessionID = id
		value = hd.noteInfo(info)
	}
	return value, text, err
}

func closeFarSession(op operation, hd *holder, id string, input json.RawMessage) (any, toolText, error) {
	if err := op.check(input); err != nil {
		return nil, toolText{}, err
	}
	if err := hd.closeFar(id); err != nil || op.entry == "" {
		return api.Closed{Closed: true}, toolText{}, err
	}
	return api.Closed{Closed: true}, only("closed"), nil
}

// run forwards an operation, and gives its result the type that it would have had here.
func (hd *holder) run(ctx context.Context, c call, op operation, f forwarding) (any, toolText, error) {
	if err := op.check(f.input); err != nil {
		return nil, toolText{}, err
	}
	result, err := hd.forward(ctx, c, f)
	if err != nil {
		return nil, toolText{}, err
	}
	value, err := op.decode(result.Value)
	if err != nil || !hd.isLocal() && speaksForAnother(result.Value, f.sessions) {
		return nil, toolText{}, hd.garbled()
	}
	hd.awaitEvents(ctx, result.LastEvent)
	return value, toolText{result.Output, result.Markers}, nil
}

// speaksForAnother reports whether a result names a session that the call did not concern.
// Its caller might answer that one's supposed question, or take it for ended.
func speaksForAnother(result json.RawMessage, sessions []string) bool {
	var named struct {
		SessionID string `json:"sessionId"`
	}
	_ = json.Unmarshal(result, &named) // What is no object names none.
	return named.SessionID != "" && !slices.Contains(sessions, named.SessionID)
}

// onJob makes an operation look for its job in the predecessors too.
func onJob(op operation) operation {
	return addressed(op, 0, func(ctx context.Context, c call, input json.RawMessage, _ address) (any, toolText, error) {
		value, text, err := op.run(ctx, c, input)
		if errors.Is(err, oneshot.ErrNoJob) {
			if value, text, found, err := c.askPredecessors(ctx, op, input, c.host.holders.predecessors()); found {
				return value, text, err
			}
		}
		return value, text, err
	})
}

// onKeptShell makes a command run in its kept shell even if a predecessor has that.
func onKeptShell(op operation) operation {
	routed := op
	routed.run = func(ctx context.Context, c call, input json.RawMessage) (any, toolText, error) {
		var to struct {
			Session string `json:"session"`
		}
		linked := c.host.holders.where(func(hd *holder) bool { return hd.isLocal() && hd.link != nil })
		if len(linked) > 0 && json.Unmarshal(input, &to) == nil && blankToEmpty(to.Session) != "" {
			if value, text, found, err := c.askPredecessors(ctx, op, input, linked); found {
				return value, text, err
			}
		}
		return op.run(ctx, c, input)
	}
	return routed
}

// askPredecessors runs an operation in each, until one has its job or kept shell.
func (c call) askPredecessors(ctx context.Context, op operation, input json.RawMessage, all []*holder) (_ any, _ toolText, found bool, _ error) {
	for _, hd := range all {
		done := hd.use()
		value, text, err := hd.run(ctx, c, op, forwarding{operation: op.name, input: input})
		if done(); !errors.Is(err, oneshot.ErrNoJob) && !isOver(err) {
			return value, text, true, err
		}
	}
	return nil, toolText{}, false, nil
}

// isOver reports whether a predecessor had left before a call came.
func isOver(err error) bool { return errors.Is(err, link.ErrGone) || errors.Is(err, ptycore.ErrClosed) }
