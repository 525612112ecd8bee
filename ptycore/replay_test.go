package ptycore

import (
	"context"
	"io"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/spawn"
)

func TestTracesReplay(t *testing.T) {
	for file, traces := range readTraces(t) {
		for _, tr := range traces {
			t.Run(file+"/"+tr.name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					tr.replay(t, func(_ *driver, got Reply, want []string) {
						if !slices.Equal(replyWords(got), want) {
							t.Errorf("got %q, want %q", replyWords(got), want)
						}
					})
				})
			})
		}
	}
}

// replay makes a trace's calls on a session whose terminal plays the trace, and
// hands each reply to check. It runs on synctest's clock.
func (tr trace) replay(t *testing.T, check func(d *driver, got Reply, want []string)) {
	t.Helper()
	output, w := io.Pipe()
	p := &player{t: t, trace: tr, Reader: output, output: w, typed: make(chan string, 1<<12), calls: make(chan int, len(tr.events))}
	p.life, p.stop = context.WithCancel(context.Background())
	go p.play()
	d := drive(t, Options{Hook: tr.hook, Start: func(context.Context, spawn.Size) (Terminal, error) { return p, nil }})
	for i, call := range tr.events {
		if call.kind != "send" && call.kind != "keys" && call.kind != "wait" {
			continue
		}
		select {
		case <-p.calls:
		case <-time.After(patience):
			t.Fatalf("the session did not type all that comes before %v", call)
		}
		timeout, _ := time.ParseDuration(call.words[0])
		opts := WaitOptions{Timeout: timeout}
		var reply Reply
		switch call.kind {
		case "send":
			reply = d.must(d.Send(t.Context(), call.words[1], SendOptions{WaitOptions: opts}))
		case "keys":
			reply = d.must(d.Keys(t.Context(), call.words[1:], opts))
		default:
			reply = d.wait(opts)
		}
		want := i + slices.IndexFunc(tr.events[i:], func(e traceEvent) bool { return e.kind == "reply" })
		check(d, reply, tr.events[want].words)
	}
}

// A player is a terminal that does what a trace says: it prints each output after
// its delay, waits for each input, and answers probes as the kernel did.
type player struct {
	io.Reader
	t      *testing.T
	trace  trace
	output *io.PipeWriter
	typed  chan string
	calls  chan int // gets each call when the trace has come to it
	life   context.Context
	stop   context.CancelFunc

	mu      sync.Mutex
	tty     turn.Sight
	known   bool  // tty was seen after the last input and output
	pending int   // bytes of input that the trace has not come to
	printed int64 // bytes of output
	exit    spawn.Exit
}

func (p *player) play() {
	var typed []string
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
			// An answer to a query races with the caller's input, so order does not count.
			for !slices.Contains(typed, e.words[0]) {
				select {
				case more := <-p.typed:
					typed = append(typed, more)
				case <-p.life.Done():
					p.t.Errorf("the session typed %q, and not %q", typed, e.words[0])
					return
				}
			}
			at := slices.Index(typed, e.words[0])
			typed = slices.Delete(typed, at, at+1)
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
			p.calls <- i
		}
	}
}

// advance counts the input and output of event i, and takes the state that the
// kernel showed next, if it was asked before more of either.
func (p *player) advance(i, in, out int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pending, p.printed, p.known = p.pending-in, p.printed+int64(out), false
	for _, e := range p.trace.events[i+1:] {
		switch e.kind {
		case "tty":
			p.tty, p.known = parseTTY(e.words), true
			return
		case "in", "out", "exit":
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

func (p *player) probe() (turn.Sight, int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.known || p.pending > 0 {
		return p.tty, p.printed + 1 // More output is on its way.
	}
	return p.tty, p.printed
}

func (p *player) glance() (turn.Sight, int64) {
	tty, output := p.probe()
	return turn.Sight{Discipline: tty.Discipline, Unread: tty.Unread}, output
}

func (p *player) Hangup(time.Duration) error {
	p.stop()
	return p.output.Close()
}

func (p *player) Sight() (turn.Sight, int64) { return p.glance() }
func (p *player) Nonce() string              { return p.trace.nonce }
func (p *player) Wait() spawn.Exit           { return p.exit }
func (*player) Resize(spawn.Size) error      { return nil }
func (*player) Signal(string) error          { return nil }
func (*player) working() bool                { return false }
func (*player) eofChar() byte                { return 4 }
func (*player) clearWay([]byte)              {}
