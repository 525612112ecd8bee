// Package launchers turns a preset into the exact command that runs it on one
// machine, and finds out which presets a machine has.
//
// All that it knows of a machine comes from a Machine, so the rules for Windows
// hold, and are tested, on any platform.
package launchers

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/spawn"
)

// Errors from this package match one of these, or presets.ErrInvalidConfig.
var (
	ErrUnknownPreset  = errors.New("unknown preset")
	ErrNotInstalled   = errors.New("not installed")
	ErrInvalidRequest = errors.New("invalid request")
)

func invalid(format string, args ...any) error {
	return fault.Errorf(ErrInvalidRequest, format, args...)
}

// A Machine is a computer as one caller sees it.
type Machine struct {
	OS  string   // as runtime.GOOS
	Env []string // the caller's environment
	Dir string   // the caller's folder

	Stat     func(path string) (fs.FileInfo, error)
	Registry Registry // nil except on Windows

	// Probe runs a short command to its end, or until ctx is done. A status
	// other than zero is an error. Resolve never calls it.
	Probe func(ctx context.Context, spec spawn.Spec, stdin string) (stdout, stderr []byte, err error)
}

// A Registry reads the Windows registry. Keys start with HKLM\ or HKCU\, and
// what cannot be read is empty.
type Registry interface {
	Subkeys(key string) []string
	Value(key, name string) string
}

// Local returns this computer, for a caller with the given environment and
// folder. A nil env or an empty dir means this process's.
func Local(env []string, dir string) Machine {
	if env == nil {
		env = os.Environ()
	}
	if dir == "" {
		dir, _ = os.Getwd() // Resolve says so if it needs the folder and there is none
	}
	return Machine{OS: runtime.GOOS, Env: env, Dir: dir, Stat: os.Stat, Registry: localRegistry(), Probe: probe}
}

func (m Machine) windows() bool { return m.OS == "windows" }
