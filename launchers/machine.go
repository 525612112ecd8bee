// Package launchers turns a preset into the exact command that runs it on one
// machine, and finds out which presets a machine has.
//
// All that it knows of a machine comes from a Machine, so the rules for Windows
// hold, and are tested, on any platform.
package launchers

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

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

// pipeDelay bounds the wait for a grandchild that holds a probe's pipes.
const pipeDelay = 200 * time.Millisecond

func probe(ctx context.Context, spec spawn.Spec, stdin string) (stdout, stderr []byte, err error) {
	var cmd *exec.Cmd
	var out, errOut headBuffer
	err = spec.Start(func(spec spawn.Spec) error {
		cmd = exec.CommandContext(ctx, spec.Executable, spec.Args...)
		cmd.Env, cmd.Dir, cmd.WaitDelay = spec.Env, spec.Dir, pipeDelay
		cmd.Stdout, cmd.Stderr = &out, &errOut
		if stdin != "" {
			cmd.Stdin = strings.NewReader(stdin)
		}
		prepare(cmd, spec)
		return cmd.Start()
	})
	if err != nil {
		return nil, nil, err
	}
	if err = cmd.Wait(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return out.head.Bytes(), errOut.head.Bytes(), err
}

// A headBuffer keeps the start of what is written to it.
type headBuffer struct{ head bytes.Buffer }

func (b *headBuffer) Write(p []byte) (int, error) {
	const limit = 1 << 20
	b.head.Write(p[:min(len(p), limit-b.head.Len())])
	return len(p), nil
}

func (m Machine) windows() bool { return m.OS == "windows" }
