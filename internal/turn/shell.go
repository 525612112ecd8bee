package turn

import (
	"bytes"
	"cmp"
)

// A Phase is where a shell is in its cycle of prompt, command and output.
type Phase int

// The phases. From Finishing on, the shell itself has the terminal.
const (
	NoShell    Phase = iota // the program is not a shell
	Unmarked                // it is one that prints no marks
	Starting                // it has not reached its first prompt
	Executing               // it runs a command
	Finishing               // the command has ended, and the prompt is not drawn yet
	Editing                 // something was typed at the prompt, and not accepted yet
	Ready                   // it waits for a command
	Continuing              // it waits for the rest of one
)

// AtPrompt reports whether the shell has drawn a prompt, at which nothing has been typed.
func (p Phase) AtPrompt() bool { return p >= Ready }

// longestPrompt bounds how far output is searched for either end of a prompt.
const longestPrompt = 4 << 10

// Output gives back a short span of a terminal's output.
type Output func(Span) []byte

// A Shell follows a shell through its marks, and notes which output is its own
// drawing: prompts, and the echo of commands.
type Shell struct {
	Phase Phase

	// ExitCode and Cwd are what the last command left, if the hook can tell.
	ExitCode *int
	Cwd      string

	// Commands counts the commands that have ended.
	Commands int

	// Announces says that marks will tell where the next command's echo ends,
	// and Pastes that the line editor takes a bracketed paste.
	Announces, Pastes bool

	// Name is the kind of shell, as its hook gives it.
	Name string

	// Painted says that the terminal lets marks overtake text.
	Painted bool

	nonce  string
	serial int
	output Output
	hidden *Spans

	drawing  *int64 // where drawing began that has not ended yet
	promptAt int64  // where the last prompt began
	typedAt  int64  // where the echo of the next command begins
	pasteOn  int64  // where the line editor last took the terminal
	pasteOff *int64 // where it has since let go
	suspect  *int64 // where a prompt may have begun that had no marks
	endedAt  *int64 // where a command was said to end, if its text may lag
	piped    bool   // the shell's output goes through a pipe, and its commandDone does not
	overdue  bool   // the last commandStart came after a commandDone, with no prompt between
	guessed  bool   // a shell with no marks is taken to be at its prompt
}

// NewShell returns a Shell that adds the shell's drawing to hidden.
func NewShell(phase Phase, name, nonce string, output Output, hidden *Spans) *Shell {
	return &Shell{Phase: phase, Name: name, nonce: nonce, output: output, hidden: hidden}
}

// Lags reports whether text may arrive after marks that were printed later. What
// follows a command's end is then not sure to be the prompt, save its last line.
func (s *Shell) Lags() bool { return s.Painted || s.piped }

// Undecided returns the offset from which output may yet turn out to be the
// shell's drawing. At a prompt that is so if a command was typed ahead.
func (s *Shell) Undecided(typedAhead bool) (offset int64, ok bool) {
	if s.drawing == nil {
		return s.typedAt, typedAhead && s.Phase.AtPrompt()
	}
	return *s.drawing, true
}

// Mark takes in the payload of an OSC 133, found at span.
func (s *Shell) Mark(payload []byte, span Span) {
	m, genuine := parseMark(string(payload), s.nonce)
	if !genuine {
		return
	}
	switch m.letter {
	case promptStart:
		s.beginDrawing(span.From)
		s.promptAt = span.From
	case promptEnd:
		if s.Phase != Finishing {
			s.endPrompt(span.To)
		}
	case promptReady:
		if s.Phase == Finishing || s.Phase == Executing && s.overdue {
			s.Phase, s.Announces, s.Pastes, s.Name = Ready, m.announces, m.pastes, cmp.Or(m.shell, s.Name)
		}
		s.endPrompt(span.To)
	case promptContinues:
		s.endEcho(span.From)
		s.Phase = Continuing
		s.endPrompt(span.To)
	case commandStart:
		if s.Phase.AtPrompt() || s.Phase == Editing {
			s.hidden.Add(Span{s.typedAt, span.To})
		}
		s.endDrawing(span.To)
		if s.Phase > Executing {
			s.Phase, s.overdue = Executing, s.Phase == Finishing && s.piped
		}
	case commandDone:
		s.done(m, span)
	case unhooked:
		if s.Phase == Starting {
			s.Phase = Unmarked
		}
	}
}

func (s *Shell) done(m mark, span Span) {
	if m.serial != 0 && m.serial <= s.serial {
		return
	}
	s.serial = m.serial
	if s.Phase == Finishing { // Hooks say it twice rather than not at all.
		return
	}
	s.endEcho(span.From)
	s.Phase, s.ExitCode, s.Cwd = Finishing, m.code, m.cwd
	s.piped, s.overdue = m.piped, false
	s.Commands++
	if s.Lags() {
		s.endedAt = &span.From
	} else {
		s.beginDrawing(s.preamble(m, span.From))
	}
	s.suspect = nil
}

// preamble returns where the shell began to write on its way to a mark at offset.
func (s *Shell) preamble(m mark, offset int64) int64 {
	switch {
	case m.recovered && s.suspect != nil:
		return *s.suspect
	case m.back > 0 && bytes.Contains(s.output(Span{offset - m.back, offset}), []byte("__ptyctl")):
		return offset - m.back
	case s.Name == "cmd" && string(s.output(Span{offset - 2, offset})) == "\r\n": // It always leaves an empty line.
		return offset - 2
	case s.Name == "pwsh": // It asks where the cursor is, and ends a line that the command left open.
		before := s.output(Span{max(s.typedAt, offset-longestPrompt), offset})
		if i := bytes.LastIndex(before, []byte("\x1b[6n")); i >= 0 && (m.recovered || blank(textOf(before[i:]))) {
			return offset - int64(len(before)-i)
		}
	}
	if m.recovered {
		return s.lineStart(offset)
	}
	return offset
}

// Paste takes in a switch of bracketed paste, which line editors have on
// exactly while they read. That tells where the echo ends of a command that
// never starts, such as one with a syntax error.
func (s *Shell) Paste(on bool, span Span) {
	if s.pasteOff = nil; on {
		s.pasteOn = span.From
	}
	if on || s.Lags() || !s.Phase.AtPrompt() && s.Phase != Editing {
		return
	}
	s.pasteOff = &span.To
	// Readline has ended the line by now, and needs no later word.
	if span.From > s.typedAt && bytes.Equal(s.output(Span{span.From - 1, span.From}), []byte("\n")) {
		s.hidden.Add(Span{s.typedAt, span.To})
		s.Phase, s.drawing, s.pasteOff = Executing, nil, nil
	}
}

// endEcho ends the echo of a line that started no command, before offset.
func (s *Shell) endEcho(offset int64) {
	if s.Phase != Editing {
		return
	}
	from := *cmp.Or(s.pasteOff, &s.typedAt)
	if i := bytes.IndexByte(s.output(Span{from, min(offset, from+longestPrompt)}), '\n'); i >= 0 {
		offset = from + int64(i) + 1
	}
	s.hidden.Add(Span{s.typedAt, offset})
	s.drawing, s.pasteOff = nil, nil
	if s.promptAt >= offset {
		s.beginDrawing(s.promptAt)
	}
}

// Type notes that input is given when the output has reached offset. The echo
// of a command is hidden from the start; that of keys only once they run
// something, so that a completion can be read.
func (s *Shell) Type(offset int64, command bool) {
	s.guessed, s.overdue = false, false
	if s.Phase.AtPrompt() {
		s.Phase, s.typedAt, s.pasteOff = Editing, offset, nil
	}
	switch {
	case s.Phase != Editing || !command:
	case s.Announces:
		s.beginDrawing(s.typedAt)
	default:
		s.Phase = Executing
	}
}

// Rest notes that the shell waits for input when the output has reached offset,
// so that whatever it was drawing is complete.
func (s *Shell) Rest(offset int64) {
	if s.Phase == Editing && s.drawing != nil && s.pasteOff != nil {
		// The editor has handed over a command, and zsh asks about its spelling.
		s.endEcho(offset)
		s.Phase = Executing
	}
	if s.Phase == Finishing { // The prompt has lost its marks, or goes elsewhere.
		s.Phase, s.Announces, s.Pastes, s.typedAt = Ready, false, false, offset
	}
	if s.Phase.AtPrompt() && !s.Announces && offset > s.typedAt {
		// An editor may draw the prompt again, without its marks.
		if bytes.Contains(s.output(s.lineAfterPrompt(offset)), []byte("\r")) {
			s.HideLine(offset)
		}
	}
	if s.Phase == Ready && s.endedAt != nil {
		s.hidden.Add(Span{s.preamble(mark{}, max(*s.endedAt, s.lineStart(offset))), offset})
	}
	if s.Phase > Executing {
		s.endDrawing(offset)
	}
	s.drawing, s.endedAt = nil, nil
}

func (s *Shell) beginDrawing(offset int64) {
	if s.drawing == nil || offset < *s.drawing {
		s.drawing = &offset
	}
}

func (s *Shell) endDrawing(offset int64) {
	if s.drawing != nil {
		s.hidden.Add(Span{*s.drawing, offset})
		s.drawing = nil
	}
}

// endPrompt ends the drawing of a prompt, unless it is redrawn within an echo.
func (s *Shell) endPrompt(offset int64) {
	if s.Phase == Editing && s.drawing != nil && *s.drawing == s.typedAt {
		return
	}
	s.endDrawing(offset)
	if s.Phase.AtPrompt() {
		s.typedAt = offset
	}
}
