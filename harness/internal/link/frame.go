// Package link carries calls from one daemon to another over a byte stream that may break
// or stall at any moment, such as an ssh channel or the stdio of kubectl exec.
//
// Calls run side by side, and each has a number. The server keeps a call, and the output
// that the client has not acknowledged, until the client says that it is done with it. After
// a break the client repeats its open calls on a new stream, with how much of each it has, and
// the server goes on from there. So a call runs once, and its output arrives once.
//
// Only the client asks. What the server sends is bounded, and is only ever an answer.
package link

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
)

// Protocol is raised when two builds would misread each other's frames or calls. A new build
// must still speak the old one, to the daemons that were running before it.
const Protocol = 1

const (
	// MaxBody bounds a call and a result. It has room for the largest message that a daemon
	// takes from its clients.
	MaxBody    = 9 << 20
	maxPayload = MaxBody + 8

	// maxChunk bounds a frame of output, and so how long it holds up other calls.
	maxChunk = 32 << 10

	// window bounds a call's output that has been sent and not acknowledged.
	window = 1 << 20

	// allArrived, in a done frame, says that the result has reached whoever asked for it.
	allArrived = -1
)

// ErrMalformed marks bytes that are not this protocol.
var ErrMalformed = errors.New("it sent what is not ptyctl's protocol")

type kind byte

// The kinds of frame. Where one has an offset, it counts the bytes of both of a call's streams.
const (
	kindHello kind = 0xE0 + iota // the first frame in each direction
	kindBeat                     // shows that the stream works

	kindCall // the offset is what the client has; the payload is how long it has waited, and the body
	kindAck  // the offset is what the client has passed on
	kindDone // the offset is what has arrived, or allArrived; the server cancels and forgets the call

	kindOutput
	kindStderr
	kindResult
	kindForgotten // answers done, which the client repeats until then
)

// A frame is sent as its kind, call, offset and length, its payload, and a CRC-32 of all that.
type frame struct {
	kind    kind
	call    uint64
	offset  int64
	payload []byte
}

const headerSize = 1 + 8 + 8 + 4

// A hello is the payload of the first frame.
type hello struct {
	Protocol int `json:"protocol"`

	// From the client: its name, and the number of this stream among its own.
	Client string `json:"client,omitempty"`
	Stream int    `json:"stream,omitempty"`

	// Epoch names the server's memory of this client's calls, and changes when it has given
	// them up. The client sends the last that it has heard.
	Epoch string `json:"epoch,omitempty"`
}

func (f frame) appendTo(b []byte) []byte {
	start := len(b)
	b = append(b, byte(f.kind))
	b = binary.BigEndian.AppendUint64(b, f.call)
	b = binary.BigEndian.AppendUint64(b, uint64(f.offset))
	b = binary.BigEndian.AppendUint32(b, uint32(len(f.payload)))
	b = append(b, f.payload...)
	return binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b[start:]))
}

func readFrame(r io.Reader) (frame, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:1]); err != nil {
		return frame{}, err
	}
	if k := kind(header[0]); k < kindHello || k > kindForgotten {
		return frame{}, ErrMalformed
	}
	if _, err := io.ReadFull(r, header[1:]); err != nil {
		return frame{}, err
	}
	size := int64(binary.BigEndian.Uint32(header[17:]))
	if size > maxPayload {
		return frame{}, fmt.Errorf("%w: a frame of %d bytes", ErrMalformed, size)
	}
	rest := make([]byte, size+crc32.Size)
	if _, err := io.ReadFull(r, rest); err != nil {
		return frame{}, err
	}
	payload, sum := rest[:size], binary.BigEndian.Uint32(rest[size:])
	if sum != crc32.Update(crc32.ChecksumIEEE(header[:]), crc32.IEEETable, payload) {
		return frame{}, fmt.Errorf("%w: a frame with a wrong checksum", ErrMalformed)
	}
	return frame{kind(header[0]), binary.BigEndian.Uint64(header[1:]), int64(binary.BigEndian.Uint64(header[9:])), payload}, nil
}
