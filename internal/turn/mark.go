package turn

import (
	"net/url"
	"strconv"
	"strings"
)

// The letters of the marks that hooks print. A to D mean what they do to any
// terminal that knows OSC 133.
const (
	promptStart     = "A" // what follows is the shell's own drawing
	promptReady     = "B" // the shell reads a new command
	commandStart    = "C" // what follows is the command's output
	commandDone     = "D" // the command has ended
	commandText     = "E" // the command that is about to start
	hookWanted      = "L" // the shell reads a hook from the terminal
	promptContinues = "M" // the shell reads more of an unfinished command
	drawingStart    = "Y" // as promptStart, for what a terminal must not count as a prompt
	promptEnd       = "Z" // the drawing ends, and means nothing more
	unhooked        = "U" // the shell that starts now will print no marks
)

// A mark is the payload of an OSC 133 that a hook printed:
//
//	LETTER[;CODE];ptyctl=NONCE[;OPTION]...[;cwd=FOLDER]
type mark struct {
	letter string
	nonce  string
	code   *int
	cwd    string
	text   string // text=TEXT: the command, percent-encoded. Hooks leave out a long one

	serial     int    // n=N: counts commands, so that a replayed mark is known
	back       int64  // back=N: the N bytes before the mark are the hook's own trace
	shell      string // shell=NAME: the kind of shell
	marksStart bool   // exec: a commandStart will follow the next command's echo
	pastes     bool   // paste: the line editor takes a bracketed paste
	piped      bool   // piped: the shell's output goes through a pipe, as to tee
	jobs       bool   // jobs: the shell has jobs in the background. It matters only with changed
	changed    bool   // changed: the user's prompt commands are not those of the last prompt
	replaced   bool   // replaced: and they have run before the hook could
	traced     bool   // traced: the shell prints each command that it runs
	late       bool   // late: the prompt was drawn before the hook could run
}

func parseMark(payload string) (m mark) {
	payload, m.cwd, _ = strings.Cut(payload, ";cwd=")
	m.letter, payload, _ = strings.Cut(payload, ";")
	for option := range strings.SplitSeq(payload, ";") {
		switch key, value, _ := strings.Cut(option, "="); key {
		case "ptyctl":
			m.nonce = value
		case "n":
			m.serial, _ = strconv.Atoi(value)
		case "back":
			m.back, _ = strconv.ParseInt(value, 10, 16)
		case "shell":
			m.shell = value
		case "exec":
			m.marksStart = true
		case "paste":
			m.pastes = true
		case "piped":
			m.piped = true
		case "text":
			m.text, _ = url.PathUnescape(value)
		case "jobs":
			m.jobs = true
		case "changed":
			m.changed = true
		case "replaced":
			m.changed, m.replaced = true, true
		case "traced":
			m.traced = true
		case "late":
			m.late = true
		default:
			if code, err := strconv.Atoi(option); err == nil {
				m.code = &code
			}
		}
	}
	return m
}
