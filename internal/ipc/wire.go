package ipc

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net"
	"slices"
	"time"

	"github.com/ptyctl/ptyctl/spawn"
)

// Protocol is raised when a client and a daemon of different builds would
// misread each other's calls. The framing, the error reply, status, stop and retire
// never change, so that any client can stop or upgrade any daemon.
const Protocol = 1

// MaxMessage has room for the largest input, 1 MiB, when JSON writes each
// byte as six.
const MaxMessage = 8 << 20

// A Kind is the first byte of a message. The payload's length follows, in four
// bytes, big-endian, and then the payload.
//
// A connection carries one exchange: the client sends one message, and the daemon
// answers with admitted, any amount of output, and a result or a failure.
type Kind byte

// The kinds of message.
const (
	KindCall   Kind = 0xC1 // a CallMessage
	KindStatus Kind = 0xC2 // nothing; the result is a Status
	KindStop   Kind = 0xC3 // a StopMessage
	KindCancel Kind = 0xC4 // may follow a call, as one byte with no length

	KindRetire Kind = 0xC7 // nothing; the daemon makes way for a new one

	// These may follow a call with a receipt, and have no length either.
	KindPrinted  Kind = 0xC5 // and two bytes, big-endian: so much more of the output has been printed
	KindReceived Kind = 0xC6 // all of it has arrived

	KindAdmitted Kind = 0xD1 // TakesReceipts, or nothing; until it is sent, the request has had no effect
	KindOutput   Kind = 0xD2 // bytes
	KindResult   Kind = 0xD3 // a ResultMessage
	KindFailure  Kind = 0xD4 // a Failure
	KindStderr   Kind = 0xD5 // bytes
)

// TakesReceipts keeps a client from sending receipts to an older daemon, which would
// not read them.
const TakesReceipts = "receipts"

// ErrMalformed marks bytes that are not ptyctl's protocol.
var ErrMalformed = errors.New("not ptyctl's protocol")

// A CallMessage is a Request. The environment and the
// folder are bytes, because they need not be UTF-8. A daemon ignores a field here that
// it does not know, whereas one in Input is refused.
type CallMessage struct {
	Protocol  int             `json:"protocol"`
	Operation string          `json:"operation"`
	Input     json.RawMessage `json:"input,omitempty"`
	Owner     string          `json:"owner"`
	Env       [][]byte        `json:"env"`
	Dir       []byte          `json:"dir"`
	Stream    bool            `json:"stream,omitempty"`
	Receipt   bool            `json:"receipt,omitempty"`
	Stderr    bool            `json:"stderr,omitempty"`
	Stdin     bool            `json:"stdin,omitempty"` // all that the client sends after this is input
	Sandbox   spawn.Mode      `json:"sandbox,omitempty"`
	Approved  spawn.Mode      `json:"approved,omitempty"`
	Patience  time.Duration   `json:"patience,omitempty"`

	MaxOutput    int           `json:"maxOutput,omitempty"`
	Conversation string        `json:"conversation,omitempty"`
	Limits       *spawn.Limits `json:"limits,omitempty"`
}

// A StopMessage asks the daemon to end.
type StopMessage struct {
	Force bool `json:"force"`
}

// A ResultMessage answers a request that has succeeded.
type ResultMessage struct {
	Value   json.RawMessage `json:"value"`
	Text    string          `json:"text,omitempty"`
	Markers string          `json:"markers,omitempty"`
	Warning string          `json:"warning,omitempty"` // as in Status
	Uptime  time.Duration   `json:"uptime,omitempty"`  // tells a daemon from its successor, whatever is done to the clock
}

func newCallMessage(req Request) CallMessage {
	env := make([][]byte, len(req.Caller.Env))
	for i, entry := range req.Caller.Env {
		env[i] = []byte(entry)
	}
	return CallMessage{
		Protocol: Protocol, Operation: req.Operation, Input: req.Input, Stream: req.Output != nil,
		Owner: req.Caller.Owner, Env: env, Dir: []byte(req.Caller.Dir),
		Stdin: req.Stdin != nil, Stderr: req.Stderr != nil, Sandbox: req.Caller.Sandbox, Approved: req.Caller.Approved, Patience: req.Caller.Patience,
		MaxOutput: req.Caller.MaxOutput, Conversation: req.Caller.Conversation, Limits: req.Caller.Limits,
	}
}

// Encode returns v as the payload of a message.
func Encode(v any) ([]byte, error) {
	payload, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return payload, checkSize(int64(len(payload)))
}

func checkSize(size int64) error {
	if size > MaxMessage {
		return failure(codeInvalidArgs, "a message of %d bytes is over the limit of %d MiB", size, MaxMessage>>20)
	}
	return nil
}

// WriteMessage sends one message.
func WriteMessage(w io.Writer, k Kind, payload []byte) error {
	message := net.Buffers{binary.BigEndian.AppendUint32([]byte{byte(k)}, uint32(len(payload)))}
	if len(payload) > 0 { // an empty write would wait for a reader on a pipe
		message = append(message, payload)
	}
	_, err := message.WriteTo(w)
	return err
}

// ReadMessage reads a message of one of the wanted kinds into payload. It refuses
// a wrong one as soon as it can tell, and takes memory only for bytes that arrive.
func ReadMessage(r io.Reader, payload *bytes.Buffer, wanted ...Kind) (Kind, error) {
	var header [5]byte
	if _, err := io.ReadFull(r, header[:1]); err != nil {
		return 0, err
	}
	k := Kind(header[0])
	if !slices.Contains(wanted, k) {
		return 0, ErrMalformed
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

// The codes of the daemon's own failures.
const (
	CodeUnavailable = "DAEMON_UNAVAILABLE"
	CodeVersion     = "DAEMON_VERSION"
	CodeBusy        = "DAEMON_BUSY"
	CodeUpgraded    = "DAEMON_UPGRADED" // the call is for the daemon's successor

	codeInvalidArgs = "INVALID_ARGS"
)

// RequestTimeout bounds the wait for a client that connects and falls silent.
const RequestTimeout = 5 * time.Second
