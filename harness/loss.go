package harness

import (
	"io"

	"github.com/ptyctl/ptyctl/harness/internal/link"
)

// A lossReceiver is an output that learns later whether it was delivered. See
// [ptycore.WaitOptions].
type lossReceiver interface {
	OnLoss(giveBack func(arrived int64))
}

// A lossyWriter joins a writer to whatever learns how much of its output has arrived.
type lossyWriter struct {
	io.Writer
	lossReceiver
}

// An arrivalReceiver is a lossReceiver that also tells when nothing was lost. It calls either
// OnLoss's function or OnArrival's, never both.
type arrivalReceiver interface {
	lossReceiver
	OnArrival(func())
}

// settle tells a holder how much has reached the caller, as soon as that is known. The
// link stays open until then, even after an upgrade, or the holder would have to guess.
func (hd *holder) settle(answer link.Answer, output io.Writer) {
	receiver, ok := output.(arrivalReceiver)
	if !ok {
		answer.Arrived()
		return
	}
	done := hd.use()
	receiver.OnLoss(func(arrived int64) {
		answer.Lost(arrived)
		done()
	})
	receiver.OnArrival(func() {
		answer.Arrived()
		done()
	})
}
