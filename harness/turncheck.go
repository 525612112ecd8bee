package harness

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/harness/internal/turncheck"
	"github.com/ptyctl/ptyctl/ptycore"
)

const (
	// stepTimeout is the default for each reply of a check. The slowest step takes three seconds.
	stepTimeout = 10 * time.Second

	// startTimeouts is how many of those a shell gets to start, as a cold WSL may need.
	startTimeouts = 3

	checkedShells = "bash, zsh, sh and its kin, fish, PowerShell, cmd and nushell, here, in WSL, in a container or over ssh"
)

func checkTurns(ctx context.Context, c call, in api.CheckTurnsInput) (api.TurnCheck, error) {
	config, configErr := c.config()
	timeout, timeoutErr := duration("timeoutMs", in.TimeoutMs)
	if err := cmp.Or(timeoutErr, configErr); err != nil {
		return api.TurnCheck{}, err
	}
	launch, err := c.resolveOnly(config, in.Preset)
	if err != nil {
		return api.TurnCheck{}, err
	}
	if launch.Daemon != nil {
		return api.TurnCheck{}, invalid("%s uses a remote daemon, whose turns are those of its own machine; check them there", launch.Preset)
	}
	if !turncheck.Knows(launch.Hook) && launch.Confinable {
		return api.TurnCheck{}, invalid("%s is not a shell with a hook; turns can be checked in %s", launch.Preset, checkedShells)
	}

	opts := turncheck.Options{Hook: launch.Hook, Timeout: cmp.Or(timeout, stepTimeout), Env: slices.Concat(c.machine().Env, launch.Spec.Env)}
	preset := launch.Preset
	if launch.Remote != nil {
		opts.Host, opts.Env = launch.Remote.Host, append(opts.Env, launch.Remote.Env...)
		if strings.HasPrefix(preset, "ssh:") {
			preset = "ssh:<HOST>"
		}
	}
	// Of a model's variables it gets only those for history, since start-up files may act on the rest.
	input := api.OpenInput{
		Preset: in.Preset, Setup: api.Setup{Env: map[string]api.Text{"PTYCTL_NO_HISTORY": "1", "HISTFILE": "", "fish_history": ""}},
		Unattended: true, Waiting: api.Waiting{TimeoutMs: startTimeouts * opts.Timeout.Milliseconds()},
	}
	c.Owner = newDoctorOwner()
	var notes []string
	opts.Open = func(ctx context.Context) (*ptycore.Session, ptycore.Reply, error) {
		opened, err := open(ctx, c, input)
		if err != nil {
			return nil, ptycore.Reply{}, err
		}
		notes = append(notes, opened.Notes...)
		session, err := c.session(opened.SessionID)
		return session, opened.Reply, err
	}

	report, err := turncheck.Run(ctx, opts)
	if errors.Is(err, turncheck.ErrUnknownShell) {
		err = invalid("%s has an %v; turns can be checked in %s", launch.Preset, err, checkedShells)
	}
	if closeErr := c.host.CloseOwner(c.Owner); closeErr != nil { // for its connections
		report.Notes = append(report.Notes, closeErr.Error())
	}
	report.Preset, report.Notes = preset, append(slices.Compact(notes), report.Notes...)
	return report, err
}
