package harness

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
)

// transcripts returns where the caller's transcripts are kept: nowhere, if its environment names no home.
func (c call) transcripts(config presets.Config) ptycore.Transcripts {
	if c.settings != nil {
		return ptycore.Transcripts{Dir: c.host.transcriptsForLinks(), Keep: config.KeepTranscripts}
	}
	homes := [][2]string{{"PTYCTL_HOME", ""}, {"XDG_STATE_HOME", "ptyctl"}, {"HOME", ".local/state/ptyctl"}}
	if runtime.GOOS == "windows" {
		homes = [][2]string{{"PTYCTL_HOME", ""}, {"LOCALAPPDATA", "ptyctl"}, {"USERPROFILE", "AppData/Local/ptyctl"}}
	}
	for _, home := range homes {
		if dir := c.getenv(home[0]); dir != "" {
			return ptycore.Transcripts{Dir: c.path(filepath.Join(dir, home[1], "transcripts")), Keep: config.KeepTranscripts}
		}
	}
	return ptycore.Transcripts{}
}

// readable is session for a call that only reads, and so can do with a kept transcript.
// The call ends with done.
func (c call) readable(id string) (_ *ptycore.Session, done func(), _ error) {
	session, err := c.session(id)
	if !errors.Is(err, ptycore.ErrNoSession) {
		return session, func() {}, err
	}
	transcripts := c.transcripts(c.configOrDefaults())
	if transcripts.Keep > 0 {
		err = fmt.Errorf("%w; a kept transcript is read by its id, which `ptyctl list --closed` has", err)
	}
	return openTranscript(transcripts, c.Owner, id, err)
}

// anyReadable is readable for a person, who may read any owner's session.
func (c call) anyReadable(id string) (_ *ptycore.Session, done func(), _ error) {
	session, err := c.host.sessions.Find(c.Owner, id)
	if !errors.Is(err, ptycore.ErrNoSession) {
		return session, func() {}, err
	}
	return openTranscript(c.transcripts(c.configOrDefaults()), "", id, err)
}

// openTranscript opens a kept transcript, or returns notFound if there is none.
func openTranscript(transcripts ptycore.Transcripts, owner, id string, notFound error) (_ *ptycore.Session, done func(), _ error) {
	kept, err := transcripts.Open(owner, id)
	switch {
	case errors.Is(err, ptycore.ErrNoSession):
		return nil, func() {}, notFound
	case err != nil:
		return nil, func() {}, err
	}
	return kept, func() { _ = kept.Close() }, nil // It has no process whose end could fail.
}

// isGone reports whether no more than a kept transcript is left of a session, which remembers no position.
func (c call) isGone(owner, id string) bool {
	_, err := c.host.sessions.Get(owner, id)
	return err != nil && len(c.host.holders.sessions(func(s heldSession) bool { return s.Info.SessionID == id })) == 0
}

func listClosed(ctx context.Context, c call, in api.ListClosedInput) (api.ClosedSessions, error) {
	if err := c.host.refresh(ctx, noSession); err != nil {
		return api.ClosedSessions{}, err
	}
	config := c.configOrDefaults()
	sessions, unreadable := c.transcripts(config).List()
	list := api.ClosedSessions{Sessions: sessionList(slices.DeleteFunc(sessions, func(s ptycore.Info) bool {
		return !c.isGone(s.Owner, s.SessionID) || !in.All && s.Owner != c.Owner
	})).Sessions}
	if config.KeepTranscripts == 0 && len(sessions) == 0 {
		list.Notes = append(list.Notes, "no transcripts are kept; to keep them for a week, run: ptyctl config set keep_transcripts 168h")
	}
	for _, err := range unreadable {
		list.Notes = append(list.Notes, err.Error())
	}
	return list, nil
}
