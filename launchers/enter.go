package launchers

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/presets"

	"github.com/ptyctl/ptyctl/internal/lazy"
)

const kubeFamily = "kube"

// enters reports whether a preset works in a container that is running already.
func enters(d presets.Descriptor) bool { return d.Dialect == presets.Container && d.Remove == nil }

type pod struct{ namespace, name, container string }

var podPattern = lazy.Regexp(`^(?:(|[a-z0-9][-a-z0-9]*)/)?([a-z0-9][-.a-z0-9]*)(?:/([a-z0-9][-a-z0-9]*))?$`)

// parsePod reads [NAMESPACE/]POD[/CONTAINER]. Two parts are NAMESPACE/POD, and an empty
// namespace is the context's.
func parsePod(target string) (pod, bool) {
	parts := podPattern().FindStringSubmatch(target)
	if parts == nil {
		return pod{}, false
	}
	return pod{parts[1], parts[2], parts[3]}, true
}

// execArgs returns the engine's arguments that run a command in the plan's container, up
// to that command.
func (p *plan) execArgs(onTerminal bool) []string {
	args := []string{"exec", "-i"}
	if onTerminal {
		args = append(args, "-t")
	}
	if p.Name != kubeFamily {
		if onTerminal || p.Name == "podman-exec" { // Podman looks for them in a pipe too.
			args = append(args, "--detach-keys="+p.detachKeys())
		}
		return slices.Concat(args, p.custom.Args, []string{p.target})
	}
	args = append(append(args, "--quiet"), p.custom.Args...) // or it says which container it chose
	pod, _ := parsePod(p.target)
	if pod.namespace != "" {
		args = append(args, "--namespace="+pod.namespace)
	}
	if pod.container != "" {
		args = append(args, "--container="+pod.container)
	}
	return append(args, pod.name, "--")
}

var identifier = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)

// buildExec gives a launch that enters a container its arguments, up to the command. The
// variables travel on stdin: kubectl has no option for them, and others can read a command line.
func (p *plan) buildExec(l *Launch) error {
	var exports strings.Builder
	for _, entry := range p.extraEnv() {
		if key, _, _ := strings.Cut(entry, "="); !identifier().MatchString(key) {
			return invalid("the variable %q cannot be set in a running container: use letters, digits and _ in its name", key)
		}
		exports.WriteString("export " + posixLine([]string{entry}) + "\n")
	}
	l.Stdin = printfLines(exports.String()) + l.Stdin
	l.Container.Setup += readPrintfLines
	if l.Cwd != "" {
		dir := posixLine([]string{l.Cwd})
		l.Container.Setup += "cd " + dir + ` 2>/dev/null || { printf 'the folder %s does not exist there, or cannot be entered\n' ` + dir + " >&2; exit 126; }\n"
	}
	l.Spec.Args, l.Container.Control.Args = p.execArgs(p.onTerminal()), append(p.execArgs(false), "sh")
	return nil
}

// readPrintfLines runs the commands that printfLines has encoded, and reads no further.
const readPrintfLines = `__ptyctl_text=; while IFS= read -r __ptyctl_line || exit; [ -n "$__ptyctl_line" ]; do __ptyctl_text=$__ptyctl_text$__ptyctl_line; done
eval "$(printf "$__ptyctl_text")"
`

// printfLines encodes commands as a format for printf, in short lines of ASCII that a terminal
// passes on unchanged. An empty line ends them.
func printfLines(commands string) string {
	const width = 500 // A terminal's line holds 1024 bytes at the least.
	var format []byte
	for _, c := range []byte(commands) {
		if c < ' ' || c > '~' || c == '%' || c == '\\' {
			format = fmt.Appendf(format, `\%03o`, c)
		} else {
			format = append(format, c)
		}
	}
	var lines []byte
	for line := range slices.Chunk(format, width) {
		lines = append(append(lines, line...), '\n')
	}
	return string(lines) + "\n"
}
