// Package shquote quotes text as one word of a shell's command line.
package shquote

import (
	"strings"
	"unicode"
)

// POSIX quotes text for sh, bash, zsh and the like.
func POSIX(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// IfNeeded is POSIX for a person to read and paste: a plain word stays as it is.
func IfNeeded(text string) string {
	isSpecial := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune("_.:@/+-", r)
	}
	if text == "" || strings.ContainsFunc(text, isSpecial) {
		return POSIX(text)
	}
	return text
}

// Fish quotes text for fish, in whose single quotes a backslash is special.
func Fish(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
}
