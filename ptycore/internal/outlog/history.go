package outlog

import (
	"math"
	"slices"
	"sort"

	"github.com/ptyctl/ptyctl/internal/turn"
)

// The bounds of a history. The oldest commands go first.
const (
	maxCommands     = 10_000
	maxHistoryBytes = 2 << 20 // of their texts and folders
)

// A Command is a [turn.Command] as an index keeps it.
type Command struct {
	turn.Command

	// Row is the row of the screen on which its output began. It is nil until the
	// screen has been drawn that far.
	Row *int
}

func (c Command) bytes() int { return len(c.Text) + len(c.Cwd) }

type history struct {
	commands []Command // with consecutive numbers
	bytes    int
}

// PutCommand implements [turn.Index].
func (x *Index) PutCommand(command turn.Command) {
	kept := Command{Command: command}
	x.mu.Lock()
	defer x.mu.Unlock()
	h := &x.history
	x.noteChange(math.MaxInt64, math.MaxInt, command.Number)
	if old := h.find(command.Number); old != nil {
		if old.Output.From == kept.Output.From {
			kept.Row = old.Row
		}
		h.bytes -= old.bytes()
		*old = kept
	} else if len(h.commands) == 0 || command.Number > h.commands[0].Number {
		h.commands = append(h.commands, kept)
	} else {
		return
	}
	for h.bytes += kept.bytes(); len(h.commands) > maxCommands || h.bytes > maxHistoryBytes; {
		h.bytes -= h.commands[0].bytes()
		h.commands[0], h.commands = Command{}, h.commands[1:]
	}
}

func (h *history) find(number int) *Command {
	if len(h.commands) == 0 {
		return nil
	}
	if i := number - h.commands[0].Number; i >= 0 && i < len(h.commands) {
		return &h.commands[i]
	}
	return nil
}

// Command returns the command with the given number, if it is still kept.
func (x *Index) Command(number int) (command Command, ok bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if found := x.history.find(number); found != nil {
		return *found, true
	}
	return command, false
}

// Commands returns the last n commands, oldest first. Zero means all that are kept.
func (x *Index) Commands(n int) []Command {
	x.mu.Lock()
	defer x.mu.Unlock()
	all := x.history.commands
	if n > 0 {
		all = all[max(0, len(all)-n):]
	}
	return slices.Clone(all)
}

// Numbers returns those of the oldest and the newest command that are kept, or zeros.
func (x *Index) Numbers() (oldest, newest int) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if all := x.history.commands; len(all) > 0 {
		return all[0].Number, all[len(all)-1].Number
	}
	return 0, 0
}

// CommandFrom returns the first command whose output begins at offset or later.
func (x *Index) CommandFrom(offset int64) (command Command, ok bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	all := x.history.commands
	if i := sort.Search(len(all), func(i int) bool { return all[i].Output.From >= offset }); i < len(all) {
		return all[i], true
	}
	return command, false
}

// NumberAt returns the number of the command whose output holds offset, or 0.
func (x *Index) NumberAt(offset int64) int {
	x.mu.Lock()
	defer x.mu.Unlock()
	all := x.history.commands
	if i := sort.Search(len(all), func(i int) bool { return all[i].Output.From > offset }) - 1; i >= 0 && (all[i].Running() || offset < all[i].Output.To) {
		return all[i].Number
	}
	return 0
}

// SetRow notes the row of the screen on which a command's output began.
func (x *Index) SetRow(number, row int) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if found := x.history.find(number); found != nil {
		found.Row = &row
	}
}
