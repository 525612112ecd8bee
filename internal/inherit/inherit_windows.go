package inherit

import (
	"os/exec"

	"github.com/ptyctl/ptyctl/spawn"
)

// Start calls start. Windows has no such limits, and Go passes a child only the
// handles that it is asked to.
func Start(cmd *exec.Cmd, _ *spawn.Limits, start func(*exec.Cmd) error) error { return start(cmd) }

// KeepOwnerAccess returns a function that returns nil.
func KeepOwnerAccess() (original func() *spawn.Limits) { return func() *spawn.Limits { return nil } }

// RaiseOwnLimits does nothing.
func RaiseOwnLimits() {}

// Own returns nil.
func Own() *spawn.Limits { return nil }

// Clamp returns nothing.
func Clamp(*spawn.Limits) (clamped *spawn.Limits, lowered []string) { return nil, nil }
