package turn

import (
	"regexp"
	"slices"
	"strings"
)

// maxChatter bounds the lines that are remembered of one shell.
const maxChatter = 256

// chatter is what a user's prompt commands print around each prompt. It is learned
// only while nobody else can be printing: before the first command, and after one
// that changes the prompt, in a shell that has put nothing in the background.
type chatter struct {
	lines    map[string]bool
	fragment bool // they leave a line unfinished, and so draw a part of the prompt

	learning   bool
	traced     bool // the shell prints each command that it runs, theirs included
	newShell   bool // the running command has replaced the shell
	background bool // some command may have left a process running
}

var (
	changesPrompt = regexp.MustCompile(`(?i:prompt)|precmd|preexec|\bPS[012]\b|\bstarship\b`)
	detaches      = regexp.MustCompile(`[^&>|]&($|[^&>])|\b(nohup|setsid|disown|coproc|bg)\b`)
	figures       = regexp.MustCompile(`[0-9]+`)
)

// commandEnded decides whether to learn from the prompt that follows a command.
func (c *chatter) commandEnded(text string) {
	if len(text) > longestPrompt { // Too long to search at every prompt.
		c.background, text = c.background || strings.Contains(text, "&"), ""
	}
	c.background = c.background || detaches.MatchString(text)
	c.learning = !c.background && (c.newShell || changesPrompt.MatchString(text))
	c.newShell = false
}

// has reports whether some text is chatter, which may quote the command and give
// other figures each time. whole says that a newline ended it.
func (c *chatter) has(text string, whole bool, commands []string) bool {
	if c.traced && strings.HasPrefix(text, "+") || strings.Contains(text, "__ptyctl") {
		return true
	}
	if !whole {
		c.fragment = c.fragment || c.learning
		return c.fragment
	}
	key := squash(text)
	if len(commands) > 0 && !blank(commands[0]) {
		if quoted := strings.TrimSuffix(key, squash(commands[0])); quoted != "" {
			key = quoted
		}
	}
	key = figures.ReplaceAllString(key, "0")
	if c.learning && len(c.lines) < maxChatter {
		if c.lines == nil {
			c.lines = map[string]bool{}
		}
		c.lines[key] = true
	}
	return c.learning || c.lines[key]
}

// learnLast learns the last few lines of text, for prompt commands that ran ahead of the
// mark which should have come before them.
func (c *chatter) learnLast(text string) {
	const few = 4
	lines := slices.Collect(strings.Lines(text))
	for _, line := range lines[max(0, len(lines)-few):] {
		if strings.HasSuffix(line, "\n") && !blank(line) {
			c.has(line, true, nil)
		}
	}
}
