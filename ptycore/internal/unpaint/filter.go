// Package unpaint turns what a Windows console sends back into what its programs printed.
//
// The console that comes with Windows keeps a screen, and sends frames that repaint it: with
// moves to numbered rows, with old text painted again, and before 24H2 with a shell's marks
// ahead of the text that came before them. A [Filter] paints those frames on a screen of its
// own, and sends on only what has changed, as lines, with each mark in its place. So nothing
// after it needs to know of Windows.
//
// It has no clock and does no I/O.
package unpaint

import (
	"bytes"
	"time"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	// frameGap is longer than the time between two frames, which come at 60 Hz.
	frameGap = 30 * time.Millisecond

	// firstFrame is how every console that repaints begins, and startBytes how much output, as
	// of an ssh login, may come before that.
	firstFrame = "\x1b[2J\x1b[m\x1b[H"
	startBytes = 4 << 10
)

// Options say what is known of a terminal and its program.
type Options struct {
	Size spawn.Size

	// Console is set if the terminal is known to repaint. Remote says that it is on
	// another machine, so that only its first frame can tell.
	Console *Console
	Remote  bool

	// Cmd says that the program is cmd.exe.
	Cmd bool
}

// A Console is a generation of the one that comes with Windows.
type Console struct {
	// Before24H2 says that marks overtake text, and that the alternate screen is only painted.
	Before24H2 bool

	// HardWraps says that a row which wraps ends in a newline like any other.
	HardWraps bool
}

// A Filter takes a terminal's output, and gives what is to be logged. It is not safe for
// concurrent use. What its methods return is valid until the next call.
type Filter struct {
	size    spawn.Size
	toSniff int        // bytes in which the first frame may yet come
	painted *unpainter // nil unless the terminal repaints
	batch   *batchEcho // nil unless the program is cmd
	partial []byte     // half a character or sequence
}

// New returns a filter, or nil if the output needs none.
func New(opts Options) *Filter {
	f := &Filter{size: opts.Size}
	if opts.Console != nil {
		f.painted = newUnpainter(*opts.Console, opts.Size, opts.Cmd)
	} else if opts.Remote {
		f.toSniff = startBytes
	}
	if opts.Cmd {
		f.batch = &batchEcho{}
	}
	if f.toSniff == 0 && f.painted == nil && f.batch == nil {
		return nil
	}
	return f
}

// Write takes more output.
func (f *Filter) Write(p []byte) []byte {
	if f.toSniff > 0 {
		f.sniff(p)
	}
	if f.painted == nil && f.batch == nil {
		return p
	}
	if len(f.partial) > 0 {
		p = append(f.partial, p...)
	}
	n := vt.WholePrefix(p)
	p, f.partial = p[:n], bytes.Clone(p[n:])
	if f.painted != nil {
		p = f.painted.write(p)
	}
	return f.batch.write(p)
}

// sniff looks for a first frame. A shell that shows its prompt without one is not on Windows.
func (f *Filter) sniff(p []byte) {
	f.toSniff -= len(p)
	for i, token := range vt.Tokens(p) {
		if bytes.HasPrefix(p[i:], []byte(firstFrame)) {
			f.toSniff, f.painted = 0, newUnpainter(Console{Before24H2: true}, f.size, f.batch != nil)
			return
		}
		if token.Kind == vt.Text {
			break
		}
	}
	if bytes.Contains(p, []byte(markStart)) || bytes.Contains(p, []byte("\x1b[?2004h")) {
		f.toSniff = 0
	}
}

// Patience returns the silence after which Flush is due, or 0 if nothing is held back.
func (f *Filter) Patience() time.Duration {
	switch {
	case f.painted != nil && f.painted.holding:
		return frameGap
	case f.HoldsOnlyPrompt():
		return batchGap
	}
	return 0
}

// HoldsOnlyPrompt reports whether all that is held back is a prompt of cmd's. Nothing
// overtakes that, so it is a new one if the last call released anything.
func (f *Filter) HoldsOnlyPrompt() bool {
	return f.batch != nil && len(f.batch.held) > 0 && (f.painted == nil || !f.painted.holding)
}

// Flush takes it that no more is on its way. What it releases may be held for another Patience.
func (f *Filter) Flush() []byte {
	if f.painted != nil && f.painted.holding {
		return f.batch.write(f.painted.flush())
	}
	return f.batch.flush()
}

// Input takes what has been written to the terminal.
func (f *Filter) Input(p []byte) {
	if f.painted != nil && len(f.painted.prompts.typed) < MaxTyped {
		f.painted.prompts.typed = append(f.painted.prompts.typed, p...)
	}
	if f.batch != nil {
		f.batch.typed = f.batch.ready
	}
}

// Resize takes in the size that the terminal is about to have. Nothing may be held back.
func (f *Filter) Resize(size spawn.Size) {
	if f.size = size; f.painted != nil {
		f.painted.resize(size)
	}
}
