package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/attach"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/ptycore"
)

// allSessions is attach.Sessions made of operations.
type allSessions struct{ cli cli }

func (s allSessions) with(ctx context.Context) *cli {
	s.cli.ctx = ctx
	return &s.cli
}

func (s allSessions) Find(ctx context.Context, id string) (attach.Session, error) {
	if _, err := call(s.with(ctx), api.Attach, api.AttachInput{ID: id}); err != nil {
		return nil, errors.New(printable(err.Error()))
	}
	return &attachedSession{allSessions: s, id: id}, nil
}

// Watch lists the sessions once it hears events, and again after any, so it misses no change.
func (s allSessions) Watch(ctx context.Context, changed func([]attach.Entry)) error {
	heard, ended := make(wake.Writer, 1), make(chan error, 1)
	go func() {
		_, err := stream(s.with(ctx), api.Events, api.EventsInput{All: true}, heard)
		ended <- cmp.Or(err, errors.New("the daemon has stopped"))
	}()
	for {
		select {
		case err := <-ended:
			return err
		case <-heard:
		}
		list, err := call(s.with(ctx), api.ListAll, struct{}{})
		if err != nil {
			return err
		}
		// The session in which this runs cannot be attached, and each drawing would be an event of it.
		own := func(info ptycore.Info) bool { return info.SessionID == os.Getenv("PTYCTL_SESSION") }
		changed(pickerEntries(slices.DeleteFunc(list.Sessions, own)))
	}
}

func pickerEntries(sessions []ptycore.Info) (entries []attach.Entry) {
	rank := map[ptycore.Kind]int{ptycore.Secret: -2, ptycore.Input: -1, ptycore.Exited: 1}
	slices.SortStableFunc(sessions, func(a, b ptycore.Info) int { return rank[a.Status.Kind] - rank[b.Status.Kind] })
	for _, s := range sessions {
		state, detail := string(s.Status.Kind), cmp.Or(s.Running, s.Label, strings.Join(s.Command, " "))
		waits := rank[s.Status.Kind] < 0
		switch {
		case s.Unreachable:
			state = "unreachable"
		case s.Status.Kind == ptycore.Exited:
			detail = describeExit(s.Status)
		case waits && !s.Status.FullScreen:
			detail = cmp.Or(strings.TrimSpace(s.Status.Prompt), detail)
		}
		entries = append(entries, attach.Entry{
			ID: s.SessionID, Waits: waits,
			Owner: printable(s.Owner), Name: printable(cmp.Or(s.Name, s.SessionID)), State: printable(state), Detail: printable(detail),
		})
	}
	return entries
}
