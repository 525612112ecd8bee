//go:build unix

package proc

import (
	"os/exec"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// askPS returns the process table as ps shows it. On macOS and BSD nothing
// else tells a process's state without cgo.
func askPS() []process {
	out, _ := exec.Command("/bin/ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "state=", "-o", "lstart=").Output()
	var table []process
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		if len(fields) < 5 {
			continue
		}
		p := process{state: fields[3][0], started: strings.Join(fields[4:], " ")}
		p.pid, _ = strconv.Atoi(fields[0])
		p.parent, _ = strconv.Atoi(fields[1])
		p.group, _ = strconv.Atoi(fields[2])
		p.session, _ = unix.Getsid(p.pid)
		table = append(table, p)
	}
	return table
}
