package link

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A network joins a client to a server. The tests run on synctest's clock, so its waits cost nothing.
type network struct {
	handle Handler
	server atomic.Pointer[Server]
	down   atomic.Pointer[error]
	dials  atomic.Int32
	sent   atomic.Int64 // by the server

	// fault, if set, says after how many bytes a new stream fails in one direction, and whether it stalls.
	fault func() (after int64, stall bool)

	mu   sync.Mutex
	cuts []func()
}

func newNetwork(t *testing.T, handle Handler) *network {
	t.Helper()
	n := &network{handle: handle}
	n.server.Store(new(Server))
	t.Cleanup(func() { n.cut(); n.server.Load().Close() })
	return n
}

func (n *network) client(t *testing.T) *Client {
	t.Helper()
	c := NewClient(n.dial)
	t.Cleanup(c.Close)
	return c
}

func (n *network) dial(context.Context) (io.ReadWriteCloser, error) {
	if n.dials.Add(1); n.down.Load() != nil {
		return nil, *n.down.Load()
	}
	client, near := net.Pipe()
	far, server := net.Pipe()
	cut := func() { near.Close(); far.Close() }
	n.mu.Lock()
	defer n.mu.Unlock()
	n.cuts = append(n.cuts, cut)
	pass := func(to io.Writer, from io.Reader, after int64, stall bool) {
		if _, err := io.CopyN(to, from, after); err != nil || !stall {
			cut()
		}
	}
	up, down, stall := int64(1<<60), int64(1<<60), false
	if n.fault != nil {
		if up, stall = n.fault(); up%2 == 0 {
			up, down = down, up*40
		}
	}
	go pass(far, near, up, stall)
	go pass(writerFunc(func(p []byte) (int, error) { n.sent.Add(int64(len(p))); return near.Write(p) }), far, down, stall)
	go func() {
		defer server.Close()
		_ = n.server.Load().Serve(context.Background(), server, n.handle)
	}()
	return client, nil
}

func (n *network) cut() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, cut := range n.cuts {
		cut()
	}
}

func (n *network) goDown(err error) { n.down.Store(&err); n.cut() }

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func do(t *testing.T, c *Client, call Call) (string, error) {
	t.Helper()
	answer, err := c.Do(t.Context(), call)
	answer.Arrived()
	return string(answer.Body), err
}

func numbered(name string, lines int) []byte {
	var text []byte
	for i := range lines {
		text = fmt.Appendf(text, "%s %d\n", name, i)
	}
	return text
}

func TestEachCallRunsOnceAndItsOutputArrivesOnce(t *testing.T) {
	for seed := range uint64(5) {
		synctest.Test(t, func(t *testing.T) {
			var runs sync.Map
			n := newNetwork(t, func(_ context.Context, call *Incoming) []byte {
				name := string(call.Body)
				if _, again := runs.LoadOrStore(name, true); again {
					t.Errorf("seed %d: %s ran twice", seed, name)
				}
				call.OnLoss(func(int64) { t.Errorf("seed %d: %s gave its output back", seed, name) })
				_, _ = call.Output().Write(numbered(name, 500))
				_, _ = call.Stderr().Write([]byte(name))
				return call.Body
			})
			random := rand.New(rand.NewPCG(seed, 0))
			n.fault = func() (int64, bool) { return random.Int64N(1000), random.IntN(2) == 0 }
			c := n.client(t)
			var callers sync.WaitGroup
			for caller := range 4 {
				callers.Go(func() {
					for i := range 20 {
						var output, stderr bytes.Buffer
						name := fmt.Sprint(caller, "-", i)
						got, err := do(t, c, Call{Body: []byte(name), Output: &output, Stderr: &stderr})
						if err != nil || got != name || stderr.String() != name || !bytes.Equal(output.Bytes(), numbered(name, 500)) {
							t.Errorf("seed %d: %s gave %q, %d bytes of output, stderr %q, %v", seed, name, got, output.Len(), &stderr, err)
						}
					}
				})
			}
			callers.Wait()
			for c.mu.Lock(); len(c.calls) > 0; c.mu.Lock() { // until the server has heard that all arrived
				next := c.forgotten.Next()
				c.mu.Unlock()
				<-next
			}
			c.mu.Unlock()
			if n.dials.Load() < 5 {
				t.Errorf("seed %d: only %d streams were used", seed, n.dials.Load())
			}
		})
	}
}

func TestASlowReaderHoldsUpOnlyItsOwnCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNetwork(t, func(_ context.Context, call *Incoming) []byte {
			size, _ := strconv.Atoi(string(call.Body))
			_, _ = call.Output().Write(make([]byte, size))
			return nil
		})
		c, release := n.client(t), make(chan struct{})
		var read atomic.Int64
		go func() {
			_, _ = do(t, c, Call{Body: []byte("8000000"), Output: writerFunc(func(p []byte) (int, error) {
				<-release
				read.Add(int64(len(p)))
				return len(p), nil
			})})
		}()
		time.Sleep(time.Minute)
		if _, err := do(t, c, Call{Body: []byte("5"), Output: io.Discard}); err != nil || n.sent.Load() > window*11/10 || n.dials.Load() != 1 {
			t.Errorf("beside a blocked reader: %v, with %d bytes sent on %d streams", err, n.sent.Load(), n.dials.Load())
		}
		close(release)
		if synctest.Wait(); read.Load() != 8000000 {
			t.Errorf("it read %d bytes in the end", read.Load())
		}
	})
}

func TestACallThatWasNeverSentNeverRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ran []string
		n := newNetwork(t, func(_ context.Context, call *Incoming) []byte {
			ran = append(ran, fmt.Sprint(string(call.Body), " ", call.Waited >= 3*time.Second))
			return nil
		})
		n.goDown(errors.New("no route"))
		c, began := n.client(t), time.Now()
		_, err := do(t, c, Call{Body: []byte("late"), Deadline: began.Add(5 * time.Second)})
		if failed, ok := errors.AsType[*Error](err); !ok || failed.Sent || err.Error() != "no route" || time.Since(began) != 5*time.Second {
			t.Errorf("after %v: %#v", time.Since(began), err)
		}
		time.AfterFunc(3*time.Second, func() { n.down.Store(nil) })
		if _, err := do(t, c, Call{Body: []byte("patient"), Deadline: time.Now().Add(5 * time.Second)}); err != nil || fmt.Sprint(ran) != "[patient true]" {
			t.Errorf("ran %v, %v", ran, err)
		}
	})
}

// answerAfterACut makes a server whose first call takes the link down after three bytes have arrived.
func answerAfterACut(t *testing.T) (n *network) {
	t.Helper()
	givenBack := new(atomic.Int64)
	n = newNetwork(t, func(_ context.Context, call *Incoming) []byte {
		if len(call.Body) == 0 {
			return fmt.Append(nil, givenBack.Load())
		}
		call.OnLoss(func(arrived int64) { time.Sleep(time.Second); givenBack.Store(arrived) })
		_, _ = io.WriteString(call.Output(), "one")
		time.Sleep(time.Millisecond)
		n.goDown(errors.New("no route"))
		_, _ = io.WriteString(call.Output(), "two")
		return nil
	})
	return n
}

func TestOutputThatDidNotArriveIsGivenBackBeforeTheNextCall(t *testing.T) {
	for _, restart := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			n := answerAfterACut(t)
			c := n.client(t)
			_, err := do(t, c, Call{Body: []byte("read"), Output: io.Discard, Deadline: time.Now().Add(time.Second)})
			if failed, ok := errors.AsType[*Error](err); !ok || !failed.Sent {
				t.Errorf("the call gave %#v", err)
			}
			if restart {
				c.Close()
				c = n.client(t)
			}
			n.down.Store(nil)
			if got, err := do(t, c, Call{}); got != "3" || err != nil {
				t.Errorf("restart %v: the next call saw %s bytes as arrived, %v", restart, got, err)
			}
		})
	}
}

func TestCloseWaitsForAnAnswerToBeSettled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNetwork(t, func(_ context.Context, call *Incoming) []byte {
			call.OnLoss(func(int64) { t.Error("what had arrived was given back") })
			return nil
		})
		c := n.client(t)
		answer, _ := c.Do(t.Context(), Call{})
		time.AfterFunc(beat/2, answer.Arrived)
		c.Close()
		n.client(t)
		time.Sleep(beat)
	})
}

func TestACallThatTheServerHasForgottenIsNotRunAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := answerAfterACut(t)
		time.AfterFunc(time.Second, func() { n.server.Swap(new(Server)).Close(); n.down.Store(nil) })
		var output strings.Builder
		_, err := do(t, n.client(t), Call{Body: []byte("read"), Output: &output})
		if failed, ok := errors.AsType[*Error](err); !ok || !failed.Sent || output.String() != "one" {
			t.Errorf("got %q, %#v", &output, err)
		}
		time.Sleep(time.Minute)
	})
}

func TestAForgottenCallIsNotRunAgainEvenIfTheNewsIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runs atomic.Int32
		n := newNetwork(t, func(ctx context.Context, _ *Incoming) []byte { runs.Add(1); <-ctx.Done(); return nil })
		c := NewClient(func(ctx context.Context) (io.ReadWriteCloser, error) {
			conn, err := n.dial(ctx)
			if n.dials.Load() != 2 {
				return conn, err
			}
			return struct { // The server hears the hello, and its answer is lost.
				io.Reader
				io.WriteCloser
			}{readerFunc(func([]byte) (int, error) { time.Sleep(time.Millisecond); return 0, io.EOF }), conn}, err
		})
		defer c.Close()
		time.AfterFunc(time.Second/2, n.server.Load().Close)
		_, err := do(t, c, Call{Deadline: time.Now().Add(time.Second)})
		if failed, ok := errors.AsType[*Error](err); !ok || !failed.Sent || runs.Load() != 1 {
			t.Errorf("got %v after %d runs", err, runs.Load())
		}
	})
}

func TestAnEarlierClientThatOnlyLooksIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running atomic.Int32
		n := newNetwork(t, func(ctx context.Context, call *Incoming) []byte {
			call.OnlyLooks()
			running.Add(1)
			defer running.Add(-1)
			<-ctx.Done()
			return nil
		})
		earlier := n.client(t)
		var failed atomic.Bool
		go func() { _, _ = earlier.Do(t.Context(), Call{}); failed.Store(true) }()
		time.Sleep(time.Second)
		n.client(t)
		time.Sleep(time.Second)
		n.goDown(errors.New("asleep"))
		time.Sleep(time.Hour)
		n.down.Store(nil)
		if time.Sleep(time.Hour); failed.Load() || running.Load() != 1 {
			t.Errorf("after a break: failed %v, %d calls run", failed.Load(), running.Load())
		}
		earlier.Close()
		if time.Sleep(2 * returnTime); running.Load() != 0 {
			t.Error("the call of a client that has left still runs")
		}
	})
}

func TestARefusalIsNotTriedAgainUnasked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNetwork(t, func(context.Context, *Incoming) []byte { return nil })
		n.goDown(ErrRefused)
		c := n.client(t)
		time.Sleep(time.Hour)
		if _, err := do(t, c, Call{}); !errors.Is(err, ErrRefused) {
			t.Errorf("got %v", err)
		}
		if time.Sleep(time.Hour); n.dials.Load() != 2 {
			t.Errorf("%d attempts, for the start and one call", n.dials.Load())
		}
		n.goDown(ErrGone)
		for range 2 {
			if _, err := do(t, c, Call{}); !errors.Is(err, ErrGone) || n.dials.Load() != 3 {
				t.Errorf("got %v after %d attempts", err, n.dials.Load())
			}
		}
	})
}

func TestGarbageFailsTheCallAtOnce(t *testing.T) {
	greeting := frame{kind: kindHello, payload: []byte(`{"protocol":1,"epoch":"e"}`)}.appendTo(nil)
	damaged := frame{kind: kindResult, call: 1, payload: []byte("result")}.appendTo(nil)
	damaged[headerSize]++
	var flood []byte
	for offset := int64(0); offset <= window; offset += maxChunk {
		flood = frame{kind: kindOutput, call: 1, offset: offset, payload: make([]byte, maxChunk)}.appendTo(flood)
	}
	after := func(f frame) []byte { return f.appendTo(bytes.Clone(greeting)) }
	for name, garbage := range map[string][]byte{
		"text":             []byte("Welcome!\n"),
		"another version":  frame{kind: kindHello, payload: []byte(`{"protocol":99}`)}.appendTo(nil),
		"a huge frame":     append(bytes.Clone(greeting), append([]byte{byte(kindResult)}, bytes.Repeat([]byte{0xFF}, 20)...)...),
		"a damaged frame":  append(bytes.Clone(greeting), damaged...),
		"a call":           after(frame{kind: kindCall, call: 1, payload: []byte("12345678exec")}),
		"another's answer": after(frame{kind: kindResult, call: 7}),
		"a gap":            after(frame{kind: kindOutput, call: 1, offset: 5, payload: []byte("x")}),
		"unasked stderr":   after(frame{kind: kindStderr, call: 1, payload: []byte("x")}),
		"a flood":          append(bytes.Clone(greeting), flood...),
	} {
		synctest.Test(t, func(t *testing.T) {
			c := NewClient(func(context.Context) (io.ReadWriteCloser, error) {
				time.Sleep(time.Millisecond)
				near, far := net.Pipe()
				go func() { _, _ = io.Copy(io.Discard, far) }()
				go func() { _, _ = far.Write(garbage) }()
				return near, nil
			})
			defer c.Close()
			began := time.Now()
			slow := writerFunc(func(p []byte) (int, error) { time.Sleep(time.Until(began.Add(time.Second / 2))); return len(p), nil })
			if _, err := do(t, c, Call{Output: slow}); !errors.Is(err, ErrMalformed) || time.Since(began) > time.Second {
				t.Errorf("%s: %v after %v", name, err, time.Since(began))
			}
		})
	}
}

func TestAServerThatBeatsAndNeverAnswersIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNetwork(t, func(ctx context.Context, _ *Incoming) []byte { <-ctx.Done(); return nil })
		if _, err := do(t, n.client(t), Call{Deadline: time.Now()}); err == nil || !strings.Contains(err.Error(), "does not answer") {
			t.Errorf("got %v", err)
		}
	})
}
