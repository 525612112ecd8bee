package daemon

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/spawn"
)

// protocol is raised when a client and a daemon of different builds would
// misread each other's calls. The framing, the error reply, status and stop
// never change, so that any client can stop any daemon.
const protocol = 1

const (
	// maxMessage has room for the largest input, 1 MiB, when JSON writes each
	// byte as six.
	maxMessage = 8 << 20

	// maxChunk bounds an output message, and so what its reader holds at once.
	maxChunk = 256 << 10
)

// A kind is the first byte of a message. The payload's length follows, in four
// bytes, big-endian, and then the payload.
//
// A connection carries one exchange: the client sends one message, and the daemon
// answers with admitted, any amount of output, and a result or a failure.
type kind byte

const (
	kindCall   kind = 0xC1 // a callMessage
	kindStatus kind = 0xC2 // nothing; the result is a Status
	kindStop   kind = 0xC3 // a stopMessage
	kindCancel kind = 0xC4 // may follow a call, as one byte with no length

	// These may follow a call with a receipt, and have no length either.
	kindPrinted  kind = 0xC5 // and two bytes, big-endian: so much more of the output has been printed
	kindReceived kind = 0xC6 // all of it has arrived

	kindAdmitted kind = 0xD1 // takesReceipts, or nothing; until it is sent, the request has had no effect
	kindOutput   kind = 0xD2 // bytes
	kindResult   kind = 0xD3 // a resultMessage
	kindFailure  kind = 0xD4 // a harness.Error
	kindStderr   kind = 0xD5 // bytes
)

// takesReceipts keeps a client from sending receipts to an older daemon, which would
// not read them.
const takesReceipts = "receipts"

// errMalformed marks bytes that are not ptyctl's protocol.
var errMalformed = errors.New("not ptyctl's protocol")

// A callMessage is a harness.Request, less its Stdin. The environment and the
// folder are bytes, because they need not be UTF-8. A daemon ignores a field here that
// it does not know, whereas one in Input is refused.
type callMessage struct {
	Protocol  int             `json:"protocol"`
	Operation string          `json:"operation"`
	Input     json.RawMessage `json:"input,omitempty"`
	Owner     string          `json:"owner"`
	Env       [][]byte        `json:"env"`
	Dir       []byte          `json:"dir"`
	Stream    bool            `json:"stream,omitempty"`
	Receipt   bool            `json:"receipt,omitempty"`
	Stderr    bool            `json:"stderr,omitempty"`
	Sandbox   spawn.Mode      `json:"sandbox,omitempty"`
	Approved  spawn.Mode      `json:"approved,omitempty"`
	Patience  time.Duration   `json:"patience,omitempty"`

	MaxOutput    int           `json:"maxOutput,omitempty"`
	Conversation string        `json:"conversation,omitempty"`
	Limits       *spawn.Limits `json:"limits,omitempty"`
}

type stopMessage struct {
	Force bool `json:"force"`
}

type resultMessage struct {
	Value   json.RawMessage `json:"value"`
	Text    string          `json:"text,omitempty"`
	Markers string          `json:"markers,omitempty"`
	Warning string          `json:"warning,omitempty"` // as in Status
	Uptime  time.Duration   `json:"uptime,omitempty"`  // tells a daemon from its successor, whatever is done to the clock
}

func newCallMessage(req harness.Request) callMessage {
	env := make([][]byte, len(req.Caller.Env))
	for i, entry := range req.Caller.Env {
		env[i] = []byte(entry)
	}
	return callMessage{
		Protocol: protocol, Operation: req.Operation, Input: req.Input, Stream: req.Output != nil,
		Owner: req.Caller.Owner, Env: env, Dir: []byte(req.Caller.Dir),
		Stderr: req.Stderr != nil, Sandbox: req.Caller.Sandbox, Approved: req.Caller.Approved, Patience: req.Caller.Patience,
		MaxOutput: req.Caller.MaxOutput, Conversation: req.Caller.Conversation, Limits: req.Caller.Limits,
	}
}

// request undoes newCallMessage. The environment is never nil, which would mean
// the daemon's own.
func (m callMessage) request(conn io.Writer) harness.Request {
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
		req.Output = outputWriter{conn, kindOutput, writing}
	}
	if m.Stderr {
		req.Stderr = outputWriter{conn, kindStderr, writing}
	}
	return req
}

// encode returns v as the payload of a message.
func encode(v any) ([]byte, error) {
	payload, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return payload, checkSize(int64(len(payload)))
}

func checkSize(size int64) error {
	if size > maxMessage {
		return failure(api.CodeInvalidArgs, "a message of %d bytes is over the limit of %d MiB", size, maxMessage>>20)
	}
	return nil
}

func writeMessage(w io.Writer, k kind, payload []byte) error {
	message := net.Buffers{binary.BigEndian.AppendUint32([]byte{byte(k)}, uint32(len(payload)))}
	if len(payload) > 0 { // an empty write would wait for a reader on a pipe
		message = append(message, payload)
	}
	_, err := message.WriteTo(w)
	return err
}

// readMessage reads a message of one of the wanted kinds into payload. It refuses
// a wrong one as soon as it can tell, and takes memory only for bytes that arrive.
func readMessage(r io.Reader, payload *bytes.Buffer, wanted ...kind) (kind, error) {
	var header [5]byte
	if _, err := io.ReadFull(r, header[:1]); err != nil {
		return 0, err
	}
	k := kind(header[0])
	if !slices.Contains(wanted, k) {
		return 0, errMalformed
	}
	if _, err := io.ReadFull(r, header[1:]); err != nil {
		return 0, err
	}
	size := int64(binary.BigEndian.Uint32(header[1:]))
	if err := checkSize(size); err != nil {
		return 0, err
	}
	payload.Reset()
	_, err := io.CopyN(payload, r, size)
	return k, err
}

// An outputWriter sends what it is given as messages of one kind.
type outputWriter struct {
	conn    io.Writer
	kind    kind
	writing *sync.Mutex // shared by the writers of conn
}

func (w outputWriter) Write(p []byte) (n int, err error) {
	w.writing.Lock()
	defer w.writing.Unlock()
	for chunk := range slices.Chunk(p, maxChunk) {
		if err := writeMessage(w.conn, w.kind, chunk); err != nil {
			return n, err
		}
		n += len(chunk)
	}
	return n, nil
}

// The codes of the daemon's own failures.
const (
	codeUnavailable = "DAEMON_UNAVAILABLE"
	codeVersion     = "DAEMON_VERSION"
	codeBusy        = "DAEMON_BUSY"
)

func failure(code, format string, args ...any) error {
	return &harness.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}
