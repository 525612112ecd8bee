package launchers

import (
	"github.com/ptyctl/ptyctl/internal/charset"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

// needsUTF8Console reports whether cmd is to write to pipes that are read as UTF-8. It
// writes to those in its console's code page, which starts as the system's OEM one.
func (p *plan) needsUTF8Console() bool {
	stated, _ := charset.Lookup(p.encoding()) // encodeCommand has checked it
	return p.Dialect == presets.Cmd && p.req.Mode == OneShot && !p.req.OnTerminal && stated == nil
}

// useUTF8Console has one cmd set the code page, and start another for the command: a
// chcp on the command's own line would come too late for cmd's built-in commands.
//
// The first cmd expands !NAME! after it has parsed its line, so it takes nothing in the
// command for its own. chcp gets no input, since it would use up the command's.
func useUTF8Console(spec *spawn.Spec) {
	spec.Env = append(spec.Env, "PTYCTL_CMD="+spec.Executable, "PTYCTL_CMD_ARGS="+spec.RawArgs)
	spec.RawArgs = `/d /v:on /s /c ""!SystemRoot!\System32\chcp.com" 65001 <nul >nul & "!PTYCTL_CMD!" !PTYCTL_CMD_ARGS!"`
}
