package turn

import (
	"slices"
	"strings"
)

// maxTypedAhead bounds the lines that are remembered until the shell reads them.
const maxTypedAhead = 1024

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

// dropTypedAhead forgets the oldest n lines, which a command seems to have read.
func (t *Tracker) dropTypedAhead(n int) {
	c := &t.commands
	for _, line := range c.typedAhead[:n] {
		line.record.Command, line.record.Unsure = line.during, true
		t.index.PutInput(line.record)
	}
	c.typedAhead = slices.Delete(c.typedAhead, 0, n)
	if n > 0 && c.unconfirmedFrom != 0 { // So the order has misled, and those texts stay out.
		c.newest.Text, c.unconfirmedFrom, c.unconfirmed = "", 0, nil
	}
}

// takeTypedAhead returns the line that the shell has taken without an Enter at this prompt.
func (t *Tracker) takeTypedAhead(offset int64) *typedLine {
	c, sh := &t.commands, &t.shell
	switch {
	case c.givenUp != nil && c.hookText == "":
		return &typedLine{}
	case sh.marksStart:
		return t.takeByEcho(offset)
	case len(c.typedAhead) > 0:
		return t.takeByOrder(offset)
	}
	return &typedLine{}
}

// takeByEcho finds the line by what the editor has shown.
func (t *Tracker) takeByEcho(offset int64) *typedLine {
	c, d := &t.commands, &t.input.draft
	ranByKey := t.shell.phase == Editing && d.atShell && d.unsure // as Ctrl-O runs one
	if t.shell.phase == Editing && !ranByKey && len(c.typedAhead) == 0 {
		return &typedLine{}
	}
	shown := c.hookText
	if shown == "" {
		shown = t.echoedLine(offset)
	}
	if len(c.typedAhead) == 0 {
		line := &typedLine{text: shown}
		if d.byPerson {
			line.record.By = ByPerson
		}
		return line
	}
	i, sure := c.findTypedAhead(shown)
	t.dropTypedAhead(i)
	line := c.popTypedAhead()
	if line.record.Unsure = !sure; !sure {
		line.text, line.exact = shown, false
	}
	return line
}

// findTypedAhead returns the index of the line that an editor has shown, among which a
// background job may have printed. If none is like it, as when a tab has completed
// something, that is the oldest.
func (c *commands) findTypedAhead(shown string) (index int, sure bool) {
	var rows strings.Builder
	for row := range strings.SplitSeq(shown, "\n") {
		rows.WriteString("\n" + echoKey(row))
	}
	rows.WriteString("\n")
	index = slices.IndexFunc(c.typedAhead, func(line typedLine) bool {
		key := echoKey(line.text)
		return line.exact && (key != "" || shown == "") && strings.Contains(rows.String(), "\n"+key+"\n")
	})
	return max(index, 0), index >= 0
}

// takeByOrder is for a shell with no editor, which takes the oldest line unless a command
// has read that. The texts are right only if in the end no line is left over.
func (t *Tracker) takeByOrder(offset int64) *typedLine {
	c := &t.commands
	line := c.popTypedAhead()
	line.record.Unsure = true
	if !line.cooked && !strings.Contains(echoKey(t.echoedLine(offset)), echoKey(line.text)) {
		line.text, line.exact = "", false // It never showed, so it may be a secret.
	}
	switch {
	case len(c.typedAhead) == 0:
		for _, command := range c.unconfirmed {
			t.index.PutCommand(command)
		}
		c.unconfirmedFrom, c.unconfirmed = 0, nil
	case c.unconfirmedFrom == 0:
		c.unconfirmedFrom = c.lastEnded() + 1
	}
	return line
}

func (c *commands) popTypedAhead() *typedLine {
	line := c.typedAhead[0]
	c.typedAhead = slices.Delete(c.typedAhead, 0, 1)
	return &line
}
