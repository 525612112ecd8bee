package ptycore

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/presets"
)

// A shellHook is the hook in a local shell, and what it takes to tell that the shell
// has lost it. The zero value is no hook.
type shellHook struct {
	pid  int
	args []string // with which the shell was started

	mu        sync.Mutex
	installed *hook.Installed
	image     string // of the program that has the hook, once that has printed a mark
	tried     *int   // the ID of the input after which it was last put back
}

// noteLoaded is called once the hook has printed a mark. Any earlier, the process may
// still be on its way to becoming the shell, and may need the hook's files.
func (h *shellHook) noteLoaded() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.installed.Remove()
	if h.image == "" && h.pid != 0 {
		program, _ := proc.ProgramOf(h.pid)
		h.image = cmp.Or(program.Image, "unknown")
	}
}

func (h *shellHook) removeFiles() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.installed.Remove()
}

// restoreHook is called when the session's own process edits a line and no mark
// has said why. It may be a shell that replaced itself (exec bash) or dropped the
// hook (unset PROMPT_COMMAND). It reports whether it typed something, after which
// the terminal needs another look.
func (s *Session) restoreHook(ctx context.Context, seen turn.State) (typed bool) {
	program, due := s.hook.due(seen.LastInput)
	if !due {
		return false
	}
	_ = s.exclusively(ctx, func() error { // A failure shows in the next look.
		if s.tracker.state().Writes != seen.Writes { // Anybody may be reading by now.
			return nil
		}
		keys, installed := s.hook.restore(program, seen.LastInput)
		if typed = keys != ""; !typed {
			return nil
		}
		s.tracker.update(func(t *turn.Tracker) { t.SuspectLostHook(installed.Nonce(), installed.Kind() == presets.HookBash) })
		_, err := s.write(ctx, []byte(keys))
		return err
	})
	return typed
}

// due reports whether to try putting the hook back, which is done once for each input,
// and returns what the shell's process runs.
func (h *shellHook) due(input int) (proc.Program, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.tried != nil && *h.tried == input {
		return proc.Program{}, false
	}
	program, ok := proc.ProgramOf(h.pid)
	startupAsks := ok && h.image == "" && slices.Equal(program.Args[1:], h.args)
	return program, ok && !startupAsks
}

// restore returns the keys that give program a hook, if any do, and that hook.
func (h *shellHook) restore(program proc.Program, input int) (keys string, _ *hook.Installed) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.tried = &input
	if program.Image == h.image {
		if h.installed.Kind() != presets.HookBash {
			return "", nil
		}
		return hook.Key, h.installed // If this is only a read with line editing, the hook stays silent.
	}
	h.image = program.Image
	h.installed.Remove()
	var command string
	if h.installed, command = hook.Reinstall(program.Args); h.installed == nil {
		return "", nil
	}
	return vt.Bracket(command) + "\r", h.installed
}
