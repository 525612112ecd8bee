package pty

import (
	"math"
	"time"

	"golang.org/x/sys/windows"

	"github.com/ptyctl/ptyctl/internal/turn"
)

// promptDelay lets a console paint a few frames.
const promptDelay = 50 * time.Millisecond

// ReadTermios shows only whether the console collects a line without echo. Its other modes
// do not mean what a Unix terminal's do: it starts with lines and echo, and keeps them while
// _getch reads a password, and MSYS2 or ssh switch both off whatever their own terminal does.
// Nor does a mode show that anybody reads, so no verdict that rests on this is certain.
func (t *conPTY) ReadTermios() (turn.TTYState, int64) {
	mode, ok := t.mode.Mode()
	if ok && mode&(windows.ENABLE_LINE_INPUT|windows.ENABLE_ECHO_INPUT) == windows.ENABLE_LINE_INPUT {
		return turn.TTYState{Discipline: turn.Hidden}, 0
	}
	return turn.TTYState{}, 0
}

// Probe gives a new password prompt time to arrive, since nothing tells how much
// output a console still holds.
func (t *conPTY) Probe() (turn.TTYState, int64) {
	state, output := t.ReadTermios()
	if state.Discipline == turn.Hidden && !t.wasHidden.Load() {
		time.Sleep(promptDelay)
		state, output = t.ReadTermios()
	}
	t.wasHidden.Store(state.Discipline == turn.Hidden)
	return state, output
}

// LineLimit has no limit to give: what a read has no room for stays in the console.
func (*conPTY) LineLimit() (int, string) { return math.MaxInt32, "" }

// LineEnd is Enter. To a console, a line feed is just another character.
func (*conPTY) LineEnd() string { return "\r" }
