package pty

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/windows"
)

// Windows does not say how much of a cancelled write was read. A chunk that is
// much smaller than the pipe waits behind a full buffer, out of the console's
// reach, so it is taken whole or not at all.
const (
	consolePipeSize = 64 << 10
	inputChunkSize  = 4 << 10
)

var errConsoleClosed = errors.New("the console is closed")

// A consoleInput is the pipe through which a pseudoconsole is typed at.
type consoleInput struct {
	pipe    *os.File
	writing chan struct{} // holds a token during a write, which owns the pipe's deadline
	open    context.Context
	stop    context.CancelFunc // fails this write and every later one
}

// newConsoleInput also returns the console's end. The pipe is a named one,
// because our end must be overlapped for a write to be cancelled, and the
// console's must not be. It has a single instance, so nobody else can connect.
func newConsoleInput() (*consoleInput, windows.Handle, error) {
	name := `\\.\pipe\ptyctl-console-` + rand.Text()
	path := windows.StringToUTF16Ptr(name)
	ours, err := windows.CreateNamedPipe(path,
		windows.PIPE_ACCESS_OUTBOUND|windows.FILE_FLAG_OVERLAPPED|windows.FILE_FLAG_FIRST_PIPE_INSTANCE,
		windows.PIPE_REJECT_REMOTE_CLIENTS, 1, consolePipeSize, consolePipeSize, 0, nil)
	if err != nil {
		return nil, 0, err
	}
	theirs, err := windows.CreateFile(path, windows.GENERIC_READ, 0, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		windows.CloseHandle(ours)
		return nil, 0, err
	}
	in := &consoleInput{pipe: os.NewFile(uintptr(ours), "console input"), writing: make(chan struct{}, 1)}
	in.open, in.stop = context.WithCancel(context.Background())
	return in, theirs, nil
}

// write blocks until the pipe has taken p, ctx is done or the input is stopped.
func (in *consoleInput) write(ctx context.Context, p []byte) (written int, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(in.open, cancel)()

	select {
	case in.writing <- struct{}{}:
		written, err = in.writeChunks(ctx, p)
		<-in.writing
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil && in.open.Err() != nil {
		err = errConsoleClosed
	}
	return written, err
}

func (in *consoleInput) writeChunks(ctx context.Context, p []byte) (int, error) {
	if err := in.pipe.SetWriteDeadline(time.Time{}); err != nil {
		return 0, err
	}
	expired := make(chan struct{})
	keep := context.AfterFunc(ctx, func() {
		_ = in.pipe.SetWriteDeadline(time.Now())
		close(expired)
	})
	defer func() {
		if !keep() {
			<-expired // or the deadline could land on the next write
		}
	}()

	written := 0
	for chunk := range slices.Chunk(p, inputChunkSize) {
		if err := cmp.Or(ctx.Err(), in.open.Err()); err != nil {
			return written, err
		}
		n, err := in.pipe.Write(chunk)
		written += n
		if err != nil {
			return written, cmp.Or(ctx.Err(), err)
		}
	}
	return written, nil
}

func (in *consoleInput) close() {
	in.stop()
	_ = in.pipe.Close()
}
