package daemon

import (
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/ipc"
)

// request returns the call that a client has sent. The environment is never nil, which would mean
// the daemon's own.
func request(m ipc.CallMessage, conn io.Writer) harness.Request {
	env := make([]string, len(m.Env))
	for i, entry := range m.Env {
		env[i] = string(entry)
	}
	req := harness.Request{
		Operation: m.Operation, Input: m.Input,
		Caller: harness.Caller{
			Owner: m.Owner, Env: env, Dir: string(m.Dir), Sandbox: m.Sandbox, Approved: m.Approved, Patience: m.Patience,
			MaxOutput: m.MaxOutput, Conversation: m.Conversation, Limits: m.Limits,
		},
	}
	writing := new(sync.Mutex)
	if m.Stream {
		req.Output = outputWriter{conn, ipc.KindOutput, writing}
	}
	if m.Stderr {
		req.Stderr = outputWriter{conn, ipc.KindStderr, writing}
	}
	return req
}

// maxChunk bounds an output message, and so what its reader holds at once.
const maxChunk = 256 << 10

// An outputWriter sends what it is given as messages of one kind.
type outputWriter struct {
	conn    io.Writer
	kind    ipc.Kind
	writing *sync.Mutex // shared by the writers of conn
}

func (w outputWriter) Write(p []byte) (n int, err error) {
	w.writing.Lock()
	defer w.writing.Unlock()
	for chunk := range slices.Chunk(p, maxChunk) {
		if err := ipc.WriteMessage(w.conn, w.kind, chunk); err != nil {
			return n, err
		}
		n += len(chunk)
	}
	return n, nil
}

func failure(code, format string, args ...any) error {
	return &harness.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}
