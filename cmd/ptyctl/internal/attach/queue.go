package attach

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/wake"
)

const (
	// maxQueued bounds what is held for a program that reads no input.
	maxQueued = 64 << 20

	// maxBatch is small enough that a slow program is seen to make progress.
	maxBatch = 16 << 10

	// interruptPatience is how long Ctrl-C waits for what was typed before it.
	interruptPatience = 250 * time.Millisecond
	ctrlC             = 3
)

// A queue holds typed bytes until the session has taken them.
type queue struct {
	added, taken chan struct{}

	mu     sync.Mutex
	keys   []byte
	giveUp context.CancelFunc // on the batch that is being sent
}

func newQueue() *queue {
	return &queue{added: make(chan struct{}, 1), taken: make(chan struct{}, 1)}
}

func (q *queue) len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.keys)
}

func (q *queue) add(keys []byte) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.keys)+len(keys) > maxQueued {
		return fmt.Errorf("the session has not read the last %d MiB that were typed; put so much in a file", maxQueued>>20)
	}
	q.keys = append(q.keys, keys...)
	wake.Notify(q.added)
	if len(keys) == 1 && keys[0] == ctrlC { // Among other bytes it is part of a paste.
		time.AfterFunc(interruptPatience, q.overtake)
	}
	return nil
}

// overtake drops what holds up a Ctrl-C, as a terminal drops what its program has not read.
func (q *queue) overtake() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if n := len(q.keys); n > 1 && q.keys[n-1] == ctrlC && q.giveUp != nil {
		q.keys = q.keys[n-1:]
		q.giveUp()
	}
}

// deliver passes the keys on in order, until ctx ends.
func (q *queue) deliver(ctx context.Context, send func(context.Context, []byte) error) error {
	for ctx.Err() == nil {
		if q.len() == 0 {
			select {
			case <-q.added:
			case <-ctx.Done():
			}
		} else if err := q.sendBatch(ctx, send); err != nil {
			return err
		}
	}
	return nil
}

func (q *queue) sendBatch(ctx context.Context, send func(context.Context, []byte) error) error {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	q.mu.Lock()
	batch := q.keys[:min(len(q.keys), maxBatch)]
	q.giveUp = giveUp
	q.mu.Unlock()

	err := send(ctx, batch)
	q.mu.Lock()
	defer q.mu.Unlock()
	if ctx.Err() != nil {
		return nil //nolint:nilerr // It has been overtaken, or the attachment is over.
	}
	if err == nil {
		q.keys = q.keys[len(batch):]
		wake.Notify(q.taken)
	}
	return err
}

// drain waits for the queue to empty, as long as it keeps moving.
func (q *queue) drain() {
	for q.len() > 0 {
		select {
		case <-q.taken:
		case <-time.After(exitTimeout):
			return
		}
	}
}
