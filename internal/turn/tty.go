package turn

import "time"

// A TTYState is what the operating system shows of a terminal at one moment. The
// zero TTYState shows nothing, as on Windows or across a network.
type TTYState struct {
	Discipline Discipline

	// EchoedEOF is the EOF character if the kernel echoes it, as BSD's does: ^D, and two backspaces.
	EchoedEOF byte

	// Unread says that typed input has not been consumed yet.
	Unread bool

	// Wait is what the foreground does about the terminal.
	Wait Wait

	// Timeout is how long the waiter means to wait, or zero for ever. With none, it is
	// the foreground's shortest sleep.
	Timeout time.Duration

	// Epoll says that the waiter has the terminal in an epoll set, which may outlast its interest.
	Epoll bool

	// Network says that the foreground also waits on a socket, as ssh does.
	Network bool

	// Working says that some thread of the foreground is on a processor, and
	// BusyInOtherProcess that no such thread belongs to the process that waits.
	Working, BusyInOtherProcess bool

	// ShortSleeps says that the foreground only takes short sleeps, as a loop does
	// that polls for keys.
	ShortSleeps bool

	// Relayed says that this is the state of an inner terminal, to which the
	// foreground relays.
	Relayed bool

	// Leader says that the waiter is the process that the session started.
	Leader bool
}

// Waiting reports whether the foreground was seen to wait for input that has
// not come.
func (s TTYState) Waiting() bool { return s.Wait >= Watching && !s.Unread }

// relays reports whether the foreground seems to pass the terminal on to another machine.
func (s TTYState) relays() bool { return s.Network && s.Discipline == Transparent }

func (s TTYState) brief() bool { return s.Timeout > 0 && s.Timeout <= timerLength }

// A Wait says whether a terminal's foreground is blocked on it.
type Wait int

// The kinds of wait, from the weakest evidence of a question to the strongest.
const (
	Unseen   Wait = iota // the platform does not tell
	Busy                 // no thread waits for the terminal
	Watching             // a thread has it in a select, poll or epoll set
	Reading              // a thread is blocked reading it
)

// A Discipline is how a terminal treats what is typed.
type Discipline int

// The disciplines.
const (
	Unknown     Discipline = iota
	Cooked                 // the kernel collects lines and echoes them
	Hidden                 // it collects lines and echoes nothing
	RawEchoed              // the program gets each key, which the kernel echoes
	Raw                    // the program gets each key, and may echo it
	Transparent            // raw, with output untouched too, as a relay needs
)

// Lines reports whether the kernel collects whole lines.
func (d Discipline) Lines() bool { return d == Cooked || d == Hidden }

// Keys reports whether the program is known to get each key.
func (d Discipline) Keys() bool { return d >= RawEchoed }

// Echoes reports whether the kernel echoes what is typed.
func (d Discipline) Echoes() bool { return d == Cooked || d == RawEchoed }
