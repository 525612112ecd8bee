package turn

import (
	"time"

	"github.com/ptyctl/ptyctl/spawn"
)

// An Index keeps what a Tracker learns, by offset in the output.
type Index interface {
	// Hide notes that a span is only prompt or echo.
	Hide(Span)

	// SetAltScreen notes that the output from offset on goes to the alternate
	// screen, or no longer does.
	SetAltScreen(offset int64, on bool)

	// Resize notes the terminal's size from offset on.
	Resize(offset int64, size spawn.Size)

	// PutCommand adds a command, or replaces the one that has that number.
	PutCommand(Command)

	// PutInput adds an input, or replaces the one that has that ID.
	PutInput(InputRecord)
}

// A Source says who gave an input.
type Source uint8

// The sources of input.
const (
	ByCaller Source = iota // a program, through Send or Keys
	ByPerson               // somebody at a terminal or a page that shows the session
)

// A Command is one that a shell was given.
type Command struct {
	Number    int // from 1
	Text      string
	Truncated bool   // Text is only the start
	By        Source // who pressed Enter
	Cwd       string // where it started, if the shell tells

	Started time.Time
	Output  Span // To means something only once it has ended

	// These are set when it ends. EndGuessed says that only the look of a prompt told
	// so, and Last that the session ended with it.
	Ended            time.Time
	ExitCode         *int
	EndCwd           string
	EndGuessed, Last bool
}

// Running reports whether the command has not ended.
func (c Command) Running() bool { return c.Ended.IsZero() }

// An InputRecord is the shape of one input. It never has the text, which may be a
// password.
type InputRecord struct {
	ID      int   // from 1
	Offset  int64 // how far the output had come
	By      Source
	Bytes   int
	Submits bool // it ended in Enter

	// Command is the number of the command that it started or answered. It is zero
	// if there is none, and while an input that was typed ahead has not been read.
	Command int

	// Unsure says that it was typed ahead, and that no echo bears that number out.
	Unsure bool
}
