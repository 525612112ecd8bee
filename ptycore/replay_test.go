package ptycore

import (
	"context"
	"io"
	"iter"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/pty"
	"github.com/ptyctl/ptyctl/spawn"
)

func TestTracesReplay(t *testing.T) {
	for file, traces := range readTraces(t) {
		for _, tr := range traces {
			t.Run(file+"/"+tr.name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					tr.replay(tr.open(t))
				})
			})
		}
	}
}

// open returns a session whose terminal plays the trace. It needs synctest's clock.
func (tr trace) open(t *testing.T) *driver {
	t.Helper()
	output, w := io.Pipe()
	p := &player{trace: tr, Reader: output, output: w, typed: make(chan string, 1<<12), calls: make(chan struct{}, len(tr.events))}
	p.life, p.stop = context.WithCancel(context.Background())
	go p.play()
	return drive(t, Options{Hook: tr.hook, Start: func(context.Context, spawn.Size) (Terminal, error) { return p, nil }})
}

// calls yields each call of the trace, and the words of its reply.
func (tr trace) calls() iter.Seq2[traceEvent, []string] {
	return func(yield func(traceEvent, []string) bool) {
		var call traceEvent
		for _, e := range tr.events {
			if e.isCall() {
				call = e
			} else if e.kind == "reply" && !yield(call, e.words) {
				return
			}
		}
	}
}

func (e traceEvent) isCall() bool { return e.kind == "send" || e.kind == "keys" || e.kind == "wait" }

// replay makes each call when the trace has come to it, and checks the reply.
func (tr trace) replay(d *driver) {
	d.t.Helper()
	for call, want := range tr.calls() {
		select {
		case <-d.term.(*player).calls:
		case <-time.After(patience):
			d.t.Fatalf("the session did not type all that comes before %q", call.words)
		}
		if got := replyWords(call.call(d)); !slices.Equal(got, want) {
			d.t.Errorf("%q: got %q, want %q", call.words, got, want)
		}
	}
}

// call makes the call that an event stands for.
func (e traceEvent) call(d *driver) Reply {
	d.t.Helper()
	timeout, _ := time.ParseDuration(e.words[0])
	opts := WaitOptions{Timeout: timeout}
	switch e.kind {
	case "send":
		return d.must(d.Send(d.t.Context(), e.words[1], SendOptions{WaitOptions: opts}))
	case "keys":
		return d.must(d.Keys(d.t.Context(), e.words[1:], opts))
	}
	return d.wait(opts)
}

// A player is a terminal that does what a trace says: it prints each output after
// its delay, waits for each input, and answers probes as the kernel did.
type player struct {
	pty.Opaque
	io.Reader
	trace  trace
	output *io.PipeWriter
	typed  chan string
	early  []string      // typed before the trace has come to it
	calls  chan struct{} // gets each call when the trace has come to it
	life   context.Context
	stop   context.CancelFunc

	mu      sync.Mutex
	tty     turn.TTYState
	known   bool  // tty was seen after the last input and output
	pending int   // bytes of input that the trace has not come to
	printed int64 // bytes of output
	exit    spawn.Exit
}

func (p *player) play() {
	for i, e := range p.trace.events {
		if e.kind != "in" {
			select {
			case <-time.After(e.delay):
			case <-p.life.Done():
				return
			}
		}
		switch e.kind {
		case "in":
			for piece := range slices.Chunk([]byte(e.words[0]), writeBytes) {
				if !p.awaitInput(string(piece)) {
					return
				}
			}
			p.advance(i, len(e.words[0]), 0)
		case "out":
			p.advance(i, 0, len(e.words[0]))
			_, _ = io.WriteString(p.output, e.words[0])
		case "tty":
			p.advance(i-1, 0, 0)
		case "exit":
			p.exit.Code, _ = strconv.Atoi(e.words[0])
			p.exit.Signal = e.words[1]
			p.output.Close()
		case "send", "keys", "wait":
			p.calls <- struct{}{}
		}
	}
}

// awaitInput reports whether the session has written input. An answer to a query races
// with the caller's input, so the order does not count.
func (p *player) awaitInput(input string) bool {
	for !slices.Contains(p.early, input) {
		select {
		case more := <-p.typed:
			p.early = append(p.early, more)
		case <-p.life.Done():
			return false
		}
	}
	i := slices.Index(p.early, input)
	p.early = slices.Delete(p.early, i, i+1)
	return true
}

// advance counts the input and output of event i, and takes the state that the
// kernel showed next, if it was asked before more input. That is known only if no output
// comes first, such as a background line that a test has added.
func (p *player) advance(i, in, out int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pending, p.printed, p.known = p.pending-in, p.printed+int64(out), false
	quiet := true
	for _, e := range p.trace.events[i+1:] {
		switch e.kind {
		case "tty":
			p.tty, p.known = parseTTY(e.words), quiet
			return
		case "out":
			quiet = false
		case "in", "exit":
			return
		}
	}
}

func (p *player) WriteContext(_ context.Context, input []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pending += len(input)
	p.typed <- string(input)
	return len(input), nil
}

func (p *player) Probe() (turn.TTYState, int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.known || p.pending > 0 {
		return p.tty, p.printed + 1 // More output is on its way.
	}
	return p.tty, p.printed
}

func (p *player) ReadTermios() (turn.TTYState, int64) {
	tty, output := p.Probe()
	return turn.TTYState{Discipline: tty.Discipline, Unread: tty.Unread}, output
}

func (p *player) Hangup(time.Duration) error {
	p.stop()
	return p.output.Close()
}

func (p *player) Sight() (turn.TTYState, int64) { return p.ReadTermios() }
func (p *player) Nonce() string                 { return p.trace.nonce }
func (p *player) Wait() spawn.Exit              { return p.exit }
func (*player) Resize(spawn.Size) error         { return nil }
func (*player) Signal(string) error             { return nil }
func (*player) LineLimit() (int, string)        { return 4000, "\x04" }
