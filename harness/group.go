package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
)

// openGroup opens its sessions in the config's order. One that fails does not keep the others from opening.
func openGroup(ctx context.Context, c call, in api.GroupInput) (result api.OpenedGroup, _ error) {
	config, err := c.config()
	if err != nil {
		return result, err
	}
	group, ok := config.Groups[in.Group]
	if !ok {
		known := cmp.Or(strings.Join(slices.Sorted(maps.Keys(config.Groups)), ", "), "none")
		return result, invalid("%s has no [groups.%s]; its groups are: %s", config.Path, oneLine(in.Group), known)
	}
	if len(group) == 0 {
		return result, invalid(`[groups.%s] in %s has no session; add a line such as: tests = { preset = "bash" }`, oneLine(in.Group), config.Path)
	}
	var failures []error
	var open, notes []string
	for _, member := range group {
		opened, err := c.openMember(ctx, config, member)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", member.Name, err))
		} else {
			result.Sessions = append(result.Sessions, opened)
			open = append(open, sessionName(ptycore.Info{SessionID: opened.SessionID, Name: opened.Name}))
			notes = append(notes, opened.Notes...)
		}
	}
	if len(failures) > 0 && len(open) > 0 { // An error comes with no result, so it must say what that would have.
		summary := fmt.Sprintf("the other %d are open: %s", len(open), strings.Join(open, ", "))
		failures = append(failures, errors.New(strings.Join(append([]string{summary}, notes...), "\n")))
	}
	return result, errors.Join(failures...)
}

func (c call) openMember(ctx context.Context, config presets.Config, member presets.GroupMember) (api.Opened, error) {
	opened, err := c.reuse(ctx, api.OpenInput{Preset: member.Preset, Setup: api.Setup{Name: member.Name, Cwd: api.Text(member.Cwd)}})
	if err != nil || opened.Reused || member.Run == "" {
		return opened, err
	}
	to := api.WaitInput{WaitToolInput: api.WaitToolInput{ID: opened.SessionID}}
	if opened.Status.Kind == ptycore.Running {
		turn, err := perform(ctx, c, api.Wait, to)
		if opened.Status, opened.Output = turn.Reply.Status, turn.Reply.Output; err != nil {
			return opened, err
		}
	}
	// A shell that asks is still in its start-up files, or logging in. A REPL always asks.
	launch, _ := c.resolveOnly(config, member.Preset)
	isREPL := launch.Hook == "" && launch.Confinable
	if kind := opened.Status.Kind; kind != ptycore.Prompt && (kind != ptycore.Input || !isREPL && !opened.Status.Hookable) {
		opened.Notes = append(opened.Notes, fmt.Sprintf("%s has not come to its prompt (%s%s), so its command was not run", member.Name, kind, questionText(opened.Status)))
		return opened, nil
	}
	to.NoWait = true
	_, err = perform(ctx, c, api.Send, api.SendInput{WaitInput: to, Typing: api.Typing{Data: api.Text(member.Run)}})
	return opened, err
}
