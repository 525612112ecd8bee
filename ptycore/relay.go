package ptycore

import (
	"context"
	"fmt"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/pty"
	"github.com/ptyctl/ptyctl/spawn"
)

// A Relay returns the terminal that a local program relays. It gets the session's Spec, and
// calls start once, with that or a changed one, to run the program on a terminal here. If it
// fails after that, it must hang that up. The context bounds the start and no more.
//
// If its terminal has a method Nonce() string, that gives the secret in the far shell's marks.
// If it has Working() bool, no question is guessed at while that is true.
type Relay func(ctx context.Context, spec spawn.Spec, size spawn.Size, start func(spawn.Spec) (Terminal, error)) (Terminal, error)

// A relayedTerminal shows a probe nothing: all that this machine sees is the relay, which
// reads its terminal whatever the far side does. The local console still has its quirks.
type relayedTerminal struct {
	Terminal
	pty.Opaque
	quirks pty.Quirks
}

func (t *relayedTerminal) Quirks() pty.Quirks { return t.quirks }

func (t *relayedTerminal) Sight() (turn.TTYState, int64) { return t.Probe() }

func (t *relayedTerminal) Working() bool {
	far, ok := t.Terminal.(interface{ Working() bool })
	return ok && far.Working()
}

func (t *relayedTerminal) Nonce() string {
	if hooked, ok := t.Terminal.(interface{ Nonce() string }); ok {
		return hooked.Nonce()
	}
	return ""
}

func (s *Session) startRelay(ctx context.Context, opts Options, spec spawn.Spec, isUTF8 bool) (err error) {
	relayed := new(relayedTerminal)
	relayed.Terminal, err = opts.Relay(ctx, spec, opts.Size, func(spec spawn.Spec) (Terminal, error) {
		local, err := pty.StartEncoded(spec, opts.Size, isUTF8)
		if err != nil {
			return nil, fmt.Errorf("start %s: %w", spec.Executable, err)
		}
		s.identity.pid, relayed.quirks = local.PID(), local.Quirks()
		return local, nil
	})
	s.term = relayed
	return err
}
