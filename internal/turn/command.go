package turn

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// maxTypedAhead bounds the lines that are remembered until the shell reads them.
const maxTypedAhead = 1024

// A typedLine is a line that Enter has ended.
type typedLine struct {
	text    string
	encoded string // what was written in place of text
	exact   bool   // the keys tell all of text
	empty   bool   // it was Enter alone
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
	continued bool // the shell asks for more of it

	submitted  *typedLine  // at this prompt, and not accepted yet
	accepted   *typedLine  // at this prompt
	typedAhead []typedLine // oldest first
	givenUp    *string     // a line at this prompt that Ctrl-C has ended
	reported   string      // the command, as the hook gave it at this prompt
	echoBytes  int         // of the longest text that may be echoed at this prompt
}

func (c *commands) lastEnded() int {
	if c.running {
		return c.newest.Number - 1
	}
	return c.newest.Number
}

// atPrompt notes that the shell reads a line: a new command, or more of one.
func (c *commands) atPrompt(continued bool) {
	c.continued, c.accepted, c.givenUp, c.reported, c.echoBytes = continued && c.running, nil, nil, "", 0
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
	}
	c.submitted, c.echoBytes = &line, max(c.echoBytes, len(line.text)+len(line.encoded))
	if t.shell.marksStart {
		return line.record
	}
	c.accepted = nil
	t.accept(t.whole())
	return c.accepted.record
}

// typeAhead takes in a line that was ended while nobody was asking.
func (t *Tracker) typeAhead(line typedLine) {
	c := &t.commands
	if t.shell.phase == NoShell {
		return
	}
	if len(c.typedAhead) == maxTypedAhead {
		t.dropTypedAhead(1)
	}
	if line.during = c.newest.Number; c.submitted != nil {
		line.during++
	}
	c.typedAhead = append(c.typedAhead, line)
}

// dropTypedAhead forgets the oldest n lines, which a command has read.
func (t *Tracker) dropTypedAhead(n int) {
	c := &t.commands
	for _, line := range c.typedAhead[:n] {
		line.record.Command = line.during
		t.index.PutInput(line.record)
	}
	c.typedAhead = slices.Delete(c.typedAhead, 0, n)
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
		line.text = cmp.Or(c.reported, t.echoedLine(offset))
	}
	c.submitted, c.accepted = nil, line

	switch {
	case line.record.ID == 0 && line.text == "", line.encoded != "" && line.text == "" && c.running:
	case c.running && c.continued && !line.exact && c.reported != "":
		c.newest.Text = c.reported
	case c.running && c.continued:
		c.newest.Text, c.exact = c.newest.Text+"\n"+line.text, c.exact && line.exact
	case c.running, blank(line.text) && (line.exact || line.empty || t.shell.marksStart):
	default:
		c.newest = Command{Number: c.newest.Number + 1, Text: line.text, Cwd: t.shell.cwd}
		c.running, c.exact = true, line.exact
	}
	if !c.running {
		return
	}
	c.newest.Started, c.newest.Output = t.lastOutput, Span{offset, offset}
	if line.time.After(t.lastOutput) {
		c.newest.Started = line.time
	}
	if line.record.ID != 0 || line.text != "" {
		c.newest.By = line.record.By
	}
	t.index.PutCommand(c.newest)
	if line.record.Command = c.newest.Number; line.record.ID != 0 {
		t.index.PutInput(line.record)
	}
}

// takeTypedAhead returns the line that the shell has taken without an Enter at this
// prompt. Its echo tells which it is, or in a shell with no editor the order does.
func (t *Tracker) takeTypedAhead(offset int64) *typedLine {
	c, sh := &t.commands, &t.shell
	if sh.phase == Editing && sh.pasteOff == nil && c.reported == "" && !t.input.draft.unsure && len(c.typedAhead) == 0 {
		return &typedLine{} // The line was given up, as at Ctrl-C.
	}
	shown := c.reported
	if shown == "" && (sh.marksStart || len(c.typedAhead) > 0) {
		shown = t.echoedLine(offset)
	}
	i := min(0, len(c.typedAhead)-1)
	if sh.marksStart {
		i = c.findTypedAhead(shown)
	}
	if i < 0 {
		return t.unforeseenLine(shown)
	}
	t.dropTypedAhead(i)
	line := c.typedAhead[0]
	c.typedAhead = slices.Delete(c.typedAhead, 0, 1)
	switch line.record.Guessed = !sh.marksStart; {
	case sh.marksStart && !line.exact:
		line.text = shown
	case !sh.marksStart && !line.cooked && !strings.Contains(echoKey(shown), echoKey(line.text)):
		line.text, line.exact = "", false // It never showed, so it may be a secret.
	}
	return &line
}

// findTypedAhead returns the index of the line that an editor has shown, or -1. A
// background job may have printed before that echo, or after it on its row.
func (c *commands) findTypedAhead(shown string) int {
	var rows strings.Builder
	for row := range strings.SplitSeq(shown, "\n") {
		rows.WriteString("\n" + echoKey(row))
	}
	for _, end := range []string{"\n", ""} {
		if i := slices.IndexFunc(c.typedAhead, func(line typedLine) bool {
			key := echoKey(line.text)
			return line.exact && (key != "" || shown == "") && strings.Contains(rows.String()+"\n", "\n"+key+end)
		}); i >= 0 {
			return i
		}
	}
	return slices.IndexFunc(c.typedAhead, func(line typedLine) bool { return !line.exact })
}

// unforeseenLine returns a line that no Enter accounts for: one that another key
// ran, or whose echo is not what was typed ahead.
func (t *Tracker) unforeseenLine(shown string) *typedLine {
	d := &t.input.draft
	if !t.shell.marksStart || t.shell.phase == Editing && !d.atShell || strings.HasSuffix(shown, "^C") {
		return &typedLine{}
	}
	line := &typedLine{text: shown}
	if d.byPerson {
		line.record.By = ByPerson
	}
	if d.atShell {
		*d = draft{}
	}
	return line
}

// echoedLine returns what the line editor showed after the prompt, up to offset.
func (t *Tracker) echoedLine(offset int64) string {
	from := t.shell.promptEnd
	if from < t.recent.start || offset-from > maxDrawing {
		return ""
	}
	text := t.config.newTextView()
	text.Write(t.recent.get(Span{t.recent.lineStart(from), from}))
	prompt := strings.TrimRight(text.Line(), " ")
	text.Write(t.recent.get(Span{from, offset}))
	return strings.TrimSpace(strings.TrimPrefix(string(text.Take()), prompt))
}

// reportText takes in a command's text from the hook, which knows it however the
// line was edited.
func (t *Tracker) reportText(text string) {
	c := &t.commands
	if c.reported = text; c.running && c.accepted != nil && !c.exact && text != "" {
		c.newest.Text = text
		t.index.PutCommand(c.newest)
	}
}

// echoes returns the texts that the line editor may have echoed at this prompt, the
// command first. It is nil if there are none.
func (c *commands) echoes(d *draft) (texts []string) {
	add := func(more ...string) {
		texts = append(texts, slices.DeleteFunc(more, func(text string) bool { return text == "" })...)
	}
	if line := cmp.Or(c.accepted, c.submitted); line != nil {
		text := line.text
		if !line.exact { // It was read from the echo, whose other rows may be anybody's.
			text = text[strings.LastIndexByte(text, '\n')+1:]
		}
		texts = append(texts, text)
		add(line.encoded)
	} else if d.atShell {
		texts = append(texts, string(d.text))
		add(d.encoded)
	}
	if c.givenUp != nil {
		texts = append(texts, *c.givenUp)
	}
	add(c.reported)
	return texts
}

// skipEcho moves the start of the running command's output past its echo.
func (t *Tracker) skipEcho(echo Span) {
	c := &t.commands
	if output := &c.newest.Output; c.running && echo.From <= output.From && output.From < echo.To {
		*output = Span{echo.To, echo.To}
		t.index.PutCommand(c.newest)
	}
}

// endCommand ends the running command, if there is one, as end says. Its output
// reaches up to offset.
func (t *Tracker) endCommand(end Command, offset int64) {
	c := &t.commands
	if d := &t.input.draft; d.atShell && d.byPerson && d.length > 0 { // Their keys may have crossed this end.
		d.atShell, d.unsure, t.input.ahead = false, true, true
	} else if d.atShell {
		*d = draft{}
	}
	c.submitted, c.accepted, c.givenUp, c.reported, t.input.echoEndsAtNewline = nil, nil, nil, "", false
	if !c.running {
		return
	}
	cmd := &c.newest
	cmd.Ended, cmd.ExitCode, cmd.EndCwd, cmd.Guessed, cmd.Last = end.Ended, end.ExitCode, end.EndCwd, end.Guessed, end.Last
	cmd.Output.To, c.running = max(cmd.Output.From, offset), false
	t.index.PutCommand(*cmd)
	t.chatter.commandEnded(cmd.Text)
}

// extendOutput has the output of the command that ended last reach up to offset.
func (t *Tracker) extendOutput(offset int64) {
	if c := &t.commands; !c.running && c.newest.Number > 0 && offset > c.newest.Output.To {
		c.newest.Output.To = offset
		t.index.PutCommand(c.newest)
	}
}

// extendLateOutput gives a command the lines that its end mark overtook.
func (t *Tracker) extendLateOutput() {
	if sh := &t.shell; sh.endedAt != nil && sh.phase != Editing && *sh.endedAt <= t.commands.newest.Output.To {
		t.extendOutput(t.recent.lineStart(t.whole()))
	}
}
