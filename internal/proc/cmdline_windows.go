package proc

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/sys/windows"

	"github.com/ptyctl/ptyctl/spawn"
)

// maxCommandLine is CreateProcess's limit in UTF-16 units, less the final NUL.
const maxCommandLine = 32766

// CommandLine returns the program that CreateProcess must start for spec, and
// the command line from which it will read spec's arguments unchanged. The
// program is spec's own, or cmd.exe for a batch file.
func CommandLine(spec spawn.Spec) (program, line string, err error) {
	program = filepath.Clean(spec.Executable) // cmd.exe takes a slash in its own path for a switch
	switch {
	case isBatch(program):
		if program, line, err = batchCommandLine(program, spec); err != nil {
			return "", "", err
		}
	case spec.RawArgs != "":
		line = windows.ComposeCommandLine([]string{program}) + " " + spec.RawArgs
	default:
		line = windows.ComposeCommandLine(append([]string{program}, spec.Args...))
	}
	if strings.ContainsRune(line, 0) {
		return "", "", errors.New("an argument contains a NUL character")
	}
	if n := len(utf16.Encode([]rune(line))); n > maxCommandLine {
		return "", "", fmt.Errorf("the command line has %d characters, and Windows allows %d", n, maxCommandLine)
	}
	return program, line, nil
}

func isBatch(path string) bool {
	ext := strings.ToLower(filepath.Ext(strings.TrimRight(path, ". "))) // Windows ignores these at a name's end
	return ext == ".bat" || ext == ".cmd"
}

// batchCommandLine names cmd.exe itself. CreateProcess would start it unasked,
// and it would take the & in an argument for the start of another command.
func batchCommandLine(script string, spec spawn.Spec) (program, line string, err error) {
	words := []string{script}
	if spec.RawArgs == "" {
		words = append(words, spec.Args...)
	}
	for i, word := range words {
		if at := strings.IndexAny(word, "\"%\r\n"); at >= 0 {
			return "", "", fmt.Errorf("cmd.exe runs batch files, and would interpret the %q in %q: "+
				"run the program that %s starts, or type the command in a cmd session", word[at], word, filepath.Base(script))
		}
		words[i] = quoteForBatch(word)
	}
	if spec.RawArgs != "" {
		words = append(words, spec.RawArgs)
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return "", "", err
	}
	program = filepath.Join(system, "cmd.exe")
	return program, windows.EscapeArg(program) + ` /d /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

// quoteForBatch leaves a plain word bare, since scripts compare %1 with
// switches. Backslashes before the closing quote are doubled for the program to
// which the script hands its arguments on.
func quoteForBatch(word string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`-_./\:+@?*`, r)
	}
	if word != "" && !strings.ContainsFunc(word, special) {
		return word
	}
	backslashes := word[len(strings.TrimRight(word, `\`)):]
	return `"` + word + backslashes + `"`
}
