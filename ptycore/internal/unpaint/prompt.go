package unpaint

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxPromptLines is as many as are looked for. A taller prompt leaves its first in a reply.
const maxPromptLines = 3

// A promptFinder tells a shell's prompt from the output before it, by the prompts that the
// shell has shown. In doubt it takes text for output: a stray prompt is a blemish, and a lost
// line a fault.
type promptFinder struct {
	nonce, folder string // as of the last command's end
	moved         bool   // that command changed the folder

	// lines are those of the last prompt, from its last line up. Only so many are known to
	// be: the rest came before the first prompt, and may be a greeting.
	lines []string
	known int

	before, beforeTyped string // the text before the last prompt in its line, and the command that led to it

	commandEnded bool     // and its prompt has yet to be sent
	atPrompt     bool     // that has been, and no command has started
	typed        []byte   // at it
	end          position // of that prompt

	ready         []byte // the mark that ended it
	readySupplied bool   // that mark has been sent before it came
}

// noteEnd takes in the mark for a command's end.
func (f *promptFinder) noteEnd(done passed) {
	if nonce := done.option("ptyctl"); nonce != f.nonce { // It is another shell.
		*f = promptFinder{nonce: nonce, folder: done.option("cwd")}
	}
	if folder := done.option("cwd"); folder != "" && folder != f.folder {
		f.folder, f.moved = folder, true
	}
	f.commandEnded = true
}

// sent takes in a mark that has been sent at a position.
func (f *promptFinder) sent(mark passed, at position) {
	switch fresh := f.commandEnded; mark.letter {
	case 'D':
		f.noteEnd(mark)
		f.atPrompt = false
	case 'C':
		f.atPrompt = false
	case 'B':
		if f.commandEnded, f.moved = false, false; mark.data != nil {
			f.ready = mark.data
		}
		fallthrough
	case 'M':
		if mark.letter == 'M' || fresh {
			f.typed = nil
		}
		f.atPrompt, f.end = true, at
	}
}

// editing reports whether the shell is known to have started no command at its prompt.
func (f *promptFinder) editing() bool { return f.atPrompt && bytes.Contains(f.ready, []byte(";exec")) }

// sentAlready reports whether a mark that comes is one that has been supplied.
func (f *promptFinder) sentAlready(letter byte) bool {
	supplied := f.readySupplied
	f.readySupplied = supplied && letter == 0
	return supplied && letter == 'B'
}

// endsLikePrompt reports whether a line ends in the prompt's last sign, or in any if there has been no prompt.
func (f *promptFinder) endsLikePrompt(line string) bool {
	line = strings.TrimRight(line, " ")
	if len(f.lines) == 0 {
		return line != ""
	}
	last := strings.TrimRight(f.lines[0], " ")
	return last != "" && strings.HasSuffix(line, last[len(last)-1:])
}

// find returns where the prompt is in the lines that have come since a command's end was marked.
// It is at their end, unless there are more commands or something has printed after it.
func (f *promptFinder) find(lines []passage, more bool) (start, end position, found bool) {
	last := len(lines) - 1
	line := lines[last]
	if more || !f.endsLikePrompt(line.text) {
		for i, line := range lines {
			if len(f.lines) > 0 && f.lines[0] != "" && strings.HasPrefix(line.text+" ", f.lines[0]) {
				return f.withLinesAbove(lines[:i], line.at(0)), line.at(len(f.lines[0])), true
			}
		}
	}
	if more || strings.TrimSpace(line.text) == "" || !f.commandEnded {
		return start, end, false
	}
	if len(f.lines) == 0 {
		for i := last; i >= max(0, len(lines)-maxPromptLines); i-- {
			f.lines = append(f.lines, lines[i].text)
		}
		f.known = 1
		return line.at(0), line.end, true
	}
	offset := f.startIn(line.text)
	if f.lines[0] = line.text[offset:]; offset > 0 {
		return line.at(offset), line.end, true
	}
	return f.withLinesAbove(lines[:last], line.at(0)), line.end, true
}

// environment matches what venv and conda put before a prompt.
var environment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\(\S+\) ?)+$`) })

// startIn returns where the prompt begins in its last line, after any unfinished line of output.
func (f *promptFinder) startIn(line string) int {
	const headBytes = 4
	old := f.lines[0]
	offset, same := len(line)-len(old), strings.HasSuffix(line, old)
	if !same {
		offset = max(0, strings.Index(line, old[:min(len(old), headBytes)]))
	}
	// Text that comes before the prompt after two different commands is a part of it.
	again := offset > 0 && line[:offset] == f.before && string(f.typed) != f.beforeTyped
	f.before, f.beforeTyped = line[:offset], string(f.typed)
	if again || f.startsRow() || environment().MatchString(line[:offset]) || f.moved && len(old) <= headBytes {
		return 0
	}
	return offset
}

// startsRow reports whether the shell ends an unfinished line before its prompt.
func (f *promptFinder) startsRow() bool {
	return slices.Contains([]string{"zsh", "fish", "nu", "pwsh"}, f.shell())
}

func (f *promptFinder) shell() string { return passed{data: f.ready}.option("shell") }

// withLinesAbove returns where a prompt begins whose last line does at start, after some lines.
func (f *promptFinder) withLinesAbove(above []passage, start position) position {
	for n := 1; n < len(f.lines); n++ {
		if n > len(above) || !f.resembles(above[len(above)-n].text, n) {
			f.lines = f.lines[:max(n, f.known)]
			break
		}
		line := above[len(above)-n]
		f.lines[n], f.known, start = line.text, max(f.known, n+1), line.at(0)
	}
	return start
}

// resembles reports whether a line is like the nth from the end of the last prompt.
func (f *promptFinder) resembles(line string, n int) bool {
	old := f.lines[n]
	if line == old || line == "" || old == "" {
		return line == old
	}
	if name := f.folder[strings.LastIndexAny(f.folder, `/\`)+1:]; f.moved && name != "" && strings.Contains(line, name) {
		return true
	}
	shorter, head, tail := min(len(line), len(old)), 0, 0
	for head < shorter && line[head] == old[head] {
		head++
	}
	for head+tail < shorter && line[len(line)-1-tail] == old[len(old)-1-tail] {
		tail++
	}
	return (n < f.known || f.moved) && 2*(head+tail) >= shorter
}
