package daemon

import (
	"bufio"
	"encoding/binary"
	"io"

	"github.com/ptyctl/ptyctl/internal/ipc"
)

// A delivery is the daemon's side of a Receipt, and the Output of its call.
type delivery struct {
	io.Writer
	giveBack func(arrived int64)
	arrive   func()

	heard     chan struct{} // closed after the last of the client's receipts, and these are set:
	printed   int64
	confirmed bool
}

// OnLoss is as ptycore.WaitOptions describes it.
func (d *delivery) OnLoss(giveBack func(arrived int64)) { d.giveBack = giveBack }

// OnArrival has arrive called in place of giveBack if nothing is lost.
func (d *delivery) OnArrival(arrive func()) { d.arrive = arrive }

// listen returns when the client confirms, cancels or hangs up.
func (d *delivery) listen(r *bufio.Reader) {
	defer close(d.heard)
	for {
		var n uint16
		k, _ := r.ReadByte()
		if ipc.Kind(k) != ipc.KindPrinted || binary.Read(r, binary.BigEndian, &n) != nil {
			d.confirmed = ipc.Kind(k) == ipc.KindReceived
			return
		}
		d.printed += int64(n)
	}
}

// finish waits for the client's last receipt, and gives back what it did not print.
func (d *delivery) finish() {
	if d.giveBack == nil {
		return
	}
	if <-d.heard; !d.confirmed {
		d.giveBack(d.printed)
	} else if d.arrive != nil {
		d.arrive()
	}
}
