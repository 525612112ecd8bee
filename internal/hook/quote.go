package hook

import (
	"encoding/base64"
	"fmt"
	"strings"
	"unicode"

	"github.com/ptyctl/ptyctl/presets"
)

// longestTyped is a line length that every line editor takes; busybox's stops at 1024.
const longestTyped = 800

// NeedsQuoting reports whether typing text into the shell's line editor would
// change it, and Quote can help.
func (h *Installed) NeedsQuoting(text string) bool {
	if h == nil || h.kind != presets.HookBash && h.kind != presets.HookSh && h.kind != presets.HookPowerShell {
		return false
	}
	return len(text) > longestTyped || strings.ContainsFunc(text, unicode.IsControl)
}

// Quote returns one command that does what text does, with no control character
// but the newlines that keep its lines short. It is for editors that take no paste.
func (h *Installed) Quote(text string) string {
	if h.kind == presets.HookPowerShell {
		return "#ptyctl:" + base64.StdEncoding.EncodeToString([]byte(text)) // The hook decodes it.
	}
	var command strings.Builder
	command.WriteString(`eval "$(printf %b '`)
	lineStart := 0
	for _, r := range text {
		switch {
		case r == '\n':
			command.WriteString(`\n`)
		case r < ' ' || r == 0x7f || r == '\'' || r == '\\' || r == '!':
			fmt.Fprintf(&command, `\0%03o`, r)
		default:
			command.WriteRune(r)
		}
		if command.Len()-lineStart > longestTyped {
			command.WriteString("'\\\n'")
			lineStart = command.Len()
		}
	}
	return command.String() + `')"`
}

func quotePOSIX(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func quoteFish(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
}
