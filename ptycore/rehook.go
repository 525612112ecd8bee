package ptycore

import (
	"cmp"
	"context"
	"slices"

	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/presets"
)

// rehookState is what it takes to tell that a shell has lost its hook.
type rehookState struct {
	args  []string // with which the shell was started
	image string   // of the program that has the hook, once that has spoken
	tried int      // the count of inputs after the last attempt
}

// watchProgram notes which program has the hook, at its first mark. Any earlier,
// the process may still be on its way to becoming that program.
func (s *Session) watchProgram() {
	if s.rehook.image == "" && s.pid != 0 {
		program, _ := proc.ProgramOf(s.pid)
		s.rehook.image = cmp.Or(program.Image, "unknown")
	}
}

// restoreHook is called when the session's own process edits a line and no mark
// has said why. It may be a shell that replaced itself (exec bash) or dropped the
// hook (unset PROMPT_COMMAND). It reports whether it typed something, after which
// the terminal needs another look.
func (s *Session) restoreHook(ctx context.Context, seen observation) (typed bool) {
	_ = s.exclusively(ctx, func() error {
		input := s.planRehook(seen)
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

// planRehook returns what to type. That is nothing if another caller has given
// input since the observation, for then anybody may be reading.
func (s *Session) planRehook(seen observation) string {
	program, ok := proc.ProgramOf(s.pid)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !ok || s.input.count != seen.inputs || s.rehook.tried == s.input.given {
		return ""
	}
	if s.rehook.image == "" && slices.Equal(program.Args[1:], s.rehook.args) {
		return "" // A start-up file asks something.
	}
	if program.Image == s.rehook.image {
		if s.hook.Kind() != presets.HookBash {
			return ""
		}
		// If this is only a read with line editing, the hook stays silent.
		s.shell.Suspect(s.end, s.hook.Nonce(), true)
		return hook.Key
	}
	s.rehook.image = program.Image
	s.hook.Remove()
	var command string
	if s.hook, command = hook.Reinstall(program.Args); s.hook == nil {
		return ""
	}
	s.shell.Suspect(s.end, s.hook.Nonce(), s.hook.Kind() == presets.HookBash)
	return paste(command) + "\r"
}
