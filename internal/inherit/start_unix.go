//go:build unix

package inherit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/ptyctl/ptyctl/spawn"
)

// Go runs no code between fork and exec, and a umask and limits belong to the whole
// process. So a child that needs other ones starts as a helper: this same program, which
// sets them and then executes the real one in its place.
const (
	helperName = "ptyctl-set-limits" // its argv[0]; the limits, the path and the real argv follow
	reportFD   = 3                   // where it says why it failed; closed by a successful exec

	// envPrefix keeps variables such as GOMEMLIMIT from acting on the helper.
	envPrefix = "_"
)

func init() {
	if len(os.Args) == 1 && os.Args[0] == askName {
		printFileLimit()
		syscall.Exit(0)
	}
	if len(os.Args) < 4 || os.Args[0] != helperName {
		return
	}
	syscall.CloseOnExec(reportFD)
	err := runHelper(os.Args[1], os.Args[2], os.Args[3:])
	report := err.Error()
	if errno, ok := err.(syscall.Errno); ok { //nolint:errorlint // only exec's own is bare
		report = strconv.Itoa(int(errno))
	}
	_, _ = syscall.Write(reportFD, []byte(report))
	syscall.Exit(1)
}

// runHelper returns only if it fails.
func runHelper(encodedLimits, path string, argv []string) error {
	var limits spawn.Limits
	if err := json.Unmarshal([]byte(encodedLimits), &limits); err != nil {
		return err
	}
	var env []string
	for _, entry := range os.Environ() {
		if entry, ok := strings.CutPrefix(entry, envPrefix); ok {
			env = append(env, entry)
		}
	}
	syscall.Umask(limits.Umask)
	for name, limit := range limits.Resources {
		if resource, known := resources[name]; known {
			if err := setLimit(resource, limit); err != nil {
				return fmt.Errorf("set the limit %s to %s: %w", name, formatLimit(limit.Soft), err)
			}
		}
	}
	return syscall.Exec(path, argv, env)
}

// Start has start start cmd, with the given limits unless they are nil, and with no
// descriptor but the standard three. It returns once cmd's own program runs.
func Start(cmd *exec.Cmd, limits *spawn.Limits, start func(*exec.Cmd) error) error {
	closeAllOnExec()
	if limits == nil || cmd.Err != nil {
		return start(cmd)
	}
	own := current()
	changes := spawn.Limits{Umask: limits.Umask, Resources: maps.Clone(limits.Resources)}
	maps.DeleteFunc(changes.Resources, func(name string, limit spawn.Limit) bool { return limit == own.Resources[name] })
	if changes.Umask == own.Umask && len(changes.Resources) == 0 {
		return start(cmd)
	}
	return startThroughHelper(cmd, changes, start)
}

func startThroughHelper(cmd *exec.Cmd, changes spawn.Limits, start func(*exec.Cmd) error) error {
	helper, err := ownProgram()
	if err != nil {
		return err
	}
	reports, reporter, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reports.Close()

	path, env := cmd.Path, cmd.Environ()
	for i := range env {
		env[i] = envPrefix + env[i]
	}
	encoded, _ := json.Marshal(changes) // numbers always encode
	cmd.Path, cmd.Args = helper, slices.Concat([]string{helperName, string(encoded), path}, cmd.Args)
	cmd.Env, cmd.ExtraFiles = append([]string{}, env...), []*os.File{reporter}
	err = start(cmd)
	reporter.Close()
	if err != nil {
		return fmt.Errorf("start %s with its caller's umask and limits: %w", path, err)
	}

	report, _ := io.ReadAll(reports) // a pipe of our own does not fail
	if len(report) == 0 {
		return nil
	}
	_ = cmd.Wait() // the report says more
	if errno, err := strconv.Atoi(string(report)); err == nil {
		return &os.PathError{Op: "fork/exec", Path: path, Err: syscall.Errno(errno)}
	}
	return errors.New(string(report))
}

// closeListedOnExec is closeAllOnExec where no one call does it.
func closeListedOnExec() {
	last := 1023 // FreeBSD's /dev/fd lists only the first three
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil {
			last = max(last, fd)
		}
	}
	for fd := 3; fd <= last; fd++ {
		syscall.CloseOnExec(fd)
	}
}
