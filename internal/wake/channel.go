package wake

import (
	"context"
	"time"
)

// Notify wakes the receiver of c, now or when it next waits. c has a buffer of one, so
// Notify never blocks, and repeated notifications merge.
func Notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// A Writer is a channel for [Notify] that is notified of each write. It discards the bytes.
type Writer chan struct{}

func (w Writer) Write(p []byte) (int, error) {
	Notify(w)
	return len(p), nil
}

// IsClosed reports whether c, on which nothing is ever sent, has been closed.
func IsClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Sleep reports whether d passed before ctx was done.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
