package ptycore

import (
	"context"
	"slices"
	"sync"

	"github.com/ptyctl/ptyctl/internal/fault"
)

// WaitAny is Wait for whichever of several sessions first has news: a turn or an end that
// no reply has given yet, or what opts ask for. Only that session's output is read. If
// several have news, it is the one that has been silent longest.
//
// When the time runs out, or all have exited and said so, the reply is the first session's.
func WaitAny(ctx context.Context, sessions []*Session, opts WaitOptions) (reply Reply, err error) {
	if len(sessions) == 0 || opts.NoWait {
		return Reply{}, fault.Errorf(ErrInvalid, "there is no session to wait for")
	}
	if err := opts.check(); err != nil {
		return Reply{}, err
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
		c.peers, candidates = len(sessions)-1, append(candidates, c)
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
			return Reply{}, c.err
		case !c.outcome.timedOut && (first.outcome.timedOut || c.outcome.LastOutput.Before(first.outcome.LastOutput)):
			first = c
		}
	}
	first.outcome.timedOut = first.outcome.timedOut && waitCtx.Err() != nil
	defer first.session.recoverAsError(&err)
	return first.conclude(ctx, deadline, first.outcome)
}
