package hook

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/presets"
)

// Key is C-x C-^, which the hooks bind. At it bash puts back a hook that has been
// unset, fish takes its command line, and zsh takes a paste as it is.
const Key = "\x18\x1e"

// The keys that the hooks bind to leave vi's command mode: C-x C-] and F12.
const bashInsertKey, powerShellInsertKey = "\x18\x1d", "\x1b[24~"

// quoteKey is C-v, after which Readline inserts any key.
const quoteKey = "\x16"

// longestTyped is a line length that every line editor takes; busybox's stops at 1024.
const longestTyped = 800

// An Editor is the line editor of a shell that has a hook, named as its marks name it.
type Editor presets.Hook

// ble is ble.sh, an editor for bash in which Enter does not submit several lines.
const ble Editor = "ble"

// Enter returns the keys that submit a command. oneLine says that it has no other lines.
func (e Editor) Enter(oneLine bool) string {
	switch {
	case e.is(presets.HookFish):
		return Key
	case e == ble && !oneLine:
		return "\n"
	}
	return "\r"
}

// AfterKeys returns the keys that make the editor take text as text, whichever were
// pressed before. escaped says that the last was Escape, which would swallow a byte.
func (e Editor) AfterKeys(escaped bool) string {
	switch {
	case e.is(presets.HookBash) && escaped:
		return "\a" + bashInsertKey // abort
	case e.is(presets.HookBash):
		return bashInsertKey
	case e.is(presets.HookPowerShell) && escaped:
		return powerShellInsertKey
	}
	return ""
}

// Paste returns the keys that paste text unchanged.
func (e Editor) Paste(text string) string {
	if e.is(presets.HookZsh) {
		return Key + vt.Bracket(text)
	}
	return vt.Bracket(text)
}

// ClearLine returns keys that empty the command line, if any are sure to.
func (e Editor) ClearLine() string {
	if e.is(presets.HookBash) || e.is(presets.HookZsh) || e.is(presets.HookSh) {
		return "\x15"
	}
	return ""
}

// Literal returns what to give the editor so that the shell gets text unchanged.
// pasted says that it is given as a paste, and fresh that it starts a command.
func (e Editor) Literal(text string, pasted, fresh bool) string {
	hasKeys := strings.ContainsFunc(text, unicode.IsControl)
	switch {
	case e.is(presets.HookFish):
		// fish drops tabs from a paste, escapes one that falls within quotes, and
		// inserts it ahead of the keys that came before. Its hook decodes this.
		verb := "add"
		if fresh {
			verb = "set"
		}
		return "#ptyctl-" + verb + ":" + strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
	case e.is(presets.HookBash) && !pasted && !fresh:
		return strings.ReplaceAll(text, "\t", quoteKey+"\t") // A bare tab would complete.
	case pasted || !fresh:
	case e.is(presets.HookPowerShell) && (hasKeys || len(text) > longestTyped || strings.ContainsFunc(text, isAstral)):
		return "#ptyctl:" + base64.StdEncoding.EncodeToString(deflate(text))
	case (e.is(presets.HookBash) || e.is(presets.HookZsh)) && hasKeys,
		e.is(presets.HookSh) && (len(text) > longestTyped || strings.ContainsFunc(text, isUnprintable)):
		return evalOf(text)
	}
	return text
}

func (e Editor) is(kind presets.Hook) bool { return presets.Hook(e) == kind }

// deflate shortens text for PSReadLine, whose time grows with the square of a line.
func deflate(text string) []byte {
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.BestCompression) // The level is valid, and a Buffer never fails.
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.Bytes()
}

// isAstral reports whether r takes two UTF-16 units, which a console delivers as two keys.
func isAstral(r rune) bool { return r > 0xffff }

func isUnprintable(r rune) bool { return r < ' ' || r > '~' }

// evalOf returns a POSIX command that does what text does, in short lines of
// printable ASCII.
func evalOf(text string) string {
	var command strings.Builder
	command.WriteString(`eval "$(printf %b '`)
	lineStart := 0
	for _, b := range []byte(text) {
		switch {
		case b == '\n':
			command.WriteString(`\n`)
		case isUnprintable(rune(b)) || strings.IndexByte(`'\!`, b) >= 0:
			fmt.Fprintf(&command, `\0%03o`, b)
		default:
			command.WriteByte(b)
		}
		if command.Len()-lineStart > longestTyped {
			command.WriteString("'\\\n'")
			lineStart = command.Len()
		}
	}
	return command.String() + `')"`
}
