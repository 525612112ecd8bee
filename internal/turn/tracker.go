package turn

import (
	"time"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

// A Config describes the terminal that a Tracker follows.
type Config struct {
	Size spawn.Size

	// Shell is the kind of shell that it runs, as a hook is named. It is empty for
	// any other program.
	Shell string

	// Nonce is the secret in the shell's marks. It is empty if there will be none.
	Nonce string

	Quirks
}

// Quirks are the ways in which a Windows console changes what programs print and read.
type Quirks struct {
	// HardWraps says that every full row ends with a newline.
	HardWraps bool

	// NumbersRows says that even plain text may come with moves to numbered rows, and
	// so reads rightly only from a known row.
	NumbersRows bool

	// PlacedMarks says that the marks have been put in their places by the look of the text.
	// Nothing is then pasted, since that would not tell where an echo of several lines ends
	// (and Windows 10 strips the brackets), and no text before a mark is learned as the shell's.
	PlacedMarks bool
}

// A Tracker follows one terminal. It is not safe for concurrent use.
type Tracker struct {
	index  Index
	config Config // its Size is the current one

	scanner    vt.Scanner
	recent     window
	lastOutput time.Time
	altScreen  bool
	altEnd     int64 // where output to the alternate screen last ended
	exited     bool
	queries    []Query // not answered yet

	shell        shell
	input        inputState
	commands     commands
	echo         echoFinder
	promptOutput promptOutput
	program      programState
}

// NewTracker returns a Tracker for a terminal that starts now.
func NewTracker(index Index, config Config, now time.Time) *Tracker {
	t := &Tracker{index: index, config: config, lastOutput: now}
	t.shell.name, t.shell.nonce, t.echo.hide = config.Shell, config.Nonce, t.hide
	switch {
	case config.Nonce != "":
		t.shell.phase, t.shell.hooks = Starting, []knownHook{{nonce: config.Nonce}}
	case config.Shell != "":
		t.shell.phase = Unmarked
	}
	return t
}

// NewEnded returns a Tracker for a terminal whose program ended at some time, after so much output.
func NewEnded(index Index, config Config, output int64, at time.Time) *Tracker {
	t := NewTracker(index, config, at)
	t.recent.start, t.exited = output, true
	return t
}

// News says what some output brought that calls for action.
type News struct {
	Whole  int64 // as in State
	Hooked bool  // a mark shows that the shell has loaded its hook
	Prompt bool  // a mark shows that it is at its prompt
	Query  bool  // a query awaits an answer, and none did before
}

// Output takes in what the terminal printed.
func (t *Tracker) Output(p []byte, now time.Time) (news News) {
	t.recent.data, t.lastOutput = append(t.recent.data, p...), now
	hadQueries := len(t.queries) > 0
	t.input.countKeyAnswer(p)
	t.echo.write(p)
	t.endEchoAtNewline()
	t.scanner.Scan(p, func(event vt.Event) { t.handle(event, &news) })
	t.extendPrompt()
	t.extendLateOutput()
	t.recent.forget(t.needed())
	news.Whole, news.Query = t.whole(), !hadQueries && len(t.queries) > 0
	return news
}

func (t *Tracker) handle(event vt.Event, news *News) {
	span := Span{event.Start, event.End}
	switch event.Kind {
	case vt.Mark:
		t.mark(event.Data, span)
		if t.shell.phase > Executing {
			t.setAltScreen(span.From, false) // A program that was killed does not leave its screen.
			news.Hooked = true
		}
		news.Prompt = news.Prompt || t.shell.phase.AtPrompt()
	case vt.PasteOn:
		t.shell.pasteOn, t.shell.pasteOff = span.From, nil
	case vt.PasteOff:
		t.pasteOff(span)
	case vt.AltScreenOn:
		t.setAltScreen(span.From, true)
	case vt.AltScreenOff:
		t.setAltScreen(span.To, false)
	case vt.ProgramStatus:
		t.report(string(event.Data), span)
	case vt.Query:
		t.addQuery(event)
	}
}

func (t *Tracker) setAltScreen(offset int64, on bool) {
	if t.altScreen != on {
		t.altScreen, t.altEnd = on, offset
		t.index.SetAltScreen(offset, on)
	}
}

// Resize takes in a new size.
func (t *Tracker) Resize(size spawn.Size) {
	t.config.Size = size
	t.index.Resize(t.whole(), size)
}

// Exit takes in the end of the program, after all its output. The code is nil if
// that is not known.
func (t *Tracker) Exit(code *int, now time.Time) {
	t.exited = true
	t.program.end()
	t.idle()
	t.endCommand(Command{Ended: now, ExitCode: code, Last: true}, t.whole())
}

// whole returns how far the output can be read: half a character or escape
// sequence is held back until the rest comes or the program ends.
func (t *Tracker) whole() int64 {
	if t.exited {
		return t.recent.end()
	}
	return t.scanner.Whole()
}

// hide notes that a span is certainly prompt or echo.
func (t *Tracker) hide(span Span) {
	t.index.Hide(span)
	t.skipEcho(span)
}

// newTextView returns a text view that fits the terminal.
func (c Config) newTextView() *vt.TextView {
	text := vt.NewTextView(c.Size)
	text.HardWraps = c.HardWraps
	return text
}

// textOf returns the text that a little raw output shows.
func (c Config) textOf(raw []byte) string {
	text := c.newTextView()
	text.Write(raw)
	return string(text.Take())
}
