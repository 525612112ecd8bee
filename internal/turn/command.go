package turn

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// MaxCommandBytes is how much of a command's text is kept.
const MaxCommandBytes = 64 << 10

// A typedLine is a line that Enter has ended.
type typedLine struct {
	text    string
	encoded string // what was written in place of text
	exact   bool   // the keys tell all of text
	empty   bool   // it was Enter alone
	secret  bool   // some of it was given as a secret
	cooked  bool   // the kernel echoed it
	record  InputRecord
	time    time.Time
	during  int // the command that ran when it was typed ahead
}

// commands follows lines from Enter to the end of the command that they make.
type commands struct {
	newest    Command
	running   bool // newest has not ended
	exact     bool // its text is as it was typed
	secret    bool // its text must not be kept
	continued bool // the shell asks for more of it

	submitted  *typedLine  // at this prompt, and not accepted yet
	accepted   *typedLine  // at this prompt
	typedAhead []typedLine // oldest first
	givenUp    *string     // a line at this prompt that Ctrl-C has ended
	hookText   string      // the command, as the hook gave it at this prompt
	echoBytes  int         // of the longest text that may be echoed at this prompt

	// The commands from this number on, if it is not zero, got their text by the order of
	// what was typed ahead. unconfirmed are those that have ended.
	unconfirmedFrom int
	unconfirmed     []Command
}

func (c *commands) lastEnded() int {
	if c.running {
		return c.newest.Number - 1
	}
	return c.newest.Number
}

// atPrompt notes that the shell reads a line: a new command, or more of one.
func (c *commands) atPrompt(continued bool) {
	c.continued, c.accepted, c.givenUp, c.hookText, c.echoBytes = continued && c.running, nil, nil, "", 0
}

func (c *commands) justAccepted(input int) bool {
	return c.accepted != nil && c.accepted.record.ID == input
}

// submit takes in a line that was ended at the shell's prompt, and returns its
// input's record.
func (t *Tracker) submit(line typedLine) InputRecord {
	c := &t.commands
	if before := c.submitted; before != nil { // The editor took that Enter for a new row.
		line.text, line.exact, line.empty = before.text+"\n"+line.text, before.exact && line.exact, false
		line.secret = line.secret || before.secret
	}
	c.submitted, c.echoBytes = &line, max(c.echoBytes, len(line.text)+len(line.encoded))
	if t.shell.marksStart {
		return line.record
	}
	c.accepted = nil
	t.accept(t.whole())
	return c.accepted.record
}

// accept notes that the shell has taken a line, whose echo ends at offset. It does
// nothing the second time at one prompt.
func (t *Tracker) accept(offset int64) {
	c := &t.commands
	if c.accepted != nil || c.submitted == nil && t.shell.phase < Editing {
		return
	}
	line := c.submitted
	if line == nil {
		line = t.takeTypedAhead(offset)
	} else if !line.exact {
		line.text = cmp.Or(c.hookText, t.echoedLine(offset))
	}
	c.submitted, c.accepted = nil, line
	switch {
	case c.running:
		c.continueWith(line)
	case t.startsCommand(line):
		c.newest, c.running, c.exact = Command{Number: c.newest.Number + 1, Cwd: t.shell.cwd}, true, line.exact
		c.newest.setText(line.text)
		c.secret, t.program = false, programState{}
	default:
		return
	}

	c.secret = c.secret || line.secret
	c.newest.Started, c.newest.Output = t.lastOutput, Span{offset, offset}
	if line.time.After(t.lastOutput) {
		c.newest.Started = line.time
	}
	if !line.none() {
		c.newest.By = line.record.By
	}
	t.publish(c.newest)
	if line.record.ID != 0 {
		line.record.Command = c.newest.Number
		t.index.PutInput(line.record)
	}
}

// none reports whether there was no line after all.
func (l *typedLine) none() bool { return l.record.ID == 0 && l.text == "" }

// startsCommand reports whether a line at a fresh prompt is a command. In a shell that
// marks no start, one whose text is unknown is.
func (t *Tracker) startsCommand(line *typedLine) bool {
	unknown := !line.none() && !line.exact && !line.empty && !t.shell.marksStart
	return !blank(line.text) || unknown
}

// continueWith adds a line to the running command, if the shell has asked for more.
func (c *commands) continueWith(line *typedLine) {
	restOfEncoded := line.encoded != "" && line.text == ""
	switch {
	case !c.continued || line.none() || restOfEncoded || c.newest.Truncated:
	case !line.exact && c.hookText != "":
		c.newest.setText(c.hookText)
	default:
		c.newest.setText(c.newest.Text + "\n" + line.text)
		c.exact = c.exact && line.exact
	}
}

func (c *Command) setText(text string) {
	c.Text, c.Truncated = text, len(text) > MaxCommandBytes
	if c.Truncated {
		c.Text = strings.Clone(strings.ToValidUTF8(text[:MaxCommandBytes], ""))
	}
}

// publish puts a command into the index, without a text that is a secret or may yet
// prove to be another's.
func (t *Tracker) publish(command Command) {
	if from := t.commands.unconfirmedFrom; t.commands.secret || from != 0 && command.Number >= from {
		command.Text, command.Truncated = "", false
	}
	t.index.PutCommand(command)
}

// echoedLine returns what the line editor showed after the prompt, up to offset. It may
// have drawn the prompt again, as after a search or a list of completions.
func (t *Tracker) echoedLine(offset int64) string {
	sh, text := &t.shell, t.config.newTextView()
	from, prompt := sh.promptEnd, sh.prompt
	if from >= t.recent.start {
		prompt = RawLine{t.config, t.recent.get(Span{t.recent.lineStart(from), from})}.Text()
	}
	if _, printedSince := t.recent.lineEnd(Span{from, sh.typedAt}); printedSince || from < t.recent.start {
		from = sh.typedAt
	} else {
		from = t.recent.lineStart(from)
	}
	if from < t.recent.start || offset-from > maxDrawing {
		return ""
	}
	text.Write(t.recent.get(Span{from, offset}))
	shown := "\n" + string(text.Take())
	if prompt = "\n" + strings.TrimRight(prompt, " "); prompt != "\n" && strings.Contains(shown, prompt) {
		shown = shown[strings.LastIndex(shown, prompt)+len(prompt):]
	}
	return strings.TrimSpace(shown)
}

// reportText takes in a command's text from the hook, which knows it however the
// line was edited.
func (t *Tracker) reportText(text string) {
	c := &t.commands
	c.hookText = text
	if c.running && c.accepted != nil && !c.exact && text != "" {
		c.newest.setText(text)
		t.publish(c.newest)
	}
}

// echoText returns what the line editor may have echoed at this prompt, or nil.
func (t *Tracker) echoText() *echoText {
	c, d := &t.commands, &t.input.draft
	var texts []string
	add := func(more ...string) {
		texts = append(texts, slices.DeleteFunc(more, func(text string) bool { return text == "" })...)
	}
	if line := cmp.Or(c.accepted, c.submitted); line != nil {
		text := line.text
		if !line.exact { // It was read from the echo, whose other rows may be anybody's.
			text = lastLine(text)
		}
		texts = append(texts, text)
		add(line.encoded)
	} else if d.atShell || t.shell.phase == Editing {
		texts = append(texts, string(d.text))
		add(d.encoded)
	}
	if c.givenUp != nil {
		texts = append(texts, *c.givenUp)
	}
	add(c.hookText)
	return newEchoText(texts)
}

// skipEcho moves the start of the running command's output past its echo.
func (t *Tracker) skipEcho(echo Span) {
	c := &t.commands
	if output := &c.newest.Output; c.running && echo.From <= output.From && output.From < echo.To {
		*output = Span{echo.To, echo.To}
		t.publish(c.newest)
	}
}

// endCommand ends the running command, if there is one, as end says. Its output
// reaches up to offset.
func (t *Tracker) endCommand(end Command, offset int64) {
	c := &t.commands
	if d := &t.input.draft; d.atShell && !d.empty() { // The keys have crossed this end, or it is only a redraw.
		d.atShell, d.unsure, t.input.ahead = false, true, true
	} else if d.atShell {
		*d = draft{}
	}
	c.submitted, c.accepted, c.givenUp, c.hookText, t.input.echoEndsAtNewline = nil, nil, nil, "", false
	if !c.running {
		return
	}
	cmd := &c.newest
	cmd.Ended, cmd.ExitCode, cmd.EndCwd, cmd.EndGuessed, cmd.Last = end.Ended, end.ExitCode, end.EndCwd, end.EndGuessed, end.Last
	cmd.Output.To, c.running = max(cmd.Output.From, offset), false
	t.publish(*cmd)
	t.promptOutput.noteCommand(cmd.Text)
	if c.unconfirmedFrom != 0 && !c.secret && len(c.unconfirmed) < maxTypedAhead {
		c.unconfirmed = append(c.unconfirmed, *cmd)
	}
}

// extendLateOutput gives the last command the lines that its end mark overtook.
func (t *Tracker) extendLateOutput() {
	sh, last := &t.shell, &t.commands.newest
	if sh.endedAt == nil || sh.phase == Editing || t.commands.running || *sh.endedAt > last.Output.To {
		return
	}
	if end := t.recent.lineStart(t.whole()); end > last.Output.To && last.Number > 0 {
		last.Output.To = end
		t.publish(*last)
	}
}
