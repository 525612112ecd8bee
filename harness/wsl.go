package harness

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/harness/internal/wslpath"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

// A bridge is a call from inside WSL to the Windows around it.
type bridge struct {
	call
	settings presets.Config
	paths    wslpath.Mapping
}

func (c call) bridge(config presets.Config) bridge {
	return bridge{c, config, wslpath.Mapping{Root: config.WSLMountRoot, Distro: c.getenv("WSL_DISTRO_NAME")}}
}

// bridged makes a handler of a bridge's method.
func bridged[In, Out any](handle func(bridge, context.Context, In) (Out, error)) handler[In, Out] {
	return func(ctx context.Context, c call, in In) (out Out, err error) {
		config, err := c.config()
		if err != nil {
			return out, err
		}
		return handle(c.bridge(config), ctx, in)
	}
}

// works reports whether there is a Windows to reach. MCP clients pass on few
// variables, so a Windows folder on a drive is evidence enough.
func (b bridge) works() bool {
	return runtime.GOOS == "linux" && slices.ContainsFunc(b.drives(), func(drive wslpath.Path) bool {
		if b.paths.Distro != "" || b.paths.Root != presets.DefaultConfig().WSLMountRoot {
			return true
		}
		_, err := os.Stat(path.Join(drive.Linux, "Windows/System32"))
		return err == nil
	})
}

func (b bridge) drives() []wslpath.Path {
	drives := []wslpath.Path{}
	entries, _ := os.ReadDir(b.paths.Root) // no root, no drives
	for _, entry := range entries {
		if wslpath.IsDrive(entry.Name()) && !entry.Type().IsRegular() {
			drive, _ := b.paths.Resolve("/", entry.Name()+":") // a drive always resolves
			drives = append(drives, drive)
		}
	}
	return drives
}

// convert returns both names of a path, which need not exist.
func (b bridge) convert(name string) (wslpath.Path, error) {
	p, err := b.paths.Resolve(b.machine().Dir, name)
	if err != nil {
		return p, invalid("%v", err)
	}
	return p, nil
}

// locate is convert for a path that is to be used, so its drive must be there.
func (b bridge) locate(name string) (wslpath.Path, error) {
	p, err := b.convert(name)
	if drive, ok := b.paths.Drive(p); ok && !slices.Contains(b.drives(), drive) {
		return p, invalid("there is no drive %s under %s; win_drives lists them, and wsl_mount_root in the config says where they are",
			drive.Windows, b.paths.Root)
	}
	return p, err
}

// existing is locate for a path that must exist.
func (b bridge) existing(name string) (wslpath.Path, fs.FileInfo, error) {
	p, err := b.locate(name)
	if err != nil {
		return p, nil, err
	}
	info, err := os.Stat(p.Linux)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		err = &Error{Code: codeNotFound, Message: shown(p) + " does not exist; win_ls lists a folder"}
	}
	return p, info, err
}

func shown(p wslpath.Path) string { return cmp.Or(p.Windows, p.Linux) }

func needsWindowsName(p wslpath.Path) error {
	if p.Windows != "" {
		return nil
	}
	return invalid("%s is on no Windows drive, and without WSL_DISTRO_NAME in the environment it has no Windows name", p.Linux)
}

// hideEscalation hides the parameters that ask for a wider sandbox, if none is in force.
func hideEscalation(d *toolDescription, machine machineInfo) {
	if spawn.Mode(machine.config.Sandbox) == spawn.FullAccess {
		d.input.hide("sandbox_permissions", "justification")
	}
}

func winPathTool() operation {
	return defineTool(api.WinPath, tool[api.WinPathInput, wslpath.Path]{
		entry:       WSL,
		description: "Convert a path between its Windows and WSL forms. Every win_ tool takes both.",
		readOnly:    true,
		handle: bridged(func(b bridge, _ context.Context, in api.WinPathInput) (wslpath.Path, error) {
			p, err := b.convert(in.Path)
			return p, cmp.Or(err, needsWindowsName(p))
		}),
		text: func(_ api.WinPathInput, p wslpath.Path) string { return "Windows: " + p.Windows + "\nWSL: " + p.Linux },
	})
}

func winDrivesTool() operation {
	return defineTool(api.WinDrives, tool[struct{}, api.Drives]{
		entry:       WSL,
		description: "List the Windows drives.",
		readOnly:    true,
		handle: bridged(func(b bridge, _ context.Context, _ struct{}) (api.Drives, error) {
			return api.Drives{Drives: b.drives()}, nil
		}),
		text: func(_ struct{}, list api.Drives) string {
			var lines []string
			for _, drive := range list.Drives {
				lines = append(lines, drive.Windows+" "+drive.Linux)
			}
			return cmp.Or(strings.Join(lines, "\n"), "[no drives; wsl_mount_root in the config says where to look]")
		},
	})
}
