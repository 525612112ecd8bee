package ptycore

import (
	"cmp"
	"slices"
	"sync"

	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/spawn"
)

// shellHooks remembers which of a session's processes have a hook. The zero value has none.
type shellHooks struct {
	env []string // the session's

	pid  int        // of the session's own process, if that is on this machine
	spec spawn.Spec // with which that was started

	mu        sync.Mutex
	installed *hook.Installed // in the session's own shell
	image     string          // of that shell, once it has printed a mark
	typed     []typedHook     // newest first
	tried     *int            // the ID of the input after which a hook was last given
}

// A typedHook is one that was typed into a running shell.
type typedHook struct {
	nonce  string
	reader proc.Program // that shell or the relay to it, if the kernel shows either
	far    bool         // the kernel does not show the shell itself
	loaded bool
}

// noteLoaded is called once a hook has printed a mark. Any earlier, the session's process
// may still be on its way to becoming the shell, and may need the hook's files.
func (h *shellHooks) noteLoaded() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.typed) > 0 {
		return // The mark may be of a shell that a start-up file has started.
	}
	h.installed.Remove()
	if h.image == "" && h.pid != 0 {
		program, _ := proc.ProgramOf(h.pid)
		h.image = cmp.Or(program.Image, "unknown")
	}
}

func (h *shellHooks) removeFiles() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.installed.Remove()
}

// noteTyped remembers a hook, in place of any that has its nonce.
func (h *shellHooks) noteTyped(typed typedHook) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.typed = slices.DeleteFunc(h.typed, func(other typedHook) bool { return other.nonce == typed.nonce })
	h.typed = slices.Insert(h.typed[:min(len(h.typed), turn.MaxHooks-1)], 0, typed)
}

// typedWith returns the typed hook that has a nonce, or the zero one.
func (h *shellHooks) typedWith(nonce string) typedHook {
	h.mu.Lock()
	defer h.mu.Unlock()
	if i := slices.IndexFunc(h.typed, func(typed typedHook) bool { return typed.nonce == nonce }); i >= 0 {
		return h.typed[i]
	}
	return typedHook{}
}

func (t typedHook) shellEnded() bool { return t.reader.PID != 0 && proc.Gone(t.reader.PID) }

// A hookState says whether a program has had a hook.
type hookState int

const (
	neverHooked hookState = iota
	hooked
	unhookable // a hook has failed to load in it, or the session was opened to run it with none
)

func (h *shellHooks) stateOf(program proc.Program) hookState {
	h.mu.Lock()
	defer h.mu.Unlock()
	i := slices.IndexFunc(h.typed, func(typed typedHook) bool { return typed.reader.Image == program.Image })
	switch {
	case program.Image == "":
	case i >= 0 && h.typed[i].loaded, i < 0 && program.Image == h.image, i < 0 && h.asStarted(program) && h.installed != nil && h.image == "":
		return hooked
	case i >= 0, h.asStarted(program) && h.installed == nil:
		return unhookable
	}
	return neverHooked
}

// asStarted reports whether a program is the session's own, and has not replaced itself. If
// a variable loads the hook, that is the last one, and the hook takes it away again.
// macOS hides the variables of its own shells.
func (h *shellHooks) asStarted(program proc.Program) bool {
	return program.PID == h.pid && slices.Equal(program.Args[1:], h.spec.Args) &&
		(program.Env == nil && (h.image == "" || h.image == program.Image) || slices.Contains(program.Env, h.spec.Env[len(h.spec.Env)-1]))
}

// triedAfter reports whether a hook has been given since an input. Once is enough.
func (h *shellHooks) triedAfter(input int) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.tried != nil && *h.tried == input
}

func (h *shellHooks) noteTried(input int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.tried = &input
}
