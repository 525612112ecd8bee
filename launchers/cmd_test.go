package launchers_test

import (
	"testing"

	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
)

func TestCmdKeepsItsCodePageOnATerminalOrWithAnEncoding(t *testing.T) {
	const line = `/d /s /c "echo 你"`
	for name, tc := range map[string]struct {
		req  launchers.Request
		cfg  presets.Config
		kept bool
	}{
		"no encoding":  {},
		"UTF-8":        {req: launchers.Request{Encoding: "utf-8"}},
		"GBK":          {req: launchers.Request{Encoding: "gbk"}, kept: true},
		"the preset's": {cfg: custom("cmd", presets.Custom{Encoding: "cp936"}), kept: true},
		"a terminal":   {req: launchers.Request{OnTerminal: true}, kept: true},
	} {
		tc.req.Preset, tc.req.Mode, tc.req.Command = "cmd", launchers.OneShot, "echo 你"
		l := resolve(t, windows(cmdExe), tc.cfg, tc.req)
		if direct, nested := l.Spec.RawArgs == line, getenv(l, "PTYCTL_CMD_ARGS") == line; direct != tc.kept || nested == tc.kept {
			t.Errorf("%s: got %q with %q", name, l.Spec.RawArgs, l.Spec.Env)
		}
	}
}
