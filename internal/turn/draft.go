package turn

import (
	"bytes"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ptyctl/ptyctl/internal/vt"
)

// maxDraft bounds the text that is kept of a line which is never ended.
const maxDraft = 2 << 20

// A draft is the line that is being typed, as far as the keys tell.
type draft struct {
	text    []byte
	length  int    // in characters, kept or not
	encoded string // what was written in place of text
	unsure  bool   // text is not the whole line: keys have edited it, or it was not kept

	secret   bool   // some of it was typed when a secret was asked for
	atShell  bool   // it is typed at a shell's prompt
	byPerson bool   // a person has typed some of it
	pasting  bool   // the keys are within a bracketed paste
	raw      bool   // the program got each key, and so may have used them up
	prompt   string // the cursor's line before the first key
}

// empty reports whether the line is known to hold nothing.
func (d *draft) empty() bool { return d.length == 0 && !d.unsure }

// edit applies an input to the draft, hands on each line that it ends, and returns
// its record. atShell says that the shell is reading a command.
func (t *Tracker) edit(in InputEvent, atShell bool, record InputRecord, now time.Time) InputRecord {
	d, sh := &t.input.draft, &t.shell
	if atShell && (sh.phase.AtPrompt() || sh.guessed) && (in.ClearsLine || !t.draftShowsAtPrompt(in.TTY)) {
		*d = draft{}
	}
	if d.length == 0 && !d.byPerson && !d.atShell {
		d.prompt = in.Line
	}
	if atShell {
		d.atShell, d.raw = true, false
	}
	if !d.atShell && in.Listening && t.commands.running {
		record.Command = t.commands.newest.Number
	}
	secret := in.Secret || in.TTY.Discipline == Hidden
	keep := t.mayKeep(in)
	submit := func() {
		line := typedLine{
			text: string(d.text), encoded: d.encoded, exact: !d.unsure, empty: d.empty(), secret: d.secret,
			cooked: in.TTY.Discipline == Cooked, record: record, time: now,
		}
		if d.atShell {
			record = t.submit(line)
		} else if !in.Listening {
			t.typeAhead(line)
		}
		*d, in.Listening = draft{}, false
	}

	if in.By == ByCaller && in.Keys == "" { // Text is given only if no person's line is in its way.
		if d.byPerson {
			*d = draft{atShell: d.atShell, prompt: d.prompt}
		}
		d.secret = d.secret || secret
		d.add([]byte(in.Text), keep)
		d.encoded, d.raw = in.Encoded, !d.atShell && !in.TTY.Discipline.Lines()
	}
	for _, key := range vt.Tokens([]byte(in.Keys)) {
		if key.Kind == vt.Report {
			continue
		}
		d.byPerson, d.raw = d.byPerson || in.By == ByPerson, !d.atShell && !in.TTY.Discipline.Lines()
		d.secret = d.secret || secret
		if d.atShell && string(key.Data) == "\x03" {
			t.commands.givenUp, t.commands.submitted = new(string(d.text)), nil
		}
		if d.press(key, keep) {
			submit()
			keep = t.mayKeep(in)
		}
	}
	if in.Submits {
		submit()
	}
	t.commands.echoBytes = max(t.commands.echoBytes, len(d.text)+len(d.encoded))
	return record
}

// mayKeep reports whether an input's text may be remembered. That is so for a
// shell's command and for what may become one, and never for an answer or a secret.
func (t *Tracker) mayKeep(in InputEvent) bool {
	switch discipline := in.TTY.Discipline; {
	case discipline == Hidden:
		return false
	case t.input.draft.atShell:
		return t.shell.marksStart || !asksForSecret(t.input.draft.prompt)
	case in.Listening || t.shell.phase == NoShell:
		return false
	default:
		return in.By == ByCaller || discipline == Cooked
	}
}

func (d *draft) add(text []byte, keep bool) {
	d.length += utf8.RuneCount(text)
	if keep && len(d.text)+len(text) <= maxDraft {
		d.text = append(d.text, text...)
	} else {
		d.unsure = true
	}
}

// press applies a key, and reports whether it ends the line.
func (d *draft) press(key vt.Token, keep bool) (enter bool) {
	switch code := string(key.Data); {
	case key.Kind == vt.Paste:
		d.pasting = code == vt.PasteStart
	case d.pasting:
		d.add(bytes.ReplaceAll(key.Data, []byte("\r"), []byte("\n")), keep)
	case key.Kind == vt.Text:
		d.add(key.Data, keep)
		d.unsure = d.unsure || strings.Contains(code, "\t")
	case code == "\r", code == "\n":
		return true
	case code == "\x7f", code == "\b":
		_, size := utf8.DecodeLastRune(d.text)
		d.text, d.length = d.text[:len(d.text)-size], max(0, d.length-1)
	case code == "\x15": // Ctrl-U
		d.text, d.length = nil, 0
	case code == "\x03", code == "\x04" && !d.atShell, code == "\x1a" && !d.atShell: // Ctrl-C, Ctrl-D, Ctrl-Z
		*d = draft{}
	default:
		d.unsure = true
	}
	return false
}

// draftShowsAtPrompt reports whether a line that was begun before the prompt is
// still there, rather than used up by the command.
func (t *Tracker) draftShowsAtPrompt(tty TTYState) bool {
	d := &t.input.draft
	if d.empty() || tty.Discipline.Lines() {
		return d.length > 0 && !d.raw
	}
	return !blank(t.config.textOf(t.recent.get(t.lineAfterPrompt(t.whole()))))
}

// HasDraft reports whether the cursor's line may hold text that was typed and not entered.
func (t *Tracker) HasDraft() bool {
	d := &t.input.draft
	_, lineEnded := t.recent.lineEnd(Span{t.input.offset, t.recent.end()})
	return !d.empty() && (!d.raw || !lineEnded) // A key may have been all that some program wanted.
}

// PersonIsTyping reports whether text given now would be joined to a line that a
// person has not finished. listening says that their keys have been read and echoed.
func (t *Tracker) PersonIsTyping(e Evidence, listening bool) bool {
	d := &t.input.draft
	switch {
	case t.altScreen:
		return false
	case t.shell.phase == Continuing && t.commands.running && t.commands.newest.By == ByPerson:
		return true
	case listening && t.shell.phase == Editing && t.commands.submitted != nil && t.commands.submitted.record.By == ByPerson:
		return true // The editor has taken their Enter for a new row.
	case !d.byPerson:
		return false
	case t.shell.phase.AtPrompt() || t.shell.guessed:
		return t.draftShowsAtPrompt(e.TTY)
	case e.TTY.Discipline.Lines():
		return d.length > 0 && !d.raw
	case squash(e.Line) == squash(d.prompt):
		return d.atShell && (d.length > 0 && !d.unsure || !d.empty() && !listening)
	case d.atShell, looksLikePrompt(d.prompt):
		return !d.empty()
	case !d.raw && d.length > 0: // It was typed ahead, and a line editor has taken it over.
		return d.unsure || strings.HasSuffix(squash(e.Line), squash(string(d.text)))
	}
	// A program that edits a line of its own, as a REPL does.
	return !blank(d.prompt) && strings.HasPrefix(squash(e.Line), squash(d.prompt))
}
