package attach

import (
	"fmt"
	"os"

	"golang.org/x/term"

	"github.com/ptyctl/ptyctl/spawn"
)

// maxSide is the most columns or rows that a session can have.
const maxSide = 1000

// A Terminal is the one that this process runs in.
type Terminal struct{ in, out *os.File }

// Open returns the terminal behind stdin and stdout, and changes nothing yet.
func Open(stdin, stdout *os.File) (*Terminal, error) {
	for i, file := range []*os.File{stdin, stdout} {
		if !term.IsTerminal(int(file.Fd())) {
			return nil, fmt.Errorf("%s is not a terminal%s", [...]string{"stdin", "stdout"}[i], terminalHint)
		}
	}
	return &Terminal{stdin, stdout}, nil
}

// Size returns the window's size, or zero if it has none, as on a serial line.
func (t *Terminal) Size() spawn.Size {
	cols, rows, err := term.GetSize(int(t.out.Fd()))
	if err != nil || cols < 1 || rows < 1 {
		return spawn.Size{}
	}
	return spawn.Size{Cols: min(cols, maxSide), Rows: min(rows, maxSide)}
}

// makeRaw makes the terminal pass bytes both ways as they are.
func (t *Terminal) makeRaw() (restore func(), err error) {
	restoreOutput, err := t.rawOutput()
	if err != nil {
		return nil, err
	}
	fd := int(t.in.Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		restoreOutput()
		return nil, err
	}
	return func() {
		_ = term.Restore(fd, state) // it fails only for a terminal that is gone
		restoreOutput()
	}, nil
}

// usualSize stands in for the size of a terminal that has none.
func usualSize() spawn.Size { return spawn.Size{Cols: 80, Rows: 24} }
