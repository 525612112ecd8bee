package attach

import (
	"context"
	"fmt"
	"io"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/text/encoding/unicode"

	"github.com/ptyctl/ptyctl/internal/wake"
)

const terminalHint = " (in an older mintty, put winpty before the command)"

// sizePoll is how often the window is measured. A console's own events come only
// to a reader of input records, and tell of the buffer rather than the window.
const sizePoll = 100 * time.Millisecond

// rawOutput makes the console obey escape sequences, and take LF as a terminal does.
func (t *Terminal) rawOutput() (restore func(), err error) {
	const raw = windows.ENABLE_PROCESSED_OUTPUT | windows.ENABLE_WRAP_AT_EOL_OUTPUT |
		windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING | windows.DISABLE_NEWLINE_AUTO_RETURN
	console := windows.Handle(t.out.Fd())
	var mode uint32
	if err := windows.GetConsoleMode(console, &mode); err != nil {
		return nil, err
	}
	if err := windows.SetConsoleMode(console, mode|raw); err != nil {
		return nil, fmt.Errorf("%w; turn off \"Use legacy console\" in the window's properties", err)
	}
	return func() { _ = windows.SetConsoleMode(console, mode) }, nil
}

// keyboard reads UTF-8 whatever the code page. An os.File would too, but it takes
// Ctrl-Z for the end of the input.
func (t *Terminal) keyboard() io.Reader {
	return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Reader(consoleReader(t.in.Fd()))
}

// A consoleReader reads a console's input as UTF-16.
type consoleReader windows.Handle

func (r consoleReader) Read(p []byte) (int, error) {
	units := make([]uint16, len(p)/2)
	var n uint32
	err := windows.ReadConsole(windows.Handle(r), &units[0], uint32(len(units)), &n, nil)
	for i, unit := range units[:n] {
		p[2*i], p[2*i+1] = byte(unit), byte(unit>>8)
	}
	return 2 * int(n), err
}

// watchSize reports changes of the window's size until ctx ends.
func (t *Terminal) watchSize(ctx context.Context) <-chan struct{} {
	resized, size := make(chan struct{}, 1), t.Size()
	go func() {
		for tick := time.Tick(sizePoll); ctx.Err() == nil; <-tick {
			if now := t.Size(); now != size {
				size = now
				wake.Notify(resized)
			}
		}
	}()
	return resized
}
