package harness

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

// nameLocks keep two calls that reuse one name from both opening it. The zero value has none.
type nameLocks struct {
	held sync.Map // of a channel that is closed at the release, by owner and name
}

func (ls *nameLocks) lock(ctx context.Context, owner, name string) (unlock func(), _ error) {
	key, released := [2]string{owner, name}, make(chan struct{})
	for {
		other, taken := ls.held.LoadOrStore(key, released)
		if !taken {
			return func() { ls.held.Delete(key); close(released) }, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// reuse returns the live session of a name. One that has exited is closed, and a new one opened.
func (c call) reuse(ctx context.Context, in api.OpenInput) (api.Opened, error) {
	if in.Name == "" {
		return api.Opened{}, invalid("--reuse finds a session by its name; add --name NAME")
	}
	unlock, err := c.host.names.lock(ctx, c.Owner, in.Name)
	if err != nil {
		return api.Opened{}, err
	}
	defer unlock()
	list, err := c.listSessions(ctx, c.Owner)
	if err != nil {
		return api.Opened{}, err
	}
	i := slices.IndexFunc(list.Sessions, func(s ptycore.Info) bool { return s.Name == in.Name })
	if i < 0 {
		return c.openAs(ctx, in, nil)
	}
	old := list.Sessions[i]
	if !hasExited(old) {
		return c.reused(old, in)
	}
	if _, err := perform(ctx, c, api.Close, api.CloseInput{ID: old.SessionID}); err != nil {
		return api.Opened{}, err
	}
	opened, err := c.openAs(ctx, in, nil)
	opened.Notes = append(opened.Notes, fmt.Sprintf("%s had ended%s, and is closed", sessionName(old), endText(old.Status)))
	return opened, err
}

// reused describes a session that was open already. It reads none of its output.
func (c call) reused(s ptycore.Info, in api.OpenInput) (api.Opened, error) {
	record, _ := c.host.records.get(s.SessionID)
	if in.Sandbox != "" && spawn.Mode(in.Sandbox) != cmp.Or(record.sandbox.Mode, spawn.FullAccess) {
		return api.Opened{}, invalid("%s is not known to have the sandbox %s; close it, or leave out --sandbox", sessionName(s), in.Sandbox)
	}
	opened := api.Opened{
		Reply: ptycore.Reply{SessionID: s.SessionID, Status: s.Status}, Reused: true,
		Name: s.Name, PID: s.PID, Preset: s.Label, Command: s.Command, Executable: cmp.Or(s.Command...), Probed: []string{},
		Cwd: s.Cwd, Sandbox: record.sandbox,
	}
	program := api.ConvertStrings[string](in.Program)
	if in.Preset != "" && in.Preset != s.Label || len(program) > 0 && !runsProgram(s, program) {
		opened.Notes = []string{fmt.Sprintf("%s was open already, and is %s", sessionName(s), quote(cmp.Or(s.Label, strings.Join(s.Command, " ")), maxCommandText))}
	}
	return opened, nil
}

// runsProgram reports whether a session was opened with a command, whose program may have been looked up since.
func runsProgram(s ptycore.Info, command []string) bool {
	name := func(path string) string { return strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".exe") }
	return len(s.Command) > 0 && name(s.Command[0]) == name(command[0]) && slices.Equal(s.Command[1:], command[1:])
}
