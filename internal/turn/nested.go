package turn

import (
	"bytes"
	"slices"

	"github.com/ptyctl/ptyctl/internal/vt"
)

// MaxHooks bounds the hooks whose marks are believed, the session's first among them.
const MaxHooks = 1024

// A knownHook is one whose marks are believed. Each shell has its own, so that one on
// another machine cannot speak for the others.
type knownHook struct {
	nonce   string
	serial  int  // of its last commandDone
	awaited bool // it is to be typed, and its shell has not asked for it yet

	fresh bool       // it was typed, and has ended no command yet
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
// this nonce is about to be typed there. again says that the shell has lost one, and
// with it the status of its last command.
func (t *Tracker) ExpectHook(nonce string, again bool) {
	sh := &t.shell
	t.input.unseen = t.input.unseen || again || t.input.asked == t.Line().Text()
	sh.suspect = new(t.unmarkedPromptStart())
	if len(sh.hooks) == MaxHooks {
		sh.hooks = slices.Delete(sh.hooks, 1, 2)
	}
	sh.hooks = append(sh.hooks, knownHook{nonce: nonce, awaited: true, fresh: true, outer: outerShell{sh.phase, sh.nonce, sh.name, sh.prompt}})
	sh.expectsHook, sh.typedAt = true, t.recent.end()
}

// StopExpectingHook ends the wait for a hook. If that has not loaded, replies then show why.
func (t *Tracker) StopExpectingHook() { t.shell.expectsHook, t.shell.suspect = false, nil }

// askForHook takes in that a shell asks for a hook. However late that is, it must get it,
// or it would take the next commands for one.
func (t *Tracker) askForHook(hook *knownHook, shell string) {
	if hook.awaited {
		hook.awaited = false
		t.queries = append(t.queries, Query{Hook: hook.nonce, Shell: shell})
	}
}

// unfinishedLineSign matches how zsh and fish end a line that was left open before a prompt.
var unfinishedLineSign = pattern(`(\x1b[\[(][0-9;]*[mB])*[%#⏎¶](\x1b[\[(][0-9;]*[mB])* {8}`)

// zshClears is what zsh's editor writes just before a prompt.
const zshClears = "\x1b[27m\x1b[24m\x1b[J"

// metaOn is what the Readline of bash 3.2 writes just before its first prompt.
const metaOn = "\x1b[?1034h"

// unmarkedPromptStart returns where the prompt begins in which the output ends, as far as
// that shows. Readline and zsh show it for a prompt of several lines too.
func (t *Tracker) unmarkedPromptStart() int64 {
	if t.AtReadlinePrompt() {
		return t.shell.pasteOn
	}
	end := t.recent.end()
	last := t.recent.get(Span{max(t.input.offset, t.shell.pasteOn-longestPrompt), end})
	if i := bytes.LastIndex(last, []byte(zshClears)); i >= 0 && t.shell.pasteOn >= t.recent.lineStart(end) && !bytes.Contains(last[i:], []byte("\x1b[?2004l")) {
		end -= int64(len(last) - i)
	}
	line := Span{t.recent.lineStart(end), end}
	if i := bytes.LastIndex(t.recent.get(line), []byte(metaOn)); i >= 0 {
		return line.From + int64(i)
	}
	if match := unfinishedLineSign().FindIndex(t.recent.get(line)); match != nil {
		return line.From + int64(match[0])
	}
	return line.From
}

// narrowSuspect leaves to the output what came before the prompt at which a hook was typed into
// sh. That shell draws the same prompt again, right after the mark that ends at offset.
func (t *Tracker) narrowSuspect(offset int64) {
	sh := &t.shell
	prompt, _, found := bytes.Cut(t.recent.get(Span{offset, offset + longestPrompt}), []byte("\x1b]133;"+promptReady))
	if found && sh.suspect != nil && bytes.HasSuffix(t.recent.get(Span{*sh.suspect, sh.typedAt}), prompt) {
		*sh.suspect = sh.typedAt - int64(len(prompt))
	}
}

// SuspectLostHook notes that Readline has the terminal, perhaps at a prompt that has lost
// its marks, which the hook may yet report. Only bracketed paste tells where that began.
func (t *Tracker) SuspectLostHook() {
	if t.shell.suspect = new(t.recent.end()); t.scanner.Modes().BracketedPaste {
		*t.shell.suspect = t.shell.pasteOn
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
	t.changeShell(t.whole())
	t.endDrawing(t.whole())
	t.input.draft = draft{}
	outer := outerShell{phase: Executing}
	if hook := sh.hook(nonce); hook != nil {
		outer = hook.outer
	}
	sh.phase, sh.nonce, sh.name, sh.prompt = outer.phase, outer.nonce, outer.name, outer.prompt
	sh.exitCode, sh.cwd = nil, ""
}

// changeShell notes that the shell which last spoke has had the terminal only up to offset.
func (t *Tracker) changeShell(offset int64) {
	sh := &t.shell
	if sh.phase == Editing && !sh.marksStart && sh.drawing == nil { // Ctrl-D has ended it, and that has no echo.
		sh.phase = Executing
	}
	t.endEcho(offset)
	sh.marksStart, sh.hasEditor, sh.pastes = false, false, false
}
