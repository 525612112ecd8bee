package launchers

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/ptyctl/ptyctl/internal/inherit"
	"github.com/ptyctl/ptyctl/spawn"
)

// pipeDelay bounds the wait for a grandchild that holds a probe's pipes.
const pipeDelay = 200 * time.Millisecond

// probe is Machine.Probe on this computer.
func probe(ctx context.Context, spec spawn.Spec, stdin string) (stdout, stderr []byte, err error) {
	var cmd *exec.Cmd
	var out, errOut headBuffer
	err = spec.Start(func(spec spawn.Spec) error {
		cmd = exec.CommandContext(ctx, spec.Executable, spec.Args...)
		cmd.Env, cmd.Dir, cmd.WaitDelay = spec.Env, spec.Dir, pipeDelay
		cmd.Stdout, cmd.Stderr = &out, &errOut
		if stdin != "" {
			cmd.Stdin = strings.NewReader(stdin)
		}
		detachProbe(cmd, spec)
		return inherit.Start(cmd, spec.Limits, (*exec.Cmd).Start)
	})
	if err != nil {
		return nil, nil, err
	}
	if err = cmd.Wait(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return out.head.Bytes(), errOut.head.Bytes(), err
}

// A headBuffer keeps the start of what is written to it.
type headBuffer struct{ head bytes.Buffer }

func (b *headBuffer) Write(p []byte) (int, error) {
	const limit = 1 << 20
	b.head.Write(p[:min(len(p), limit-b.head.Len())])
	return len(p), nil
}

// probeLines runs a probe. Its error includes the program's output.
func (m Machine) probeLines(ctx context.Context, timeout time.Duration, spec spawn.Spec, stdin string) ([]string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %v", timeout))
	defer cancel()
	stdout, stderr, err := m.Probe(ctx, spec, stdin)
	switch printed := slices.Concat(lines(stderr), lines(stdout)); {
	case err == nil:
		return lines(stdout), nil
	case ctx.Err() != nil:
		return nil, cmp.Or(context.Cause(ctx), err)
	case len(printed) > 0:
		return nil, fmt.Errorf("%w: %.300s", err, strings.Join(printed, " "))
	}
	return nil, err
}

// lines returns the lines of a probe's output that are not blank. An older
// wsl.exe ignores WSL_UTF8 and prints UTF-16, whose line ends give it away.
func lines(output []byte) (all []string) {
	if bytes.IndexByte(output, 0) >= 0 {
		output, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(output) // it cannot fail
	}
	for line := range strings.Lines(string(output)) {
		if line = strings.TrimSpace(line); line != "" {
			all = append(all, line)
		}
	}
	return all
}
