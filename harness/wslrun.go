package harness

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
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	// maxWindowsLine is what Windows takes, less room for quoting.
	maxWindowsLine = 30_000

	// errandTimeout bounds what cmd.exe does for ptyctl itself.
	errandTimeout = 20 * time.Second
)

func windowsShells() []string { return []string{"cmd", "powershell", "pwsh", "direct"} }

func winRunTool() operation {
	return defineTool(api.WinRun, tool[api.WinRunInput, api.Ran]{
		entry:       WSL,
		description: "Run a command on the Windows host of this WSL, to its end.",
		adapt: func(d *toolDescription, machine machineInfo) {
			d.input.field("shell").Enum = windowsShells()
			hideEscalation(d, machine)
		},
		handle: bridged(bridge.run),
		text:   func(_ api.WinRunInput, ran api.Ran) string { return ranText(ran) },
	})
}

func winOpenTool() operation {
	return defineTool(api.WinOpen, tool[api.WinOpenInput, api.Ran]{
		entry:       WSL,
		description: "Open a file, folder or URL on the user's Windows desktop.",
		adapt:       hideEscalation,
		handle:      bridged(bridge.open),
		text:        func(_ api.WinOpenInput, ran api.Ran) string { return ranText(ran) },
	})
}

// An excursion is a Windows program that may start.
type excursion struct {
	spec spawn.Spec
	commandInfo
}

func (b bridge) run(ctx context.Context, in api.WinRunInput) (api.Ran, error) {
	timeout, err := duration("timeoutMs", in.TimeoutMs)
	shell := blankToEmpty(in.Shell)
	if shell == "" && len(in.Args) > 0 {
		shell = "direct"
	}
	shell = cmp.Or(shell, "cmd")
	line := strings.Join(append([]string{in.Command}, in.Args...), " ")
	switch {
	case err != nil:
		return api.Ran{}, err
	case !slices.Contains(windowsShells(), shell):
		return api.Ran{}, invalid("unknown shell %.40q; there are %s", shell, strings.Join(windowsShells(), ", "))
	case blankToEmpty(in.Command) == "" || strings.ContainsRune(line, 0):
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
	e, err := b.clear(ctx, shell, program, blankToEmpty(in.Workdir), line, in.Escalation)
	if err != nil {
		return api.Ran{}, err
	}
	switch shell {
	case "direct":
		e.spec.Args = in.Args
	case "cmd":
		script, err := b.writeBatch(ctx, e, in.Command)
		if err != nil {
			return api.Ran{}, err
		}
		defer os.Remove(script.Linux)
		e.spec = b.cmdLine(e.spec, `"`+script.Windows+`"`)
	default:
		if e.spec.Args, err = b.powerShellArgs(shell, e.spec.Executable, in.Command); err != nil {
			return api.Ran{}, err
		}
	}
	return b.carryOut(ctx, e, cmp.Or(timeout, b.withinPatience(b.settings.Timeout)))
}

func (b bridge) open(ctx context.Context, in api.WinOpenInput) (api.Ran, error) {
	target := strings.ReplaceAll(in.Path, `"`, "%22")
	if u, err := url.Parse(in.Path); err != nil || len(u.Scheme) < 2 { // one letter is a drive
		p, _, err := b.existing(in.Path)
		if err := cmp.Or(err, needsWindowsName(p)); err != nil {
			return api.Ran{}, err
		}
		if target = p.Windows; strings.Contains(target, `"`) {
			return api.Ran{}, invalid(`Windows cannot open %s, whose name has a "; rename it`, p.Linux)
		}
	}
	line := `start "" "` + target + `"`
	e, err := b.clear(ctx, "cmd", "cmd", "", line, in.Escalation)
	if err != nil {
		return api.Ran{}, err
	}
	e.spec = b.cmdLine(e.spec, line)
	return b.carryOut(ctx, e, errandTimeout)
}

// clear takes a command through every step that may refuse it, as policy.resolve
// does. No Linux sandbox holds a Windows program.
func (b bridge) clear(ctx context.Context, shell, program, workdir, line string, asked api.Escalation) (e excursion, err error) {
	policy, err := b.sandboxPolicy(b.settings, blankToEmpty(asked.Sandbox))
	if err == nil {
		err = policy.admit("a Windows program", false)
	}
	if err != nil {
		return e, err
	}
	executable, findErr := b.find(program)
	dir, dirErr := b.folder(shell, workdir)
	if err := cmp.Or(dirErr, findErr); err != nil {
		return e, err
	}
	e.spec = spawn.Spec{Executable: executable, Dir: dir.Linux, Env: append(slices.Clip(b.machine().Env), "PWD="+dir.Linux)}
	e.shell, e.sandbox = api.Shell{Preset: shell, Executable: executable, Cwd: shown(dir)}, policy.sandbox
	return e, policy.approve(ctx, Approval{Preset: shell + " on Windows", Cwd: shown(dir), Command: line, Justification: blankToEmpty(asked.Justification)})
}

// folder returns where a command starts. cmd can start only on a drive, so for a
// caller who is on none and names no folder, it starts at the first one's root.
func (b bridge) folder(shell, workdir string) (wslpath.Path, error) {
	dir, info, err := b.existing(cmp.Or(workdir, "."))
	_, onDrive := b.paths.Drive(dir)
	switch drives := b.drives(); {
	case err != nil:
		return dir, err
	case !info.IsDir():
		return dir, invalid("%s is a file, not a folder", shown(dir))
	case onDrive || shell != "cmd":
		return dir, nil
	case workdir == "" && len(drives) > 0:
		return drives[0], nil
	}
	return dir, invalid("cmd cannot start in %s, which is on no Windows drive; choose another workdir, or shell=powershell", dir.Linux)
}

// find returns the Linux path of a Windows program.
func (b bridge) find(program string) (string, error) {
	switch ext := strings.ToLower(path.Ext(program)); ext {
	case ".bat", ".cmd", ".ps1":
		return "", invalid("%s is a script, not a program; run it with shell=cmd or shell=powershell", program)
	case ".exe", ".com":
	default:
		program += ".exe"
	}
	if strings.ContainsAny(program, `/\`) {
		p, _, err := b.existing(program)
		return p.Linux, err
	}
	folders := filepath.SplitList(b.getenv("PATH"))
	for _, folder := range []string{"Windows/System32", "Windows", "Windows/System32/WindowsPowerShell/v1.0", "Program Files/PowerShell/7"} {
		folders = append(folders, path.Join(b.paths.Root, "c", folder))
	}
	for _, folder := range folders {
		if info, err := os.Stat(path.Join(folder, program)); err == nil && !info.IsDir() && path.IsAbs(folder) {
			return path.Join(folder, program), nil
		}
	}
	return "", fmt.Errorf("%s is %w: it is not on PATH, nor in the Windows folders under %s/c; give its full path, with its arguments in args",
		program, launchers.ErrNotInstalled, b.paths.Root)
}

// cmdLine has cmd.exe run a line. WSL would escape its quotes in a way that cmd
// does not understand, so it travels in a variable, which cmd expands once.
func (b bridge) cmdLine(cmd spawn.Spec, line string) spawn.Spec {
	const name = "PTYCTL_LINE"
	cmd.Args = []string{"/d", "/v:off", "/c", "%" + name + "%"}
	cmd.Env = append(slices.Clip(cmd.Env), name+"="+line, "WSLENV="+strings.TrimSuffix(name+":"+b.getenv("WSLENV"), ":"))
	return cmd
}

// writeBatch puts a command into a file in the Windows user's temporary folder.
func (b bridge) writeBatch(ctx context.Context, cmd excursion, command string) (script wslpath.Path, err error) {
	cmd.spec.Args = []string{"/d", "/u", "/c", "set", "TEMP"}
	asked, err := b.carryOut(ctx, cmd, errandTimeout)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return script, err
	}
	variables, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().String(asked.Stdout) // it cannot fail
	first, _, _ := strings.Cut(variables, "\r\n")
	_, temp, _ := strings.Cut(first, "=")
	folder, err := b.locate(temp)
	if err != nil {
		return script, fmt.Errorf("cmd.exe named no usable temporary folder (%q); is WSL's interop on? %s", temp, strings.TrimSpace(asked.Stderr))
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
func (b bridge) powerShellArgs(preset, executable, command string) ([]string, error) {
	config := presets.DefaultConfig()
	config.Presets = map[string]presets.Custom{preset: {Executable: []string{executable}}}
	launch, err := b.machine().Resolve(config, launchers.Request{Preset: preset, Mode: launchers.OneShot, Command: command})
	return launch.Spec.Args, err
}

func (b bridge) carryOut(ctx context.Context, e excursion, timeout time.Duration) (api.Ran, error) {
	cmd := b.withLimits(oneshot.Command{Spec: e.spec}, b.settings, timeout)
	result, err := b.host.commands.Run(ctx, b.Owner, cmd)
	if err != nil {
		return api.Ran{}, withPartialOutput(err, result, false)
	}
	return e.toRan(result, cmd.Timeout), nil
}
