package conhost

import (
	"bytes"
	"context"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	// frameInterval is the renderer's sleep of 8 ms, as the timer of Windows rounds it.
	frameInterval = 16 * time.Millisecond
	// maxBacklog is how many unread writes stop the program, as a full pipe does.
	maxBacklog = 32
	// maxReplies is how many answers are kept for a program that takes no input.
	maxReplies = 256
)

// A Terminal is a running program, with the contract of ptycore.Terminal.
type Terminal interface {
	Read([]byte) (int, error)
	WriteContext(context.Context, []byte) (int, error)
	Resize(spawn.Size) error
	Signal(string) error
	Wait() spawn.Exit
	Hangup(time.Duration) error
}

// Wrap puts a console between inner, which has the given size, and the caller.
// A Read returns one write of the console, or several if the reader is far
// behind. The console's goroutines end when inner's output does.
func Wrap(inner Terminal, size spawn.Size, generation Generation) Terminal {
	t := &terminal{Terminal: inner, wake: make(chan struct{}, 1), replies: make(chan string, maxReplies)}
	t.changed.L = &t.mu
	t.console = newConsole(size, generation, t.send, t.reply)
	go t.run()
	return t
}

type terminal struct {
	Terminal
	wake    chan struct{} // asks for a frame
	replies chan string

	mu      sync.Mutex
	changed sync.Cond
	console *console
	unread  [][]byte
	hungUp  bool
	err     error // why the output ended
}

func (t *terminal) run() {
	ctx, cancel := context.WithCancel(context.Background())
	var helpers sync.WaitGroup
	helpers.Go(func() { t.paintFrames(ctx) })
	helpers.Go(func() { t.typeReplies(ctx) })
	err := t.readProgram()
	cancel()
	helpers.Wait()

	t.mu.Lock()
	defer t.mu.Unlock()
	t.console.close()
	t.err = err
	t.changed.Broadcast()
}

func (t *terminal) readProgram() error {
	p := make([]byte, 4096)
	for {
		n, err := t.Terminal.Read(p)
		t.mu.Lock()
		for len(t.unread) > maxBacklog && !t.hungUp {
			t.changed.Wait()
		}
		t.console.write(p[:n])
		t.requestFrame()
		t.mu.Unlock()
		if err != nil {
			return err
		}
	}
}

func (t *terminal) requestFrame() {
	if t.console.changed {
		wake.Notify(t.wake)
	}
}

// paintFrames paints as soon as something changes, and then rests.
func (t *terminal) paintFrames(ctx context.Context) {
	for {
		select {
		case <-t.wake:
		case <-ctx.Done():
			return
		}
		t.mu.Lock()
		t.console.tick()
		t.mu.Unlock()
		select {
		case <-time.After(frameInterval):
		case <-ctx.Done():
			return
		}
	}
}

func (t *terminal) typeReplies(ctx context.Context) {
	for {
		select {
		case reply := <-t.replies:
			_, _ = t.Terminal.WriteContext(ctx, []byte(reply)) // fails only once nobody is left to read it
		case <-ctx.Done():
			return
		}
	}
}

func (t *terminal) reply(text string) {
	select {
	case t.replies <- text:
	default:
	}
}

func (t *terminal) send(p []byte) {
	t.unread = append(t.unread, bytes.Clone(p))
	t.changed.Broadcast()
}

func (t *terminal) Read(p []byte) (n int, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for len(t.unread) == 0 {
		if t.err != nil {
			return 0, t.err
		}
		t.changed.Wait()
	}
	for n < len(p) && (n == 0 || len(t.unread) > maxBacklog) {
		copied := copy(p[n:], t.unread[0])
		n += copied
		if t.unread[0] = t.unread[0][copied:]; len(t.unread[0]) == 0 {
			t.unread = t.unread[1:]
		}
	}
	t.changed.Broadcast()
	return n, nil
}

func (t *terminal) WriteContext(ctx context.Context, p []byte) (int, error) {
	t.mu.Lock()
	generation, appCursor := t.console.generation, t.console.appCursor
	t.mu.Unlock()
	if generation != Windows10 {
		return t.Terminal.WriteContext(ctx, p)
	}
	keys, ends := knownKeys(p, appCursor)
	n, err := t.Terminal.WriteContext(ctx, keys)
	switch {
	case err == nil:
		return len(p), nil
	case n == 0:
		return 0, err
	}
	return ends[n-1], err
}

func (t *terminal) Resize(size spawn.Size) error {
	// The lock keeps the program's answer to the new size behind the reflow.
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.Terminal.Resize(size); err != nil {
		return err
	}
	t.console.resize(size)
	t.requestFrame()
	return nil
}

func (t *terminal) Hangup(grace time.Duration) error {
	err := t.Terminal.Hangup(grace)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hungUp = true
	t.changed.Broadcast()
	return err
}
