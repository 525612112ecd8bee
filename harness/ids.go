package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/internal/shquote"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/ptycore"
)

// This file expands the prefix of an id, and finds the owner of a session or a job.

// An ownedID identifies a session or a job, and its owner.
type ownedID struct{ id, name, owner string }

// isPartial reports whether an id is only the start of one. No name starts as an id does, so
// a mistyped name never means some session.
func isPartial(id string) bool {
	const sessionDigits, jobDigits = 10, 8
	kind, digits, _ := strings.Cut(id, "-")
	return digits != "" && (kind == "pty" && len(digits) < sessionDigits || kind == "job" && len(digits) < jobDigits)
}

// allOwned lists every owner's sessions or, for a job's id, jobs.
func (c call) allOwned(ctx context.Context, id string) (all []ownedID) {
	if strings.HasPrefix(id, "job-") {
		list, _ := listAllJobs(ctx, c, struct{}{}) // The call itself finds out what cannot be reached.
		for _, job := range list.Jobs {
			all = append(all, ownedID{id: job.JobID, owner: job.Owner})
		}
		return all
	}
	_ = c.host.refresh(ctx, noSession) // Likewise.
	for _, s := range withHeld(c.host.sessions.Names(), c.host.holders.sessions(heldSession.listed)) {
		all = append(all, ownedID{s.SessionID, s.Name, s.Owner})
	}
	return all
}

// expandID returns the whole of a partial id: one of the caller's own unless anyOwner is set, or
// else anybody's, or else a kept transcript's. Any other text is returned as it is.
func (c call) expandID(ctx context.Context, id string, anyOwner bool) (string, error) {
	if !isPartial(id) {
		return id, nil
	}
	differs := func(o ownedID) bool { return !strings.HasPrefix(o.id, id) }
	matches := slices.DeleteFunc(c.allOwned(ctx, id), differs)
	if own := slices.DeleteFunc(slices.Clone(matches), func(o ownedID) bool { return o.owner != c.Owner }); len(own) > 0 && !anyOwner {
		matches = own
	}
	if len(matches) == 0 {
		kept, _ := c.transcripts(c.configOrDefaults()).List()
		for _, s := range kept {
			matches = append(matches, ownedID{s.SessionID, s.Name, s.Owner})
		}
		matches = slices.DeleteFunc(matches, differs)
	}
	switch len(matches) {
	case 0:
		return id, nil
	case 1:
		return matches[0].id, nil
	}
	const most = 8
	names := make([]string, min(len(matches), most))
	for i := range names {
		names[i] = sessionName(ptycore.Info{SessionID: matches[i].id, Name: matches[i].name})
	}
	return "", invalid("%d ids start with %s; give more of one: %s", len(matches), id, strings.Join(names, ", "))
}

// withWholeIDs expands the id prefixes in an input, and in to.
func (c call) withWholeIDs(ctx context.Context, input json.RawMessage, to *address, anyOwner bool) (_ json.RawMessage, err error) {
	var fields map[string]json.RawMessage
	if !slices.ContainsFunc(to.ids(), isPartial) || json.Unmarshal(input, &fields) != nil {
		return input, nil
	}
	if to.ID != "" {
		to.ID, err = c.expandID(ctx, to.ID, anyOwner)
		fields["id"], _ = json.Marshal(to.ID) // Strings always encode.
	}
	for i := 0; i < len(to.IDs) && err == nil; i++ {
		to.IDs[i], err = c.expandID(ctx, to.IDs[i], anyOwner)
		fields["ids"], _ = json.Marshal(to.IDs)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

// suggestOwner adds the --owner to use, if the error is about another owner's session or job.
// A model gets no such hint.
func (c call) suggestOwner(ctx context.Context, ids []string, err error) error {
	missed := errors.Is(err, ptycore.ErrOwned) || errors.Is(err, ptycore.ErrNoSession) || errors.Is(err, oneshot.ErrNoJob)
	if !missed || c.Conversation != "" || c.forwarded != nil {
		return err
	}
	for _, id := range ids {
		owners := map[string]bool{}
		for _, o := range c.allOwned(ctx, id) {
			if o.id == id || o.name == id {
				owners[o.owner] = true
			}
		}
		if len(owners) > 0 && !owners[c.Owner] {
			var flags []string
			for _, owner := range slices.Sorted(maps.Keys(owners)) {
				flags = append(flags, "--owner "+shquote.IfNeeded(oneLine(owner)))
			}
			return fmt.Errorf("%w; for %s, add %s", err, id, strings.Join(flags, " or "))
		}
	}
	return err
}
