package launchers

import (
	"path"
	"strings"
	"unicode/utf16"

	"github.com/ptyctl/ptyctl/internal/shquote"
	"github.com/ptyctl/ptyctl/spawn"
)

// What the systems allow, less room for the executable and the quotes.
const (
	maxLinuxArg    = 128<<10 - 1
	maxWindowsLine = 32000
	maxCmdLine     = 8100
)

// finishCommandLine makes a Spec safe to start, or says why the system would not start it.
func (m Machine) finishCommandLine(spec *spawn.Spec) error {
	const tooLong = "the command is too long: %d %s, where %s takes %d; put it in a file"
	if !m.windows() {
		for _, arg := range spec.Args {
			if m.OS == "linux" && len(arg) > maxLinuxArg {
				return invalid(tooLong, len(arg), "bytes", "Linux", maxLinuxArg)
			}
		}
		return nil
	}

	if ext := strings.ToLower(path.Ext(spec.Executable)); ext == ".bat" || ext == ".cmd" {
		if err := m.wrapBatch(spec); err != nil {
			return err
		}
	}
	line, system, limit := spec.RawArgs, "Windows", maxWindowsLine
	if line == "" {
		line = strings.Join(spec.Args, " ")
	}
	if programName(spec.Executable) == "cmd" {
		system, limit = "cmd", maxCmdLine
	}
	if n := len(utf16.Encode([]rune(line))); n > limit {
		return invalid(tooLong, n, "characters", system, limit)
	}
	return nil
}

// wrapBatch runs a batch file through cmd.exe. Windows would do that unasked,
// but with quoting under which an argument such as a&b runs b.
func (m Machine) wrapBatch(spec *spawn.Spec) error {
	words := append([]string{spec.Executable}, spec.Args...)
	for i, word := range words {
		if strings.ContainsAny(word, "\"%\r\n") {
			return invalid(`%s is a batch file, which cannot be given ", %% or a line break as text; run the program behind it instead`, spec.Executable)
		}
		if word == "" || strings.ContainsAny(word, " \t&|<>^()!,;=") {
			// Backslashes before the closing quote would escape it for the program behind.
			words[i] = `"` + word + word[len(strings.TrimRight(word, `\`)):] + `"`
		}
	}
	system := m.getenv("SystemRoot")
	if system == "" {
		system = `C:\Windows`
	}
	line := strings.Join(words, " ")
	spec.Executable = m.join(system, `System32\cmd.exe`)
	spec.Args, spec.RawArgs = []string{"/d", "/s", "/c", line}, `/d /s /c "`+line+`"`
	return nil
}

// posixLine quotes arguments for a POSIX shell.
func posixLine(args []string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = shquote.POSIX(arg)
	}
	return strings.Join(quoted, " ")
}
