package turn

import (
	"slices"

	"github.com/ptyctl/ptyctl/internal/vt"
)

// maxHooks bounds the hooks whose marks are believed, the session's first among them.
const maxHooks = 64

// A knownHook is one whose marks are believed. Each shell has its own, so that one on
// another machine cannot speak for the others.
type knownHook struct {
	nonce  string
	serial int // of its last commandDone

	outer outerShell // what the terminal returns to when its shell has ended
}

// An outerShell is what had the terminal when a shell was started in it.
type outerShell struct {
	phase               Phase
	nonce, name, prompt string
}

// hook returns the known hook that has a nonce, or nil.
func (sh *shell) hook(nonce string) *knownHook {
	if i := slices.IndexFunc(sh.hooks, func(h knownHook) bool { return h.nonce == nonce }); i >= 0 {
		return &sh.hooks[i]
	}
	return nil
}

// ExpectHook notes that the output ends in a prompt without marks, and that a hook with
// this nonce is about to be typed there.
func (t *Tracker) ExpectHook(nonce string) {
	sh := &t.shell
	t.SuspectLostHook()
	if len(sh.hooks) == maxHooks {
		sh.hooks = slices.Delete(sh.hooks, 1, 2)
	}
	sh.hooks = append(sh.hooks, knownHook{nonce: nonce, outer: outerShell{sh.phase, sh.nonce, sh.name, sh.prompt}})
	sh.loader = nil
}

// GiveUpHook notes that the hook which was expected has not loaded.
func (t *Tracker) GiveUpHook() { t.shell.loader, t.shell.suspect = nil, nil }

// SuspectLostHook notes that the output may end in a prompt without marks, which a hook
// may yet report.
func (t *Tracker) SuspectLostHook() {
	sh, end := &t.shell, t.recent.end()
	sh.suspect = new(t.recent.lineStart(end))
	if t.AtReadlinePrompt() { // which may have several lines
		*sh.suspect = sh.pasteOn
	}
}

// AtReadlinePrompt reports whether the output ends as GNU Readline's does at a prompt: it turns
// on bracketed paste, and then writes plain text. Editors of several lines place the cursor.
func (t *Tracker) AtReadlinePrompt() bool {
	since := Span{t.shell.pasteOn, t.recent.end()}
	if modes := t.scanner.Modes(); !modes.BracketedPaste || modes.CursorHidden || since.To-since.From > longestPrompt {
		return false
	}
	hasText := false
	for _, token := range vt.Tokens(t.recent.get(since)) {
		if (token.Kind == vt.Move || token.Kind == vt.RowMove) && len(token.Data) > 1 {
			return false
		}
		hasText = hasText || token.Kind == vt.Text
	}
	return hasText
}

// HookedShellEnded takes in that the process of the shell with that nonce is gone. A shell
// with a hook would say so itself, but that one may have been started by any program.
func (t *Tracker) HookedShellEnded(nonce string) {
	sh := &t.shell
	if sh.nonce != nonce {
		return
	}
	t.endEcho(t.whole())
	t.endDrawing(t.whole())
	t.input.draft = draft{}
	outer := sh.hook(nonce).outer
	sh.phase, sh.nonce, sh.name, sh.prompt = outer.phase, outer.nonce, outer.name, outer.prompt
	sh.marksStart, sh.pastes, sh.exitCode, sh.cwd = false, false, nil, ""
}
