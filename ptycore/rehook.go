package ptycore

import (
	"context"

	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/internal/turn"
)

// rehookState is what it takes to tell that a shell has lost its hook.
type rehookState struct {
	image string // of the program that has the hook
	tried int    // the count of inputs after the last attempt
}

// watchProgram notes which program the hook was installed in.
func (s *Session) watchProgram() {
	program, _ := proc.ProgramOf(s.pid)
	s.rehook = rehookState{image: program.Image, tried: -1}
}

// restoreHook is called when the session's own process edits a line and no mark
// has said why. It may be a shell that replaced itself (exec bash) or dropped the
// hook (unset PROMPT_COMMAND). It reports whether it typed something, after which
// the terminal needs another look.
func (s *Session) restoreHook(ctx context.Context) (typed bool) {
	_ = s.exclusively(ctx, func() error {
		input := s.planRehook()
		if typed = input != ""; !typed {
			return nil
		}
		_, err := s.write(ctx, []byte(input))
		s.mu.Lock()
		s.rehook.tried = s.input.given
		s.mu.Unlock()
		return err
	})
	return typed
}

func (s *Session) planRehook() string {
	program, ok := proc.ProgramOf(s.pid)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !ok || s.rehook.tried == s.input.given {
		return ""
	}
	if program.Image == s.rehook.image {
		// If this is only a read with line editing, the hook stays silent.
		if s.shell.Phase == turn.Starting {
			return ""
		}
		s.shell.Suspect(s.lineStart(), s.hook.Nonce())
		return s.hook.Knock()
	}
	s.rehook.image = program.Image
	s.hook.Remove()
	var command string
	if s.hook, command = hook.Reinstall(program.Args); s.hook == nil {
		return ""
	}
	s.shell.Suspect(s.lineStart(), s.hook.Nonce())
	return paste(command) + "\r"
}
