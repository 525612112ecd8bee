package unpaint

import (
	"bytes"
	"cmp"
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
	left          string // the folder before that command, if it has changed it

	// lines are those of the last prompt, from its last line up. Only the first known of them
	// certainly are: the rest came before the first prompt too, but may be a greeting.
	lines   []string
	known   int
	witness string // the first command after which the rest came again

	commandEnded bool     // and its prompt has yet to be sent
	atPrompt     bool     // that has been, and no command has started
	typed        []byte   // at it
	ahead        []byte   // at the next, before it came
	end          position // of that prompt

	ready    []byte // the mark that ended it
	supplied byte   // the letter of a mark that has been sent before it came
}

// noteEnd takes in the mark for a command's end.
func (f *promptFinder) noteEnd(done passed) {
	if nonce := done.option("ptyctl"); nonce != f.nonce { // It is another shell.
		*f = promptFinder{nonce: nonce, folder: done.option("cwd")}
	}
	if folder := done.option("cwd"); folder != "" && folder != f.folder {
		if len(f.lines) > 0 && len(f.folder) > 1 { // The next prompt will show the new one.
			f.lines[0] = strings.Replace(f.lines[0], f.folder, folder, 1)
		}
		f.left, f.folder = f.folder, folder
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
		if f.commandEnded, f.left = false, ""; mark.data != nil {
			f.ready = mark.data
		}
		fallthrough
	case 'M':
		if mark.letter == 'M' || fresh {
			f.typed, f.ahead = f.ahead, nil
		}
		f.atPrompt, f.end = true, at
	}
}

// editing reports whether the shell is known to have started no command at its prompt.
func (f *promptFinder) editing() bool { return f.atPrompt && bytes.Contains(f.ready, []byte(";exec")) }

// entered reports whether, besides, the last key there was Enter.
func (f *promptFinder) entered() bool { return f.editing() && bytes.HasSuffix(f.typed, enter) }

// mark returns a mark with no options, as the shell would write it.
func (f *promptFinder) mark(letter byte) []byte {
	return []byte(markStart + string(letter) + ";ptyctl=" + f.nonce + "\a")
}

// sentAlready reports whether a mark that comes is one that has been supplied.
func (f *promptFinder) sentAlready(letter byte) bool {
	supplied := f.supplied
	if letter != 0 {
		f.supplied = 0
	}
	return letter != 0 && letter == supplied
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

// showing returns the indexes of the lines that start with the last prompt.
func (f *promptFinder) showing(lines []passage) (indexes []int) {
	for i, line := range lines {
		if len(f.lines) > 0 && f.lines[0] != "" && strings.HasPrefix(line.text+" ", f.lines[0]) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// startOf returns where the prompt begins and ends that the ith of some lines starts with.
func (f *promptFinder) startOf(lines []passage, i int) (start, end position, found bool) {
	return f.withLinesAbove(lines[:i], lines[i].at(0)), lines[i].at(len(f.lines[0])), true
}

// findEchoing returns where a prompt is that shows a command which was typed ahead. Output
// may start like a prompt too, so nothing less will do.
func (f *promptFinder) findEchoing(lines []passage) (start, end position, found bool) {
	for _, i := range f.showing(lines) {
		echo := squash(strings.TrimPrefix(lines[i].text+" ", f.lines[0]))
		for _, rest, _ := bytes.Cut(f.typed, enter); len(rest) > 0; _, rest, _ = bytes.Cut(rest, enter) {
			if squash(firstCommand(rest)) == echo {
				f.ahead = rest
				return f.startOf(lines, i)
			}
		}
	}
	return start, end, false
}

// find returns where the prompt is in the lines that have come since a command's end was marked.
// It is at their end, unless something has printed after it.
func (f *promptFinder) find(lines []passage) (start, end position, found bool) {
	last := len(lines) - 1
	line := lines[last]
	isBlank := strings.TrimSpace(line.text) == ""
	if like := f.showing(lines); len(like) > 0 && !f.endsLikePrompt(line.text) {
		if len(like) > 1 || like[0] < last && !isBlank { // It may be output, and the last line a new prompt.
			return start, end, false
		}
		return f.startOf(lines, like[0])
	}
	if isBlank || !f.commandEnded {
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
	if f.lines[0] = line.text[max(offset, 0):]; offset != 0 {
		f.lines = f.lines[:f.known]
		return line.at(max(offset, 0)), line.end, offset > 0
	}
	return f.withLinesAbove(lines[:last], line.at(0)), line.end, true
}

// isFollowed reports whether the lines that have come since cmd marked a prompt go on after it.
func (f *promptFinder) isFollowed(lines []passage) bool {
	last := lines[len(lines)-1].text
	return len(f.lines) > 0 && !strings.HasSuffix(last, f.lines[0]) && (last == "" || len(f.showing(lines)) > 0)
}

// environment matches what venv and conda put before a prompt.
var environment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\(\S+\) )+$`) })

// startIn returns where the prompt begins in its last line, after any unfinished line of
// output, or -1 if there is no telling.
func (f *promptFinder) startIn(line string) int {
	const headBytes = 4
	old := f.lines[0]
	if f.startsRow() || strings.HasSuffix(old, line) { // as when an environment is left
		return 0
	}
	shape, oldShape := withoutDigits(line), withoutDigits(old) // A clock or a counter changes only those.
	offset, head := len(line)-len(old), oldShape[:min(len(old), headBytes)]
	if !strings.HasSuffix(shape, oldShape) {
		offset = strings.LastIndex(shape, head)
	}
	if digit := strings.IndexByte(head, '0'); offset < 0 && digit > 0 { // The number may have grown.
		offset = strings.LastIndex(shape, head[:digit+1])
	}
	for _, name := range []string{f.folder, "~", baseName(f.folder)} {
		if offset < 0 && f.left != "" {
			offset = strings.LastIndex(line, name)
		}
	}
	if offset > 0 && environment().MatchString(line[:offset]) {
		return 0
	}
	return offset
}

// withoutDigits has a zero for each digit.
func withoutDigits(text string) string {
	shape := []byte(text)
	for i, c := range shape {
		if '0' <= c && c <= '9' {
			shape[i] = '0'
		}
	}
	return string(shape)
}

// baseName returns a folder's own name, or all of a root.
func baseName(folder string) string {
	return cmp.Or(folder[strings.LastIndexAny(folder, `/\`)+1:], folder)
}

// startsRow reports whether the shell ends an unfinished line before its prompt.
func (f *promptFinder) startsRow() bool {
	return slices.Contains([]string{"zsh", "fish", "nu", "pwsh"}, f.shell())
}

func (f *promptFinder) shell() string { return passed{data: f.ready}.option("shell") }

// withLinesAbove returns where a prompt begins whose last line does at start, after some lines.
// One with text is left to the output until it has come after two different commands.
func (f *promptFinder) withLinesAbove(above []passage, start position) position {
	n := 1
	for ; n < len(f.lines) && n <= len(above) && f.resembles(above[len(above)-n].text, n); n++ {
		line := above[len(above)-n]
		if f.lines[n] = line.text; n == f.known && line.text == "" {
			f.known++
		}
		if n < f.known {
			start = line.at(0)
		}
	}
	if f.commandEnded { // One that is only drawn again tells nothing.
		f.confirm(n)
	}
	return start
}

// confirm takes in that the last n lines of the prompt have come again, and no more.
func (f *promptFinder) confirm(n int) {
	if n > 1 && n < len(f.lines) && f.lines[n] == "" { // It may have ended an unfinished line.
		n++
	}
	f.lines = f.lines[:max(n, f.known)]
	if command := firstCommand(f.typed); f.witness == "" {
		f.witness = command
	} else if command != "" && command != f.witness {
		f.known = len(f.lines)
	}
}

// resembles reports whether a line is like the nth from the end of the last prompt.
func (f *promptFinder) resembles(line string, n int) bool {
	old, moved := f.lines[n], f.left != ""
	if line == old || line == "" || old == "" {
		return line == old
	}
	// What may be a greeting may change only if it showed a folder that has been left.
	if showedFolder := strings.Contains(old, "~") || strings.Contains(old, baseName(f.left)); n >= f.known && (!moved || !showedFolder) {
		return false
	}
	if moved && strings.Contains(line, baseName(f.folder)) {
		return true
	}
	shorter, head, tail := min(len(line), len(old)), 0, 0
	for head < shorter && line[head] == old[head] {
		head++
	}
	for head+tail < shorter && line[len(line)-1-tail] == old[len(old)-1-tail] {
		tail++
	}
	return 2*(head+tail) >= shorter
}
