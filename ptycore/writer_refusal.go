package ptycore

import (
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/presets"
)

// refusal returns an error if text, given now, might reach the wrong program, or
// make a command other than the one that it spells.
func (w *inputWriter) refusal(text string, enter bool) error {
	s := w.session
	var personTyping bool
	s.tracker.update(func(t *turn.Tracker) { personTyping = t.PersonIsTyping(w.seen.Evidence, w.listening) })
	switch {
	case personTyping:
		return fault.Errorf(ErrPersonTyping, "nothing was typed: a person has an unfinished line in session %s; "+
			"wait for them and send again, or discard their line with the key C-c", s.ID())
	case w.seen.Phase == turn.Starting && (w.seen.FullScreen || w.inMultiplexer()):
		return fault.Errorf(ErrNotAShell, "nothing was typed: a start-up file of session %s has started a program such as tmux, which may show "+
			"somebody else's work; open the shell with --clean, have that file skip it when PTYCTL_SESSION is set, or leave it with keys", s.ID())
	case enter && strings.Contains(text, "\t") && w.tabMayComplete():
		return fault.Errorf(ErrInvalid, "nothing was typed: the shell of session %s could take the tab in the text for the key that completes; "+
			"wait for its prompt and send again, or spell the tab as \\t for printf", s.ID())
	}
	return nil
}

func (w *inputWriter) inMultiplexer() bool {
	program, _ := w.session.prober.Foreground()
	name, _, _ := strings.Cut(program.Name, "-") // as in screen-4.9
	return slices.Contains([]string{"tmux", "screen", "zellij"}, name)
}

// tabMayComplete reports whether a shell's line editor may get the text as keys.
func (w *inputWriter) tabMayComplete() bool {
	seen := w.seen
	switch {
	case !w.listening: // It lies in wait until the command has ended.
		return seen.HasEditor && seen.TTY.Wait == turn.Busy && !seen.FullScreen
	case seen.Phase >= turn.Editing:
		shell := presets.Hook(seen.Shell.Name)
		return !seen.MarksStart && shell == presets.HookFish || seen.Config.PlacedMarks && shell == presets.HookNu
	}
	return !seen.BracketedPaste && seen.TTY.Discipline.Keys() && seen.LooksLikeShellPrompt()
}
