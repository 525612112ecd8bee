package attach

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	// maxQueued bounds what is held for a program that reads no input.
	maxQueued = 64 << 20

	// maxBatch is small enough that a slow program is seen to make progress.
	maxBatch = 16 << 10
)

// A queue holds typed bytes until the session has taken them.
type queue struct {
	added, taken chan struct{}

	mu   sync.Mutex
	keys []byte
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
	notify(q.added)
	return nil
}

// deliver passes the keys on in order, until ctx ends.
func (q *queue) deliver(ctx context.Context, send func(context.Context, []byte) error) error {
	for {
		q.mu.Lock()
		batch := q.keys[:min(len(q.keys), maxBatch)]
		q.mu.Unlock()
		if len(batch) == 0 {
			select {
			case <-q.added:
				continue
			case <-ctx.Done():
				return nil
			}
		}
		if err := send(ctx, batch); err != nil {
			return err
		}
		q.mu.Lock()
		q.keys = q.keys[len(batch):]
		q.mu.Unlock()
		notify(q.taken)
	}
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

// notify wakes the receiver of c, now or when it next waits.
func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
