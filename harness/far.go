package harness

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/harness/internal/link"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
)

// This file opens the sessions of daemons on other machines.

// A farOpenInput is a session to open in a far daemon. The near one chooses its id, and
// writes that down first, so that no crash leaves a session of which nobody knows.
type farOpenInput struct {
	api.OpenInput
	Identity sessionIdentity `json:"identity"`
	Shell    string          `json:"shell,omitempty"` // a preset, a program or a path; empty for the user's own
	ForModel *api.Waiting    `json:"forModel,omitempty"`
}

// A sessionIdentity is how a session appears, if not as the host that runs it would have it.
type sessionIdentity struct {
	ID      string      `json:"id"`
	Label   string      `json:"label"`
	Sandbox api.Sandbox `json:"sandbox"`
}

// openForLink is the far side of openFar.
func openForLink(ctx context.Context, c call, in farOpenInput) (api.Opened, error) {
	if in.ForModel != nil {
		in.Unattended, in.Waiting = true, *in.ForModel
	}
	shell, err := c.findShell(in.Shell)
	if err != nil {
		return api.Opened{}, err
	}
	if in.Preset = shell; path.IsAbs(shell) {
		c.Env, in.Preset = append(slices.Clone(c.Env), "SHELL="+shell), ""
	}
	return c.openAs(ctx, in.OpenInput, &in.Identity)
}

// findShell returns the preset that starts a shell, or its path if none does.
func (c call) findShell(shell string) (string, error) {
	if _, isPreset := presets.Lookup(shell); isPreset || shell == "" {
		return shell, nil
	}
	launch, err := c.machine().Resolve(c.configOrDefaults(), launchers.Request{Program: []string{shell}})
	if launch.Release(); err != nil {
		return "", invalid("the far side has no shell %q that can be run; give its path, or leave it out for the user's own", shell)
	}
	return c.presetForPath(launch.Spec.Executable), nil
}

// openFar opens a session in the daemon at the launch's destination, which it starts if need be.
func (c call) openFar(ctx context.Context, config presets.Config, launch approvedLaunch, in api.OpenInput) (api.Opened, error) {
	if in.Record != "" {
		return api.Opened{}, invalid("--record cannot go with --remote-daemon, since output comes here only when it is read; keep_transcripts can")
	}
	to, err := c.destinationOf(ctx, launch.Launch)
	if err != nil {
		return api.Opened{}, err
	}
	far := farOpenInput{OpenInput: in, Shell: launch.Daemon.Shell, Identity: sessionIdentity{Label: launch.Preset, Sandbox: launch.sandbox}}
	far.OpenInput = api.OpenInput{
		Line: in.Line, Size: in.Size, Clean: launch.Daemon.Clean, Login: launch.Daemon.Login, Encoding: launch.Encoding,
		Setup: api.Setup{Cwd: api.Text(launch.Cwd), Env: map[string]api.Text{}, Name: in.Name, IdleTimeoutMs: in.IdleTimeoutMs},
	}
	for _, entry := range launch.Daemon.Env {
		key, value, _ := strings.Cut(entry, "=")
		far.Env[key] = api.Text(value)
	}
	if in.Unattended {
		far.ForModel = &in.Waiting
	}

	opened, err := c.openIn(ctx, config, to, far)
	if errors.Is(err, errWasGone) {
		opened, err = c.openIn(ctx, config, to, far)
	}
	opened.Preset, opened.Source, opened.Overrode, opened.Sandbox = launch.Preset, launch.Source, launch.Overrode, launch.sandbox
	return opened, err
}

// errWasGone says that the daemon in which a session was to open has ended since it was last reached.
var errWasGone = errors.New("the far daemon has ended")

func (c call) openIn(ctx context.Context, config presets.Config, to destination, in farOpenInput) (api.Opened, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	id, returned := ptycore.NewID(), make(chan struct{})
	defer close(returned)
	in.Identity.ID = id
	s := heldSession{Opening: true, Held: c.host.holds.has(c.Owner), Info: ptycore.Info{
		SessionID: id, Name: in.Name, Owner: c.Owner, Label: in.Identity.Label, Command: []string{}, Started: time.Now(),
		Status: ptycore.Status{Kind: ptycore.Running},
	}}
	s.runsLine = in.Line != ""
	s.stopOpening = func(cause error) {
		cancel(cause)
		<-returned
	}
	if config.KeepTranscripts > 0 {
		s.Transcripts = c.transcripts(config).Dir
	}
	hd, isNew, err := c.reserve(config, to, s)
	if err != nil {
		return api.Opened{}, err
	}
	defer hd.update(func() { hd.users-- })
	defer hd.releaseRecordIfDetached()

	if err := hd.prepareOpen(ctx, s.Info, isNew, s.runsLine); err != nil {
		hd.remove(id)
		return api.Opened{}, cmp.Or(context.Cause(ctx), err)
	}
	waiting := cmp.Or(in.ForModel, new(api.Waiting))
	opened, err := ask(ctx, hd, c, opOpenFar, in, forwarding{patience: waits.patience(address{TimeoutMs: waiting.TimeoutMs})})
	if screen := opened.Screen; screen != nil && (screen.Bytes < 0 || screen.Bytes > len(opened.Output)) {
		err = hd.garbled()
	}
	if err != nil {
		hd.abandonOpen(id, err)
		if errors.Is(err, link.ErrGone) && !s.runsLine {
			err = fmt.Errorf("%w: %w", errWasGone, err)
		}
		return api.Opened{}, cmp.Or(context.Cause(ctx), err)
	}

	opened.SessionID, opened.Name, opened.PID = id, in.Name, 0
	opened.Notes = slices.Concat(hd.far.takeNotes(), opened.Notes)
	hd.noteInfo(ptycore.Info{SessionID: id, Command: opened.Command, Cwd: opened.Cwd, Size: in.Size, Status: opened.Status})
	hd.change(id, func(s *heldSession) { s.Opening, s.stopOpening = false, nil })
	if err := hd.saveRecord(); err != nil {
		return api.Opened{}, errors.Join(err, hd.closeFar(id))
	}
	return opened, nil
}

// prepareOpen does what must come before a session is asked for. With check, it makes sure
// that a daemon which was reached before still runs.
func (hd *holder) prepareOpen(ctx context.Context, info ptycore.Info, isNew, check bool) error {
	if err := hd.saveRecord(); err != nil {
		return err
	}
	if isNew {
		return hd.awaitFirstLink(ctx)
	}
	if check {
		if err := hd.ping(ctx); errors.Is(err, link.ErrGone) {
			hd.lose(err)
			return fmt.Errorf("%w: %w", errWasGone, err)
		} else if err != nil {
			return err
		}
	}
	return hd.finishClosing(ctx, func(s heldSession) bool { // Its name is still taken there.
		return info.Name != "" && s.Info.Name == info.Name && s.Info.Owner == info.Owner
	})
}

func (hd *holder) ping(ctx context.Context) error {
	_, err := ask(ctx, hd, hd.host.ownCall(defaultOwner), api.ListAll, struct{}{}, forwarding{patience: linkTimeout})
	return err
}

// reserve puts a session that is to open in the table, with its destination's holder, of which it counts one user.
func (c call) reserve(config presets.Config, to destination, s heldSession) (_ *holder, isNew bool, _ error) {
	hs := &c.host.holders
	hs.admitting.Lock()
	defer hs.admitting.Unlock()
	if _, err := c.roomFor(s.Info.Name, config.MaxSessions, true); err != nil {
		return nil, false, err
	}
	hs.mu.Lock()
	defer hs.mu.Unlock()
	if hs.detached {
		return nil, false, c.host.refusal()
	}
	i := slices.IndexFunc(hs.all, func(hd *holder) bool { return !hd.isLocal() && !hd.ending && hd.far.destination.sameAs(to) })
	if i < 0 {
		record := farRecord{Name: strings.ToLower(rand.Text()[:10]), Destination: to, Keep: config.RemoteDaemonKeep}
		i, hs.all = len(hs.all), append(hs.all, c.host.newFarHolder(record, c.machine().Env))
	}
	hd := hs.all[i]
	s.holder = hd
	hd.sessions[s.Info.SessionID] = &s
	hd.users++
	return hd, hd.far.isNew(), nil
}

// awaitFirstLink waits until a new daemon's events come, so that none of its first session's is
// missed. Only the first attempt, which may copy a binary, has no limit of its own.
func (hd *holder) awaitFirstLink(ctx context.Context) error {
	select {
	case <-hd.far.reached:
	case <-hd.over:
		return cmp.Or(hd.err, hd.host.refusal())
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := hd.ping(ctx); err != nil {
		return err
	}
	select {
	case <-hd.following:
	case <-time.After(eventsTimeout):
	}
	return nil
}

// abandonOpen sees to it that a session whose open has failed does not live.
func (hd *holder) abandonOpen(id string, err error) {
	_, refused := errors.AsType[*Error](err)
	switch {
	case errors.Is(err, link.ErrGone):
		hd.lose(err)
	case refused:
		hd.remove(id)
	default:
		hd.closeLater(id)
	}
}

// restartOpens has the opens under way made again in the successor. They would keep the record
// from it, and so the daemon's other sessions.
func (hd *holder) restartOpens() {
	sessions := hd.snapshot()
	if !slices.ContainsFunc(sessions, heldSession.listed) {
		return
	}
	for _, s := range sessions {
		if s.stopOpening != nil && !s.runsLine {
			s.stopOpening(errHandedOver)
		}
	}
}

func (hd *holder) change(id string, change func(*heldSession)) {
	hd.update(func() {
		if s := hd.sessions[id]; s != nil {
			change(s)
		}
	})
}
