package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/harness/internal/link"
	"github.com/ptyctl/ptyctl/ptycore"
)

// A newsInput is a wait that reads nothing. Its result is the id of the session that has news, if any.
type newsInput struct {
	api.WaitInput
	ForModel bool `json:"forModel,omitempty"`
}

func news(ctx context.Context, c call, in newsInput) (string, error) {
	in.Recent = in.ForModel
	sessions, opts, err := c.prepareWait(in.WaitInput)
	if err != nil {
		return "", err
	}
	session, err := ptycore.AwaitNews(ctx, sessions, opts)
	if session == nil {
		return "", err
	}
	return session.ID(), err
}

// narrowWait turns a wait for sessions in several places into one for a single place. It asks
// each place for news, which takes no output, and so the others keep theirs.
func (c call) narrowWait(ctx context.Context, op operation, input json.RawMessage, groups []group) (call, json.RawMessage, []group, error) {
	var in api.WaitInput
	if err := cmp.Or(op.check(input), json.Unmarshal(input, &in)); err != nil {
		return c, nil, nil, err
	}
	in.ID, in.Until = "", blankToEmpty(in.Until)
	began := time.Now()
	first, err := c.firstWithNews(ctx, newsInput{in, op.entry != ""}, groups)
	if err != nil {
		return c, nil, nil, err
	}
	if first != nil { // The answer that it waited for has come.
		in.Answered = false
	}
	chosen := *cmp.Or(first, &groups[0])
	in.IDs, c.waited, c.onlyNews = chosen.ids, time.Since(began), true
	if input, err = json.Marshal(in); err == nil {
		groups, err = c.locate(ctx, chosen.ids, false)
	}
	return c, input, groups, err
}

// firstWithNews returns nil if the time runs out. A place that cannot be reached is an error only then.
func (c call) firstWithNews(ctx context.Context, in newsInput, groups []group) (_ *group, unreachable error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type report struct {
		group group
		id    string
		err   error
	}
	reports := make(chan report, len(groups))
	for _, g := range groups {
		go func() {
			id, err := c.newsOf(ctx, in, g)
			reports <- report{g, id, err}
		}()
	}
	for range groups {
		switch r := <-reports; {
		case errors.Is(r.err, ErrRemoteUnreachable):
			unreachable = r.err
		case r.err != nil:
			return nil, r.err
		case r.id != "":
			return &r.group, nil
		}
	}
	return nil, unreachable
}

func (c call) newsOf(ctx context.Context, in newsInput, g group) (string, error) {
	in.IDs, c.output = slices.Clone(g.ids), nil
	hd := g.holder()
	if hd == nil {
		return news(ctx, c, in)
	}
	defer hd.use()()
	id, err := ask(ctx, hd, c, opNews, in, forwarding{patience: waits.patience(address{TimeoutMs: in.TimeoutMs})})
	if errors.Is(err, link.ErrGone) {
		hd.lose(err)
		return news(ctx, c, in)
	}
	return id, err
}
