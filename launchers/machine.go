// Package launchers turns a preset into the exact command that runs it on one
// machine, and finds out which presets a machine has.
//
// Start from [Local]. The rules go by the Machine's OS and not by the build's, so
// those for Windows are tested on any platform.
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

// A refusal matches one of these, or presets.ErrInvalidConfig.
var (
	// ErrUnknownPreset means that no preset has the name, or the target.
	ErrUnknownPreset = errors.New("unknown preset")
	// ErrNotInstalled means that the program was not found, or cannot be used here.
	ErrNotInstalled = errors.New("not installed")
	// ErrInvalidRequest means that an option, a folder or a command does not fit the preset.
	ErrInvalidRequest = errors.New("invalid request")
)

func invalid(format string, args ...any) error {
	return fault.Errorf(ErrInvalidRequest, format, args...)
}

// A Machine is a computer as one caller sees it. Get one from [Local]; the zero
// Machine is not usable.
type Machine struct {
	OS  string   // as runtime.GOOS
	Env []string // the caller's environment
	Dir string   // the caller's folder

	// Probe runs a short command to its end, or until ctx is done. A status
	// other than zero is an error. Only Scan and Check call it, and it may be
	// wrapped to confine what they start.
	Probe func(ctx context.Context, spec spawn.Spec, stdin string) (stdout, stderr []byte, err error)

	stat     func(path string) (fs.FileInfo, error)
	registry registryReader // nil except on Windows
}

// A registryReader reads the Windows registry. Keys start with HKLM\ or HKCU\,
// and what cannot be read is empty.
type registryReader interface {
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
	return Machine{OS: runtime.GOOS, Env: env, Dir: dir, Probe: probe, stat: os.Stat, registry: localRegistry()}
}

func (m Machine) windows() bool { return m.OS == "windows" }
