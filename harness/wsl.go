package harness

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/harness/internal/wsl"
	"github.com/ptyctl/ptyctl/harness/internal/wslpath"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

func winListTool() operation {
	return defineTool(wsl.WinList, tool[wsl.WinListInput, wsl.WinListing]{
		entry:       WSL,
		description: `List a Windows folder, such as C:\Users.`,
		readOnly:    true,
		handle:      bridged(wsl.Bridge.List),
		text: func(_ call, _ wsl.WinListInput, list wsl.WinListing) toolText {
			var text strings.Builder
			for _, entry := range list.Entries {
				if entry.Dir {
					fmt.Fprintf(&text, "%s\\\n", entry.Name)
				} else {
					fmt.Fprintf(&text, "%s\t%d\t%s\n", entry.Name, entry.Size, entry.Modified.Format(time.DateTime))
				}
			}
			return paged(text.String(), list.Next)
		},
	})
}

func winReadTool() operation {
	return defineTool(wsl.WinRead, tool[wsl.WinReadInput, wsl.WinText]{
		entry:       WSL,
		description: "Read a Windows text file.",
		readOnly:    true,
		handle:      bridged(wsl.Bridge.ReadFile),
		text:        func(_ call, _ wsl.WinReadInput, page wsl.WinText) toolText { return paged(page.Content, page.Next) },
	})
}

func winWriteTool() operation {
	return defineTool(wsl.WinWrite, tool[wsl.WinWriteInput, wsl.WinWritten]{
		entry:       WSL,
		description: "Write a Windows file as UTF-8, creating its folders.",
		adapt:       hideEscalation,
		handle:      bridged(wsl.Bridge.WriteFile),
		text: func(_ call, _ wsl.WinWriteInput, done wsl.WinWritten) toolText {
			return only("wrote %d bytes to %s", done.Bytes, wsl.DisplayPath(done.Path))
		},
	})
}

func winRunTool() operation {
	return defineTool(wsl.WinRun, tool[wsl.WinRunInput, api.Ran]{
		entry:       WSL,
		description: "Run a command on the Windows host of this WSL, to its end.",
		adapt: func(d *toolDescription, machine machineInfo) {
			d.input.field("shell").Enum = wsl.Shells()
			hideEscalation(d, machine)
		},
		handle: func(ctx context.Context, c call, in wsl.WinRunInput) (api.Ran, error) {
			config, configErr := c.config()
			timeout, timeoutErr := duration("timeoutMs", in.TimeoutMs)
			if err := cmp.Or(configErr, timeoutErr); err != nil {
				return api.Ran{}, err
			}
			in.Shell, in.Workdir = blankToEmpty(in.Shell), blankToEmpty(in.Workdir)
			return c.bridge(config).Run(ctx, in, cmp.Or(timeout, c.withinPatience(config.Timeout)))
		},
		text: briefRanText[wsl.WinRunInput],
	})
}

func winOpenTool() operation {
	return defineTool(wsl.WinOpen, tool[wsl.WinOpenInput, api.Ran]{
		entry:       WSL,
		description: "Open a file, folder or URL on the user's Windows desktop.",
		adapt:       hideEscalation,
		handle:      bridged(wsl.Bridge.Open),
		text:        briefRanText[wsl.WinOpenInput],
	})
}

func winPathTool() operation {
	return defineTool(wsl.WinPath, tool[wsl.WinPathInput, wslpath.Path]{
		entry:       WSL,
		description: "Convert a path between its Windows and WSL forms. Every win_ tool takes both.",
		readOnly:    true,
		handle:      bridged(wsl.Bridge.Path),
		text: func(_ call, _ wsl.WinPathInput, p wslpath.Path) toolText {
			return toolText{output: "Windows: " + p.Windows + "\nWSL: " + p.Linux}
		},
	})
}

func winDrivesTool() operation {
	return defineTool(wsl.WinDrives, tool[struct{}, wsl.Drives]{
		entry:       WSL,
		description: "List the Windows drives.",
		readOnly:    true,
		handle: bridged(func(b wsl.Bridge, _ context.Context, _ struct{}) (wsl.Drives, error) {
			return wsl.Drives{Drives: b.Drives()}, nil
		}),
		text: func(_ call, _ struct{}, list wsl.Drives) toolText {
			var lines []string
			for _, drive := range list.Drives {
				lines = append(lines, drive.Windows+" "+drive.Linux)
			}
			if lines == nil {
				return only("no drives; wsl_mount_root in the config says where to look")
			}
			return toolText{output: strings.Join(lines, "\n")}
		},
	})
}

// hideEscalation hides the parameters that ask for a wider sandbox, if none is in force.
func hideEscalation(d *toolDescription, machine machineInfo) {
	if spawn.Mode(machine.config.Sandbox) == spawn.FullAccess {
		d.input.hide("sandbox_permissions", "justification")
	}
}

func paged(text string, next int) toolText {
	var m markers
	m.addIf(next > 0, "more follows; call again with offset=%d", next)
	m.addIf(next == 0 && text == "", "empty")
	return toolText{text, m}
}

// bridged makes a handler of one of the bridge's methods.
func bridged[In, Out any](handle func(wsl.Bridge, context.Context, In) (Out, error)) handler[In, Out] {
	return func(ctx context.Context, c call, in In) (out Out, err error) {
		config, err := c.config()
		if err != nil {
			return out, err
		}
		return handle(c.bridge(config), ctx, in)
	}
}

func (c call) bridge(config presets.Config) wsl.Bridge {
	config.MaxOutputBytes = c.outputLimit(0)
	return wsl.Bridge{
		Machine: c.machine(), Getenv: c.getenv, Config: config,
		Policy: func(mode string) (wsl.Policy, error) {
			p, err := c.sandboxPolicy(config, blankToEmpty(mode))
			return wslPolicy{p}, err
		},
	}
}

// A wslPolicy is a sandboxPolicy as a [wsl.Policy].
type wslPolicy struct{ *sandboxPolicy }

func (p wslPolicy) Mode() spawn.Mode                    { return p.sandbox.Mode }
func (p wslPolicy) CheckWorkspace() error               { return p.checkWorkspace() }
func (p wslPolicy) AdmitUnconfinable(name string) error { return p.admit(name, false) }

func (p wslPolicy) Approve(ctx context.Context, preset, cwd, command, justification string) error {
	return p.approve(ctx, Approval{Preset: preset, Cwd: cwd, Command: command, Justification: blankToEmpty(justification)})
}

func (p wslPolicy) Run(ctx context.Context, spec spawn.Spec, shell api.Shell, timeout time.Duration) (api.Ran, error) {
	cmd := p.call.withLimits(oneshot.Command{Spec: spec}, p.config, timeout, 0)
	result, err := p.call.host.commands.Run(ctx, p.call.Owner, cmd)
	if err != nil {
		return api.Ran{}, withPartialOutput(err, result)
	}
	info := commandInfo{shell: shell, sandbox: p.sandbox}
	return info.toRan(result, cmd.Timeout), nil
}
