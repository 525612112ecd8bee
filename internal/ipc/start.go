package ipc

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	// ReadyLine is the line with which a new daemon says that it, or another, listens.
	// Any other line is the reason why none does.
	ReadyLine = "ready"

	// startTimeout allows for a virus scanner's first look at the program.
	startTimeout = 30 * time.Second

	// starterWait is how long a client leaves the start to another, and lockRetry is how
	// often it looks whether that has finished.
	starterWait = 2 * time.Second
	lockRetry   = 5 * time.Millisecond

	// maxLog is the size past which a new daemon starts its log afresh.
	maxLog = 1 << 20
)

// connect returns a connection to the daemon, and starts one if need be. Of
// clients that race, the first to get the lock starts it and the rest find it. The lock only
// saves work, so nobody waits long for a holder that may be suspended.
func (c Client) connect(ctx context.Context) (net.Conn, error) {
	conn, err := c.dial(ctx)
	if !errors.Is(err, ErrNotRunning) || c.Only {
		return conn, err
	}
	if err := c.Home.Prepare(); err != nil {
		return nil, err
	}
	defer c.lockStart(ctx)()
	if conn, err = c.dial(ctx); !errors.Is(err, ErrNotRunning) {
		return conn, err
	}
	startErr := c.start() // it also fails if a live daemon has just put its socket back
	if conn, err = c.dial(ctx); err != nil {
		return nil, fmt.Errorf("it did not start: %s", cmp.Or(startErr, err).Error())
	}
	return conn, nil
}

func (c Client) lockStart(ctx context.Context) (unlock func()) {
	lock := flock.New(c.Home.startLockPath())
	waiting, cancel := context.WithTimeout(ctx, starterWait)
	defer cancel()
	_, _ = lock.TryLockContext(waiting, lockRetry) // without it, at worst a second daemon starts and leaves
	return func() { lock.Close() }
}

// start runs a daemon and returns when it listens.
func (c Client) start() error {
	program := c.Program
	if program == "" {
		var err error
		if program, err = os.Executable(); err != nil {
			return err
		}
	}
	log, err := c.Home.OpenLog()
	if err != nil {
		return err
	}
	defer log.Close()
	report, stdout, err := os.Pipe()
	if err != nil {
		return err
	}
	defer report.Close()

	process, err := startDetached(func() *exec.Cmd {
		cmd := exec.Command(program, "daemon", "run", string(c.Home))
		cmd.Dir = filepath.VolumeName(program) + string(filepath.Separator) // the root, so that no folder is kept in use
		cmd.Stdout, cmd.Stderr = stdout, log
		return cmd
	})
	stdout.Close()
	if err != nil {
		return err
	}
	go func() { _, _ = process.Wait() }() // a long-lived client must leave no zombie
	defer afterAwake(startTimeout, func() { _ = process.Kill() })()

	line, err := bufio.NewReader(report).ReadString('\n')
	if err != nil {
		return fmt.Errorf("see %s", log.Name())
	}
	if line = strings.TrimSpace(line); line != ReadyLine {
		return errors.New(line)
	}
	return nil
}

// OpenLog opens the log to add to it.
func (h Home) OpenLog() (*os.File, error) {
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(h.LogPath()); err == nil && info.Size() > maxLog {
		flags |= os.O_TRUNC
	}
	return os.OpenFile(h.LogPath(), flags, 0o600)
}
