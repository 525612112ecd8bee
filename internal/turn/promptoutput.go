package turn

import (
	"slices"
	"strings"
)

// maxPromptLines bounds the lines that are remembered of one shell.
const maxPromptLines = 256

// promptOutput is what a user's prompt commands print around each prompt. It is learned
// only while nobody else is likely to be printing: at a shell's start, and when its hook
// says that those commands have changed, unless it has put something in the background.
type promptOutput struct {
	lines      map[string]bool // by lineKey
	unfinished bool            // they leave a line unfinished, and so draw a part of the prompt

	learning   bool
	traced     bool // the shell prints each command that it runs, theirs included
	background bool // some command may have left a process running that is no job
}

var (
	detaches = pattern(`[^&>|]&($|[^&>])|\b(nohup|setsid|disown|coproc)\b`)
	figures  = pattern(`[0-9]+`)
)

// noteCommand takes in the text of a command that has run.
func (p *promptOutput) noteCommand(text string) {
	p.background = p.background || detaches().MatchString(text[:min(len(text), longestPrompt)])
}

// noteEnd takes in the mark that ends a command, or the shell's start.
func (p *promptOutput) noteEnd(m mark, starting bool) {
	p.traced = m.traced
	p.learning = (starting || m.late || m.changed) && !m.jobs && !p.background
}

// learn notes that the prompt commands print some text. whole says that a newline ended it.
func (p *promptOutput) learn(text string, whole bool, command string) {
	if p.lines == nil {
		p.lines = map[string]bool{}
	}
	if !whole {
		p.unfinished = true
	} else if len(p.lines) < maxPromptLines {
		p.lines[lineKey(text, command)] = true
	}
}

// learnLast learns the last few lines of text, for prompt commands that ran ahead of the
// mark which should have come before them.
func (p *promptOutput) learnLast(text string) {
	const few = 4
	lines := slices.Collect(strings.Lines(text))
	for _, line := range lines[max(0, len(lines)-few):] {
		if strings.HasSuffix(line, "\n") && !blank(line) {
			p.learn(line, true, "")
		}
	}
}

// has reports whether the prompt commands are known to print some text.
func (p *promptOutput) has(text string, whole bool, command string) bool {
	switch {
	case p.traced && strings.HasPrefix(text, "+"), strings.Contains(text, "__ptyctl"):
		return true
	case !whole:
		return p.unfinished
	}
	return len(p.lines) > 0 && p.lines[lineKey(text, command)]
}

// lineKey returns what stays the same of a line that gives other figures each time, or
// ends by quoting the command, which is given without white space.
func lineKey(text, command string) string {
	key := squash(text)
	if rest := strings.TrimSuffix(key, command); rest != "" {
		key = rest
	}
	return figures().ReplaceAllString(key, "0")
}
