package ipc

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"time"
)

// Output that the daemon has sent may still be lost: in the socket, or in a client that
// is killed while its stdout is blocked. So a client can say how much it has printed,
// and the rest counts as unread.

// printBytes is the most that a pipe takes whole or not at all.
const printBytes = 4096

// A Receipt tells the daemon how much of one call's output has reached its reader.
// Until Confirm, only what has gone through Printer has.
type Receipt struct {
	// Eager reports each write at once, for a call that may wait long for its next output.
	// Otherwise a write is reported only before another, which may block.
	Eager bool

	conn       net.Conn // nil unless the daemon takes receipts
	unreported int      // bytes that are printed and not yet reported
}

// Printer returns a writer for the call's output, which passes that on to w. The
// bytes of a call's two streams are counted together, in the order in which they came.
func (r *Receipt) Printer(w io.Writer) io.Writer { return &printer{receipt: r, w: w} }

// Confirm says that all the output has arrived, and ends the call.
func (r *Receipt) Confirm() {
	if r.conn != nil {
		_, _ = r.conn.Write([]byte{byte(KindReceived)}) // A daemon that has gone keeps no output.
		r.conn.Close()
	}
}

// Decline ends the call without confirming it. It returns when the daemon has taken back
// the output, so that the next call finds that unread, or else after timeout.
func (r *Receipt) Decline(timeout time.Duration) {
	if r.conn != nil { // If any of this fails, hanging up says the same.
		_ = r.conn.SetDeadline(time.Now().Add(timeout))
		_, _ = r.conn.Write([]byte{byte(KindCancel)})
		_, _ = io.Copy(io.Discard, r.conn)
		r.conn.Close()
	}
}

func (r *Receipt) report() {
	if r.unreported > 0 && r.conn != nil { // The next read tells of a failure.
		_, _ = r.conn.Write(binary.BigEndian.AppendUint16([]byte{byte(KindPrinted)}, uint16(r.unreported)))
	}
	r.unreported = 0
}

type printer struct {
	receipt *Receipt
	w       io.Writer
}

func (p *printer) Write(text []byte) (written int, err error) {
	for written < len(text) && err == nil {
		piece := text[written:]
		if len(piece) > printBytes {
			piece = piece[:printBytes]
			if end := bytes.LastIndexByte(piece, '\n'); end >= 0 {
				piece = piece[:end+1]
			}
		}
		p.receipt.report()
		p.receipt.unreported, err = p.w.Write(piece)
		if written += p.receipt.unreported; p.receipt.Eager {
			p.receipt.report()
		}
	}
	return written, err
}
