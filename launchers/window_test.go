package launchers_test

import (
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
)

func TestWindowHostIsPickedAndItsCommandStaysText(t *testing.T) {
	unix := linux("/bin/tmux", "/bin/xterm", "/bin/kitty")
	win := windows(`C:\Users\张 三\AppData\Local\Microsoft\WindowsApps\wt.exe`, `C:\msys64\usr\bin\mintty.exe`)
	kitty := presets.Config{Terminals: map[string]presets.CustomTerminal{"kitty": {Executable: []string{"kitty"}, Args: []string{"--"}}}}
	for _, tc := range []struct {
		machine    launchers.Machine
		cfg        presets.Config
		host, want string // the host and its arguments, or part of the error
	}{
		{machine: win, want: `wt: -w 0 new-tab -- p a\;b c\;`},
		{machine: win, host: "mintty", want: `mintty: -e p a;b c;`},
		{machine: withEnv(unix, "DISPLAY=:0"), want: "xterm: -e p a;b c;"},
		{machine: withEnv(unix, "DISPLAY=:0"), cfg: kitty, want: "kitty: -- p a;b c;"},
		{machine: withEnv(unix, "TMUX=s"), cfg: kitty, want: `tmux: new-window -- p a;b c\;`},
		{machine: unix, want: "tmux: cannot be driven from outside tmux"},
		{machine: unix, host: "xterm", want: "cannot be driven without DISPLAY"},
		{machine: unix, host: "wezterm", want: "not installed: looked for wezterm on PATH"},
		{machine: unix, host: "kitty", want: "add [terminals.kitty]"},
	} {
		w, err := tc.machine.Window(tc.cfg, tc.host, []string{"p", "a;b", "c;"})
		got := w.Host + ": " + strings.Join(w.Spec.Args, " ")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, tc.want) {
			t.Errorf("got %q, want %q", got, tc.want)
		}
	}
}
