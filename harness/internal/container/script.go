package container

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/spawn"
)

var (
	//go:embed scripts/processes.sh
	processesScript string
	//go:embed scripts/supervise.sh
	superviseScript string
)

// markPrefix starts each of the supervisor's marks. It has the form of a hook's, which
// a Windows console passes on.
func (x *execution) markPrefix() string { return "\x1b]133;X;ptyctl=" + x.id + ";" }

// markFormat returns the format with which printf makes a mark.
func (x *execution) markFormat() string { return `\033` + x.markPrefix()[1:] + `%s\007` + x.afterMark }

// fill returns a script without its comments, and with its placeholders replaced.
func (x *execution) fill(script string, more ...string) string {
	var short strings.Builder
	for line := range strings.Lines(script) {
		if line = strings.TrimLeft(line, "\t"); line != "\n" && line[0] != '#' {
			short.WriteString(line)
		}
	}
	return strings.NewReplacer(append(more,
		"@ID@", x.id, "@MARK@", x.markFormat(), "@GRACE@", strconv.FormatInt(int64(x.grace/(10*time.Millisecond)), 10),
		"@LIMIT_KB@", strconv.FormatInt(x.limitKB, 10), "@LIMIT_BYTES@", strconv.FormatInt(x.limitKB<<10, 10),
	)...).Replace(short.String())
}

// supervised returns a launch's Spec with the supervisor in place of its script. before
// runs first, afterSetup once the launch's Setup has, start takes the place of exec "$@", and
// last runs once all has ended.
func (x *execution) supervised(spec spawn.Spec, before, afterSetup, start, last string) spawn.Spec {
	var after string
	if x.entered { // A container that we started ends with the supervisor. As here, strays get a moment to finish.
		after = x.fill(processesScript) + `[ "$__ptyctl_swept" ] || await_ours 25 || { strays=1; end_ours ` + x.endSignal + "; }\n"
	}
	script := x.fill(superviseScript, "@BEFORE@", before, "@AFTER@", after+last,
		"@START@", x.container.Setup+afterSetup+"\nprintf '"+x.markFormat()+"' started >&2\n"+start)
	// The second sh has the variable from its start, so /proc shows it. And ps does not show the script.
	boot := `export PTYCTL_ENTERED=` + x.id + ` __ptyctl_script="$0"; exec sh -c 'eval "$__ptyctl_script"'`
	spec.Args = slices.Concat(spec.Args[:len(spec.Args)-1], []string{boot, script})
	return spec
}

// controlScript returns commands for the container's Control. They run once $found is set,
// and $supervisor unless that is gone. It is one statement, so a broken link runs no part of it.
func (x *execution) controlScript(commands string) string {
	return fmt.Sprintf(`{
[ -r /proc/self/stat ] || { echo it has no /proc >&2; exit 1; }
exec 2>/dev/null
%s
supervisor=%d
find_ours
case $ours in *" $supervisor "*) ;; *) supervisor= ;; esac
%s
exit 0
}
`, x.fill(processesScript), x.supervisor.Load(), commands)
}

// endCommands end everything of ours. The supervisor goes last, so that it can report.
func (x *execution) endCommands() string {
	return `was=${supervisor:-0}
kill -s USR1 $supervisor; kill -s CONT $supervisor
end_ours ` + x.endSignal + `
if [ "$found" ]; then kill -s KILL $supervisor; else supervisor=; await_ours 100 || await_ours 200 KILL; fi
echo "done $was$found"`
}

// signalCommands signal the terminal's foreground, less the supervisor.
func signalCommands(name string) string {
	return `read_stat "$supervisor" || { echo done ended; exit 0; }
wanted=$foreground result=refused
for pid in $found; do read_stat $pid && [ $group = $wanted ] && kill -s ` + name + ` $pid && result=sent; done
echo done $result`
}

func resizeCommands(size spawn.Size) string {
	return fmt.Sprintf(`stty rows %d cols %d <"/proc/$supervisor/fd/0"; echo done $?`, size.Rows, size.Cols)
}
