package wsl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/harness/internal/wslpath"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	// maxWindowsLine is what Windows takes, less room for quoting.
	maxWindowsLine = 30_000

	// helperTimeout bounds ptyctl's own runs of cmd.exe.
	helperTimeout = 20 * time.Second
)

// Shells returns the values that [WinRunInput] takes for Shell.
func Shells() []string { return []string{"cmd", "powershell", "pwsh", "direct"} }

// A windowsCommand is a Windows program that its policy has admitted and approved.
type windowsCommand struct {
	spec   spawn.Spec
	shell  api.Shell
	policy Policy
}

func (c windowsCommand) run(ctx context.Context, timeout time.Duration) (api.Ran, error) {
	return c.policy.Run(ctx, c.spec, c.shell, timeout)
}

// Run runs a command on Windows, for timeout at most. It ignores in.TimeoutMs.
func (b Bridge) Run(ctx context.Context, in WinRunInput, timeout time.Duration) (api.Ran, error) {
	shell := in.Shell
	if shell == "" && len(in.Args) > 0 {
		shell = "direct"
	}
	shell = cmp.Or(shell, "cmd")
	line := strings.Join(append([]string{in.Command}, in.Args...), " ")
	switch {
	case !slices.Contains(Shells(), shell):
		return api.Ran{}, invalid("unknown shell %.40q; there are %s", shell, strings.Join(Shells(), ", "))
	case strings.TrimSpace(in.Command) == "" || strings.ContainsRune(line, 0):
		return api.Ran{}, invalid("the command is empty, or has a NUL character")
	case len(in.Args) > 0 && shell != "direct":
		return api.Ran{}, invalid("args go with shell=direct; for %s, put them in the command", shell)
	case len(line) > maxWindowsLine && shell != "cmd":
		return api.Ran{}, invalid("the command is too long: %d bytes, where Windows takes %d; put it in a file", len(line), maxWindowsLine)
	}

	program := shell
	if shell == "direct" {
		program = in.Command
	}
	cmd, err := b.prepare(ctx, shell, program, in.Workdir, line, in.Escalation)
	if err != nil {
		return api.Ran{}, err
	}
	switch shell {
	case "direct":
		cmd.spec.Args = in.Args
	case "cmd":
		script, err := b.writeBatch(ctx, cmd, in.Command)
		if err != nil {
			return api.Ran{}, err
		}
		defer os.Remove(script.Linux)
		cmd.spec = b.cmdLine(cmd.spec, `"`+script.Windows+`"`)
	default:
		if cmd.spec.Args, err = b.powerShellArgs(shell, cmd.spec.Executable, in.Command); err != nil {
			return api.Ran{}, err
		}
	}
	return cmd.run(ctx, timeout)
}

// Open opens a file, a folder or a URL on the Windows desktop.
func (b Bridge) Open(ctx context.Context, in WinOpenInput) (api.Ran, error) {
	target := strings.ReplaceAll(in.Path, `"`, "%22")
	if u, err := url.Parse(in.Path); err != nil || len(u.Scheme) < 2 { // one letter is a drive
		p, _, err := b.stat(in.Path)
		if err := cmp.Or(err, needsWindowsName(p)); err != nil {
			return api.Ran{}, err
		}
		if target = p.Windows; strings.Contains(target, `"`) {
			return api.Ran{}, invalid(`Windows cannot open %s, whose name has a "; rename it`, p.Linux)
		}
	}
	line := `start "" "` + target + `"`
	cmd, err := b.prepare(ctx, "cmd", "cmd", "", line, in.Escalation)
	if err != nil {
		return api.Ran{}, err
	}
	cmd.spec = b.cmdLine(cmd.spec, line)
	return cmd.run(ctx, helperTimeout)
}

// prepare takes a command through every step that may refuse it, and asks a person
// last. No Linux sandbox can confine a Windows program.
func (b Bridge) prepare(ctx context.Context, shell, program, workdir, line string, asked Escalation) (cmd windowsCommand, err error) {
	policy, err := b.Policy(asked.Sandbox)
	if err == nil {
		err = policy.AdmitUnconfinable("a Windows program")
	}
	if err != nil {
		return cmd, err
	}
	executable, findErr := b.find(program)
	dir, dirErr := b.folder(shell, workdir)
	if err := cmp.Or(dirErr, findErr); err != nil {
		return cmd, err
	}
	cmd.spec = spawn.Spec{Executable: executable, Dir: dir.Linux, Env: append(slices.Clip(b.Machine.Env), "PWD="+dir.Linux)}
	cmd.shell, cmd.policy = api.Shell{Preset: shell, Executable: executable, Cwd: DisplayPath(dir)}, policy
	return cmd, policy.Approve(ctx, shell+" on Windows", DisplayPath(dir), line, asked.Justification)
}

// folder returns where a command starts. cmd can start only on a drive, so for a
// caller who is on none and names no folder, it starts at the first one's root.
func (b Bridge) folder(shell, workdir string) (wslpath.Path, error) {
	dir, info, err := b.stat(cmp.Or(workdir, "."))
	_, onDrive := b.paths().Drive(dir)
	switch drives := b.Drives(); {
	case err != nil:
		return dir, err
	case !info.IsDir():
		return dir, invalid("%s is a file, not a folder", DisplayPath(dir))
	case onDrive || shell != "cmd":
		return dir, nil
	case workdir == "" && len(drives) > 0:
		return drives[0], nil
	}
	return dir, invalid("cmd cannot start in %s, which is on no Windows drive; choose another workdir, or shell=powershell", dir.Linux)
}

// find returns the Linux path of a Windows program.
func (b Bridge) find(program string) (string, error) {
	switch ext := strings.ToLower(path.Ext(program)); ext {
	case ".bat", ".cmd", ".ps1":
		return "", invalid("%s is a script, not a program; run it with shell=cmd or shell=powershell", program)
	case ".exe", ".com":
	default:
		program += ".exe"
	}
	if strings.ContainsAny(program, `/\`) {
		p, _, err := b.stat(program)
		return p.Linux, err
	}
	folders := filepath.SplitList(b.Getenv("PATH"))
	for _, folder := range []string{"Windows/System32", "Windows", "Windows/System32/WindowsPowerShell/v1.0", "Program Files/PowerShell/7"} {
		folders = append(folders, path.Join(b.paths().Root, "c", folder))
	}
	for _, folder := range folders {
		if info, err := os.Stat(path.Join(folder, program)); err == nil && !info.IsDir() && path.IsAbs(folder) {
			return path.Join(folder, program), nil
		}
	}
	return "", fmt.Errorf("%s is %w: it is not on PATH, nor in the Windows folders under %s/c; give its full path, with its arguments in args",
		program, launchers.ErrNotInstalled, b.paths().Root)
}

// cmdLine has cmd.exe run a line. WSL would escape its quotes in a way that cmd
// does not understand, so it travels in a variable, which cmd expands once.
func (b Bridge) cmdLine(cmd spawn.Spec, line string) spawn.Spec {
	const name = "PTYCTL_LINE"
	cmd.Args = []string{"/d", "/v:off", "/c", "%" + name + "%"}
	cmd.Env = append(slices.Clip(cmd.Env), name+"="+line, "WSLENV="+strings.TrimSuffix(name+":"+b.Getenv("WSLENV"), ":"))
	return cmd
}

// writeBatch puts a command into a file in the Windows user's temporary folder.
func (b Bridge) writeBatch(ctx context.Context, cmd windowsCommand, command string) (script wslpath.Path, err error) {
	cmd.spec.Args = []string{"/d", "/u", "/c", "set", "TEMP"}
	ran, err := cmd.run(ctx, helperTimeout)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return script, err
	}
	variables, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().String(ran.Stdout) // it cannot fail
	first, _, _ := strings.Cut(variables, "\r\n")
	_, temp, _ := strings.Cut(first, "=")
	folder, err := b.locate(temp)
	if err != nil {
		return script, fmt.Errorf("cmd.exe named no usable temporary folder (%q); is WSL's interop on? %s", temp, strings.TrimSpace(ran.Stderr))
	}

	file, err := os.CreateTemp(folder.Linux, "ptyctl-*.cmd")
	if err != nil {
		return script, err
	}
	command = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(command)
	const head = "@echo off\r\nchcp 65001 >nul\r\nver >nul\r\n" // ver clears chcp's exit code
	_, err = file.WriteString(head + command + "\r\n\r\nexit /b %errorlevel%\r\n")
	if err = errors.Join(err, file.Close()); err != nil {
		return script, errors.Join(err, os.Remove(file.Name()))
	}
	return b.convert(file.Name())
}

// powerShellArgs are those of the preset, which sees to encoding and exit codes.
func (b Bridge) powerShellArgs(preset, executable, command string) ([]string, error) {
	config := presets.DefaultConfig()
	config.Presets = map[string]presets.Custom{preset: {Executable: []string{executable}}}
	launch, err := b.Machine.Resolve(config, launchers.Request{Preset: preset, Mode: launchers.OneShot, Command: command})
	return launch.Spec.Args, err
}
