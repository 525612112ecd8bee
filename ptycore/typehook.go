package ptycore

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/presets"
)

const (
	// hookTime is how long a shell gets to load a typed hook. All other input waits meanwhile.
	hookTime = 10 * time.Second

	// promptPatience is how long a prompt may be on its way.
	promptPatience = 2 * time.Second
)

// Hook gives a hook to the bash, zsh, fish or sh that is at its prompt, and waits as Wait
// does. From then on that shell's commands have exit codes. It is for a shell behind a relay,
// such as a typed ssh: one that the kernel shows in the foreground gets a hook by itself.
//
// If no shell seems to be at its prompt, nothing is typed, and the error is [ErrNotAShell].
func (s *Session) Hook(ctx context.Context, opts WaitOptions) (Reply, error) {
	return s.sendAndWait(ctx, opts, &input{hook: true})
}

// hook carries out Hook.
func (w *inputWriter) hook(ctx context.Context) error {
	s := w.session
	w.awaitReader(ctx, promptPatience)
	if w.seen.Phase > turn.Executing {
		return nil
	}
	reader, shown := s.prober.Foreground()
	atPrompt := w.seen.AtFarPrompt()
	if kind := hook.ForProgram(reader.Name, reader.Args); shown && (kind != "" || w.seen.TTY.Relayed) {
		atPrompt = needsHook(w.seen, reader, kind, s.hook.stateOf(reader))
	}
	if !w.listening || !atPrompt {
		return fault.Errorf(ErrNotAShell, "nothing was typed: session %s does not seem to be at the prompt of bash, zsh, fish or sh; "+
			"if it is, give that shell a prompt that ends in \"$ \", and try again", s.ID())
	}
	if s.hasDraft() {
		return fault.Errorf(ErrInvalid, "nothing was typed: session %s has an unfinished line; discard it with the key C-c, and try again", s.ID())
	}
	return s.typeHook(ctx, w.seen, reader)
}

// hookUnasked gives a hook to a shell that the kernel shows at a prompt without marks. It
// reports whether the terminal needs another look. The work outlasts a call that times out.
func (s *Session) hookUnasked(seen turn.State) bool {
	give := s.hookFor(seen)
	if give == nil {
		return s.hook.triedAfter(seen.LastInput) && s.typedSince(seen) // Another call has begun to give one.
	}
	if !s.input.typing.tryEnter() {
		return true
	}
	done := s.beginTyping()
	go s.contain(func() {
		defer done()
		if now := s.tracker.state(); now.Writes == seen.Writes && now.End == seen.End { // or anybody may be reading
			_ = give(s.life.ending) // The shell then goes without, and the reply shows why.
		}
	})
	return true
}

func (s *Session) typedSince(seen turn.State) bool {
	now := s.tracker.state()
	return now.Typing && !seen.Typing || now.Writes != seen.Writes
}

// hookFor returns what gives a hook to the program that waits in some state, or nil if that
// is no shell at its prompt. It may be a new shell, or one that has dropped its hook.
func (s *Session) hookFor(seen turn.State) (give func(context.Context) error) {
	if seen.Phase > turn.Executing || seen.FullScreen || s.hook.triedAfter(seen.LastInput) {
		return nil
	}
	reader, shown := s.prober.Foreground()
	if !shown {
		return s.hookByCommand(seen)
	}
	if reader.Relay != "" && !slices.Contains([]string{"sudo", "su", "runuser"}, reader.Relay) {
		return nil // Any other program may have a shell of its own on a terminal, and use the keys itself.
	}
	kind := hook.ForProgram(reader.Name, reader.Args)
	if kind == "" || !reader.ControlsJobs || s.hasDraft() {
		return nil
	}
	switch state := s.hook.stateOf(reader); {
	case state == hooked && kind == presets.HookBash && seen.MayHaveLostHook(reader.EditsLine):
		return func(ctx context.Context) error { return s.pressRepairKey(ctx, seen) }
	case state != unhookable && needsHook(seen, reader, kind, state):
		return func(ctx context.Context) error { return s.typeHook(ctx, seen, reader) }
	}
	return nil
}

// hookByCommand is hookFor where the kernel shows no program. It goes by the command that has
// led to what looks like a prompt: a shell's name with only options, or one that drops bash's hook.
func (s *Session) hookByCommand(seen turn.State) (give func(context.Context) error) {
	input, _ := s.index.Input(seen.LastInput)
	command, _ := s.index.Command(seen.LastEnded + 1)
	if seen.Phase != turn.Executing || seen.TTY.Wait != turn.Unseen || input.Command != command.Number || !seen.AtFarPrompt() || seen.Answered || s.hasDraft() {
		return nil
	}
	words := strings.Fields(strings.TrimPrefix(command.Text, "exec "))
	switch {
	case len(words) > 0 && !strings.ContainsAny(command.Text, ";&|<>\n") && hook.ForProgram(path.Base(words[0]), words) != "":
		return func(ctx context.Context) error { return s.typeHook(ctx, seen, proc.Program{}) }
	case seen.Shell.Name == string(presets.HookBash) && strings.Contains(command.Text, "PROMPT_COMMAND") && seen.MayHaveLostHook(false):
		return func(ctx context.Context) error { return s.pressRepairKey(ctx, seen) }
	}
	return nil
}

// needsHook reports whether a program is a shell that reads a command with no hook, rather
// than the answer to a read.
func needsHook(seen turn.State, shell proc.Program, kind presets.Hook, state hookState) bool {
	switch {
	case kind == "", !shell.ControlsJobs, state == hooked && kind != presets.HookSh: // Setting PS1 removes that one.
		return false
	case shell.EditsLine, shell.Relay != "" && seen.BracketedPaste:
		return seen.MayBeAtPrompt()
	case kind == presets.HookSh && shell.ReadBytes > 0: // Its read builtin takes a byte at a time, so as not to take too much.
		return shell.ReadBytes > 1 && seen.Line != "" && seen.TTY.Discipline != turn.Hidden && !seen.MayContinueCommand()
	}
	return seen.LooksLikeShellPrompt() && !seen.Answered // or it may be a command's read
}

func (s *Session) hasDraft() (has bool) {
	s.tracker.update(func(t *turn.Tracker) { has = t.HasDraft() })
	return has
}

// pressRepairKey has bash put back its hook. If this is only a read with line editing,
// the hook is still there, and stays silent.
func (s *Session) pressRepairKey(ctx context.Context, seen turn.State) error {
	s.hook.noteTried(seen.LastInput)
	s.tracker.update((*turn.Tracker).SuspectLostHook)
	_, err := s.write(ctx, []byte(hook.Key))
	return err
}

// typeHook has a shell at its prompt ask for a hook, and waits until that has loaded.
func (s *Session) typeHook(ctx context.Context, seen turn.State, reader proc.Program) error {
	ctx, cancel := context.WithTimeout(ctx, hookTime)
	defer cancel()
	loader, again := hook.NewTyped(), s.hook.stateOf(reader) == hooked
	typed := typedHook{nonce: loader.Nonce, reader: reader, far: hook.ForProgram(reader.Name, reader.Args) == ""}
	s.hook.noteTried(seen.LastInput)
	s.hook.noteTyped(typed)
	s.tracker.update(func(t *turn.Tracker) { t.ExpectHook(typed.nonce, again) })
	defer s.tracker.update((*turn.Tracker).StopExpectingHook)

	if _, err := s.write(ctx, []byte(loader.Loader()+"\r")); err != nil {
		return err
	}
	for {
		output := s.tracker.output.Next()
		switch now, current := s.gather(); {
		case now.Shell.Nonce == typed.nonce:
			typed.loaded = true
			s.hook.noteTyped(typed)
			return nil
		case current && waitsAgain(now, seen), now.Exited, ctx.Err() != nil:
			return fault.Errorf(ErrNotAShell, "the hook has not loaded in session %s: it needs bash, zsh, fish 3.4 or sh at its prompt, "+
				"with stty and head; the session's output shows what happened", s.ID())
		}
		select {
		case <-output:
		case <-time.After(lastPause):
		}
	}
}

// waitsAgain reports whether whoever was seen to wait has taken some input, and waits for more.
func waitsAgain(now, seen turn.State) bool {
	verdict, patience := turn.Decide(now.Evidence), promptPatience
	if verdict.Certain {
		patience = nextPatience
	}
	return now.End > seen.End && verdict.Kind != turn.Running && now.Silence >= patience
}
