package harness

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

// listSessions describes an owner's sessions wherever they are, or with none every owner's.
func (c call) listSessions(ctx context.Context, owner string) (api.Sessions, error) {
	chosen := func(s heldSession) bool { return s.listed() && (owner == "" || s.Info.Owner == owner) }
	_ = c.host.refresh(ctx, chosen) // A session says so if its holder has not answered.
	held := c.host.holders.sessions(chosen)
	var here []ptycore.Info
	if owner == "" {
		here = c.host.sessions.ListAll()
	} else {
		here = c.host.sessions.List(owner)
	}
	list := sessionList(withHeld(here, slices.DeleteFunc(held, func(s heldSession) bool { // Its stand-in has just come.
		return slices.ContainsFunc(here, func(info ptycore.Info) bool { return info.SessionID == s.Info.SessionID })
	})))
	for i, s := range list.Sessions {
		list.Sessions[i].Attached = slices.Concat(s.Attached, c.host.viewers.of(s.SessionID))
	}
	if list.Notes = c.host.unreadableRecords(); c.Conversation == "" {
		list.Notes = append(list.Notes, c.host.notifiers.failures()...)
	}
	if c.forwarded != nil {
		return list, nil
	}
	return list, c.host.checkCurrent()
}

func withHeld(local []ptycore.Info, held []heldSession) []ptycore.Info {
	for _, s := range held {
		local = append(local, s.Info)
	}
	slices.SortFunc(local, byAge)
	return local
}

func byAge(a, b ptycore.Info) int {
	return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.SessionID, b.SessionID))
}

func listTool() operation {
	return defineTool(api.List, tool[struct{}, api.Sessions]{
		entry:       PTY,
		description: "List your sessions and jobs, and what each is doing.",
		readOnly:    true,
		handle: func(ctx context.Context, c call, none struct{}) (api.Sessions, error) {
			list, err := c.listSessions(ctx, c.Owner)
			jobs, jobsErr := listJobs(ctx, c, none)
			list.Jobs = jobs.Jobs
			return list, cmp.Or(err, jobsErr)
		},
		text: listText,
	})
}

func listText(_ call, _ struct{}, list api.Sessions) toolText {
	var lines []string
	for _, s := range list.Sessions {
		state := string(s.Status.Kind) + questionText(s.Status)
		switch {
		case s.Status.Kind == ptycore.Exited:
			state += endText(s.Status)
		case s.Unreachable:
			state = "unreachable for now"
		case s.Status.Kind != ptycore.Running:
			state = probably(s.Status) + state
		}
		lines = append(lines, fmt.Sprintf("%s: %s, %s", sessionName(s), state, quote(cmp.Or(s.Label, strings.Join(s.Command, " ")), maxCommandText)))
	}
	for _, job := range list.Jobs {
		state := "running"
		if !job.Running {
			state = "ended" + endText(ptycore.Status{ExitCode: job.ExitCode, Signal: job.Signal})
		}
		lines = append(lines, fmt.Sprintf("%s: %s, %s", job.JobID, state, quote(job.Command, maxCommandText)))
	}
	if lines == nil {
		return toolText{markers: append(markers{"no sessions"}, list.Notes...)}
	}
	return toolText{strings.Join(lines, "\n"), list.Notes}
}

func listAll(ctx context.Context, c call, _ struct{}) (api.Sessions, error) {
	return c.listSessions(ctx, "")
}

// sessionList wraps sessions so that an empty list is [] in JSON, not null.
func sessionList(sessions []ptycore.Info) api.Sessions {
	return api.Sessions{Sessions: append([]ptycore.Info{}, sessions...)}
}
