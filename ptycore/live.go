package ptycore

import (
	"bytes"
	"context"
	"math"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/ptycore/internal/render"
)

const (
	// livePause spaces the steps of live output. A quick command is over before the first.
	livePause = 30 * time.Millisecond

	// liveStepBytes is about how much of the log one step takes.
	liveStepBytes = 64 << 10

	// liveShare is the part of MaxBytes, as a divisor, that is written before the reply.
	// The head that is kept of a long output is seldom shorter.
	liveShare = 3

	// maxCheckpoints is more steps than are ever on their way to a caller that reads.
	maxCheckpoints = 1 << 12
)

// A liveOutput writes a call's output while the call waits. It has a goroutine of its own,
// and only looks, so that neither it nor a slow reader changes how the wait ends.
type liveOutput struct {
	call    *call
	allowed atomic.Int64  // the wait has found no reason to end before this offset
	wake    chan struct{} // after that has grown
	stop    context.CancelFunc
	done    chan struct{}

	mu      sync.Mutex
	claimed turn.Spans
	stopped bool // the goroutine may claim no more

	// The rest is the goroutine's, and the call's once that is done.
	progress    render.Progress
	head        []byte // with MaxBytes, the settled text
	tentative   []byte // the end of what has been written, which may yet be taken back
	written     int64
	checkpoints []checkpoint
	replied     bool
	err         error
}

// A checkpoint says that a reader who has had written bytes has had the log up to offset.
type checkpoint struct {
	written, offset int64

	// repeats bounds how many of the bytes up to the next checkpoint are not new text.
	repeats int64
}

// allRepeats is the repeats of bytes that cannot be traced to the log.
const allRepeats = math.MaxInt64 / 2

func (c *call) startLive(ctx context.Context) *liveOutput {
	l := &liveOutput{call: c, wake: make(chan struct{}, 1), done: make(chan struct{}), checkpoints: make([]checkpoint, 1)}
	if c.opts.Exit && c.opts.Until == nil { // Such a wait does not observe.
		l.allow(math.MaxInt64)
	}
	ctx, l.stop = context.WithCancel(ctx)
	go func() {
		defer close(l.done)
		c.session.contain(func() { l.follow(ctx) })
	}()
	return l
}

// allow lets the output be written up to an offset.
func (l *liveOutput) allow(offset int64) {
	if offset > l.allowed.Load() {
		l.allowed.Store(offset)
		wake.Notify(l.wake)
	}
}

func (l *liveOutput) follow(ctx context.Context) {
	s := l.call.session
	for reached := int64(0); ; {
		if !wake.Sleep(ctx, livePause) {
			return
		}
		output := s.tracker.output.Next()
		for limit := min(l.allowed.Load(), s.lookLimit()); reached < limit; {
			from := max(reached, s.readers.replies.Position())
			if reached = limit; limit-from > liveStepBytes {
				if end, found := s.log.LastLineEnd(turn.Span{From: from, To: from + liveStepBytes}); found {
					reached = end
				}
			}
			if ctx.Err() != nil || !l.step(ctx, reached) {
				return
			}
		}
		select {
		case <-output:
		case <-l.wake:
		case <-ctx.Done():
		}
	}
}

// claim takes the call's output up to limit, and returns all that it has taken. The last
// claim is the reply's.
func (l *liveOutput) claim(limit int64, last bool) []turn.Span {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s := l.call.session; !l.stopped {
		except := s.calls.othersOutput(l.call)
		if all := l.claimed.All(); len(all) > 0 { // What somebody gives back there is too late for its place.
			except.Add(turn.Span{To: all[len(all)-1].To})
		}
		s.index.Freeze(limit)
		for _, span := range s.readers.replies.Claim(limit, except) {
			l.claimed.Add(span)
		}
	}
	l.stopped = l.stopped || last
	return slices.Clone(l.claimed.All())
}

// step writes the text up to limit, and reports whether more may follow before the reply.
func (l *liveOutput) step(ctx context.Context, limit int64) bool {
	spans, maxBytes := clip(l.claim(limit, false), limit), l.call.opts.MaxBytes
	if len(spans) == 0 {
		return true
	}
	view, span := l.call.session.viewOf(render.Replies, spans, 0)
	text, err := l.progress.Advance(ctx, view, span, func(settled []byte) (err error) {
		if maxBytes > 0 {
			l.head = append(l.head, settled...)
		} else {
			_, err = l.Write(settled)
		}
		return err
	})
	text = slices.Concat(l.head, text)
	if err != nil || maxBytes > 0 && len(text) > maxBytes/liveShare || l.revise(text) != nil {
		return false
	}
	l.addCheckpoint()
	return true
}

func (l *liveOutput) addCheckpoint() {
	if l.progress.Dropped > 0 { // Only a reply tells of that, so without one it must be found again.
		return
	}
	if n := len(l.checkpoints); l.checkpoints[n-1].written == l.written {
		l.checkpoints = l.checkpoints[:n-1]
	} else if n == maxCheckpoints {
		l.checkpoints[0].repeats = allRepeats
		l.checkpoints = slices.Delete(l.checkpoints, 1, n/2)
	}
	l.checkpoints = append(l.checkpoints, checkpoint{written: l.written, offset: l.progress.End})
}

// Write takes text that is final. Some of it may have been written tentatively.
func (l *liveOutput) Write(text []byte) (int, error) {
	if rest, ok := bytes.CutPrefix(l.tentative, text); ok {
		l.tentative = rest
		return len(text), l.err
	}
	err := l.revise(text)
	l.tentative = nil
	return len(text), err
}

// revise writes what turns the tentative text into another.
func (l *liveOutput) revise(text []byte) error {
	same := 0
	for same < min(len(text), len(l.tentative)) && text[same] == l.tentative[same] {
		same++
	}
	for same > 0 && same < len(text) && !utf8.RuneStart(text[same]) {
		same--
	}
	back := len(l.tentative) - same
	l.checkpoints[len(l.checkpoints)-1].repeats += 2 * int64(back)
	if edit := append(bytes.Repeat([]byte{'\b'}, back), text[same:]...); len(edit) > 0 && l.err == nil {
		var n int
		n, l.err = l.call.opts.Output.Write(edit)
		l.written += int64(n)
	}
	l.tentative = text
	return l.err
}

// deliverRest is claimAndDeliver for a call whose output has begun.
func (l *liveOutput) deliverRest(ctx context.Context, deadline time.Time, now observation) (Reply, []turn.Span, error) {
	s, opts := l.call.session, l.call.opts
	spans := l.claim(now.limit, true)
	l.call.stopSending()
	left := time.Until(deadline) // A slow reader does not use up the time.
	l.stop()
	<-l.done

	opts.Output = l
	reply, err := s.deliverAfter(ctx, time.Now().Add(left), now, spans, opts, &l.progress)
	if opts.MaxBytes > 0 && (reply.Omitted != nil || err != nil) {
		l.checkpoints[len(l.checkpoints)-1].repeats = allRepeats
	}
	if err == nil {
		err = l.revise(nil)
	}
	if l.replied = err == nil; l.replied {
		s.readers.replies.GiveBack(spans, reply.Cursor)
		l.claimed.Remove(turn.Span{From: reply.Cursor, To: math.MaxInt64})
	}
	return reply, spans, err
}

// end gives back what has not reached the caller, now or when that is known. err is the call's.
func (l *liveOutput) end(err error) {
	l.stop()
	<-l.done
	if late, ok := l.call.opts.Output.(interface{ OnLoss(func(arrived int64)) }); ok {
		late.OnLoss(func(arrived int64) { l.call.session.contain(func() { l.giveBack(arrived) }) })
	} else if err != nil {
		l.giveBack(l.written)
	}
}

func (l *liveOutput) giveBack(arrived int64) {
	s, spans := l.call.session, l.claimed.All()
	next := sort.Search(len(l.checkpoints), func(i int) bool { return l.checkpoints[i].written > arrived })
	last := l.checkpoints[max(next-1, 0)]
	view, span := s.viewOf(render.Replies, spans, 0)
	span.From = max(span.From, last.offset)
	if s.readers.replies.GiveBack(spans, view.OffsetOf(span, max(arrived-last.written-last.repeats, 0))); l.replied {
		s.calls.forgetTurn()
	}
}
