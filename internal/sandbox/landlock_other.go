//go:build !linux

package sandbox

import (
	"errors"
	"runtime"

	"github.com/ptyctl/ptyctl/spawn"
)

// Check implements spawn.Confiner.
func (Landlock) Check() (spawn.Enforcement, error) {
	return spawn.Unenforced, errors.New("the built-in sandbox needs Linux, and this is " + runtime.GOOS)
}

// Confine implements spawn.Confiner.
func (l Landlock) Confine(spawn.Spec, []string, func(spawn.Spec) error) error {
	_, err := l.Check()
	return err
}
