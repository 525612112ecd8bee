package ptycore

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
)

// WaitAny is Wait for whichever of several sessions first has news: a turn or an end that
// no reply has given yet, or what opts ask for. Only that session's output is read. If
// several have news, it is the one that has been silent longest.
//
// When the time runs out, or all have exited and said so, the reply is the first session's.
func WaitAny(ctx context.Context, sessions []*Session, opts WaitOptions) (reply Reply, err error) {
	err = awaitFirst(ctx, sessions, opts, 0, func(first *call, deadline time.Time, o outcome) (err error) {
		defer first.session.recoverAsError(&err)
		reply, err = first.conclude(ctx, deadline, o)
		return err
	})
	return reply, err
}

// AwaitNews is WaitAny that reads nothing, for a caller that waits elsewhere too. It returns
// the session that has news, or nil when the time runs out.
func AwaitNews(ctx context.Context, sessions []*Session, opts WaitOptions) (found *Session, err error) {
	err = awaitFirst(ctx, sessions, opts, 1, func(first *call, _ time.Time, o outcome) error {
		if !o.timedOut {
			found = first.session
		}
		return ctx.Err()
	})
	return found, err
}

// awaitFirst waits for news, and calls then while the call that has it is still open.
// others counts what else the caller waits for, besides these sessions.
func awaitFirst(ctx context.Context, sessions []*Session, opts WaitOptions, others int, then func(*call, time.Time, outcome) error) error {
	if len(sessions) == 0 || opts.NoWait {
		return fault.Errorf(ErrInvalid, "there is no session to wait for")
	}
	if err := opts.check(); err != nil {
		return err
	}
	deadline := opts.deadline()
	waitCtx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()

	type candidate struct {
		*call
		outcome outcome
		err     error
	}
	var candidates []*candidate
	var waiting sync.WaitGroup
	for i, s := range sessions {
		if slices.Index(sessions, s) < i {
			continue
		}
		defer s.log.Hold()()
		c := &candidate{call: s.begin(opts)}
		defer c.end()
		c.peers, candidates = len(sessions)-1+others, append(candidates, c)
		waiting.Go(func() {
			defer func() {
				if !c.outcome.timedOut {
					cancel()
				}
			}()
			defer s.recoverAsError(&c.err)
			c.outcome = c.await(waitCtx, c.goalOfWait(true))
		})
	}
	waiting.Wait()

	first := candidates[0]
	for _, c := range candidates {
		switch {
		case c.err != nil:
			return c.err
		case !c.outcome.timedOut && (first.outcome.timedOut || c.outcome.LastOutput.Before(first.outcome.LastOutput)):
			first = c
		}
	}
	first.outcome.timedOut = first.outcome.timedOut && waitCtx.Err() != nil
	return then(first.call, deadline, first.outcome)
}
