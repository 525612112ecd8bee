// Package wsl lets a program inside WSL reach the files and programs of the
// Windows host. Package harness offers it as the win_ tools.
package wsl

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/harness/internal/wslpath"
	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

// The kinds of error, to which package harness gives codes.
var (
	ErrInvalid  = errors.New("invalid argument")
	ErrNotFound = errors.New("no such file or folder")
	ErrDenied   = errors.New("denied by the sandbox")
)

func invalid(format string, args ...any) error { return fault.Errorf(ErrInvalid, format, args...) }

// A Bridge carries out one caller's operations on the Windows host.
type Bridge struct {
	Machine launchers.Machine // the Linux side, with the caller's folder and environment
	Getenv  func(key string) string
	Config  presets.Config

	// Policy returns the sandbox policy for the mode that a call asks for. Empty
	// means the mode in force.
	Policy func(mode string) (Policy, error)
}

// A Policy decides what one call may write and run.
type Policy interface {
	// Mode is the call's sandbox mode.
	Mode() spawn.Mode

	// CheckWorkspace refuses a workspace from which the sandbox could be lifted.
	CheckWorkspace() error

	// AdmitUnconfinable refuses a program that no sandbox can confine, unless the
	// mode or the config allows that.
	AdmitUnconfinable(name string) error

	// Approve asks a person, if the mode is wider than the one in force.
	Approve(ctx context.Context, preset, cwd, command, justification string) error

	// Run runs a program that was admitted and approved, within the config's
	// limits. shell is for the result.
	Run(ctx context.Context, spec spawn.Spec, shell api.Shell, timeout time.Duration) (api.Ran, error)
}

func (b Bridge) paths() wslpath.Mapping {
	return wslpath.Mapping{Root: b.Config.WSLMountRoot, Distro: b.Getenv("WSL_DISTRO_NAME")}
}

// Available reports whether there is a Windows to reach. MCP clients pass on few
// variables, so a Windows folder on a drive is evidence enough.
func (b Bridge) Available() bool {
	return runtime.GOOS == "linux" && slices.ContainsFunc(b.Drives(), func(drive wslpath.Path) bool {
		if b.paths().Distro != "" || b.paths().Root != presets.DefaultConfig().WSLMountRoot {
			return true
		}
		_, err := os.Stat(path.Join(drive.Linux, "Windows/System32"))
		return err == nil
	})
}

// Drives returns the drives that are mounted. It is never nil.
func (b Bridge) Drives() []wslpath.Path {
	drives := []wslpath.Path{}
	entries, _ := os.ReadDir(b.paths().Root) // no root, no drives
	for _, entry := range entries {
		if wslpath.IsDrive(entry.Name()) && !entry.Type().IsRegular() {
			drive, _ := b.paths().Resolve("/", entry.Name()+":") // a drive always resolves
			drives = append(drives, drive)
		}
	}
	return drives
}

// Path returns both names of a path, which need not exist. It is an error if the
// path has no Windows name.
func (b Bridge) Path(_ context.Context, in WinPathInput) (wslpath.Path, error) {
	p, err := b.convert(in.Path)
	return p, cmp.Or(err, needsWindowsName(p))
}

// convert returns both names of a path, which need not exist.
func (b Bridge) convert(name string) (wslpath.Path, error) {
	p, err := b.paths().Resolve(b.Machine.Dir, name)
	if err != nil {
		return p, invalid("%v", err)
	}
	return p, nil
}

// locate is convert for a path that is to be used, so its drive must be there.
func (b Bridge) locate(name string) (wslpath.Path, error) {
	p, err := b.convert(name)
	if drive, ok := b.paths().Drive(p); ok && !slices.Contains(b.Drives(), drive) {
		return p, invalid("there is no drive %s under %s; win_drives lists them, and wsl_mount_root in the config says where they are",
			drive.Windows, b.paths().Root)
	}
	return p, err
}

// stat is locate for a path that must exist.
func (b Bridge) stat(name string) (wslpath.Path, fs.FileInfo, error) {
	p, err := b.locate(name)
	if err != nil {
		return p, nil, err
	}
	info, err := os.Stat(p.Linux)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		err = fault.Errorf(ErrNotFound, "%s does not exist; win_ls lists a folder", DisplayPath(p))
	}
	return p, info, err
}

// DisplayPath returns the Windows name of a path, or the Linux one if it has none.
func DisplayPath(p wslpath.Path) string { return cmp.Or(p.Windows, p.Linux) }

func needsWindowsName(p wslpath.Path) error {
	if p.Windows != "" {
		return nil
	}
	return invalid("%s is on no Windows drive, and without WSL_DISTRO_NAME in the environment it has no Windows name", p.Linux)
}
