package oneshot

import (
	"cmp"
	"context"
	"io"
	"math"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
)

const (
	// copyBytes is the most that a streaming read claims before it has written that.
	copyBytes = 256 << 10

	// maxPieces bounds the writes that a read remembers for its Receipt. It is far more
	// than a socket has in flight.
	maxPieces = 1 << 16
)

// A Position is a place in a job's output: the number of bytes before it in each stream.
type Position struct{ Stdout, Stderr int64 }

// ReadOptions say where Job.Read starts, how long it waits, and how it delivers the output.
type ReadOptions struct {
	// Wait is how long to wait for the job to end. Running out ends nothing.
	Wait time.Duration

	// MaxTotal is as in Command.
	MaxTotal int

	// Stdout and Stderr, if both are set, get the output as it comes, in place of
	// the result, and with no limit but that of the spill files. They are written to
	// one at a time. What a write does not take stays unread.
	Stdout, Stderr io.Writer

	// Since, if set, is where to start, and the read then marks nothing as read. If the
	// output does not fit, the result has its start rather than its end, and More.
	Since *Position

	// Receipt is for a caller that learns only later whether the output has arrived, as one
	// that writes to a socket does. Once Read has returned, calling giveBack makes the output
	// unread again, except for the first arrived bytes that went to Stdout and Stderr together.
	Receipt interface {
		OnLoss(giveBack func(arrived int64))
	}
}

// Read returns the output that is unread, and the exit status if there is one by now.
// An error that is not ctx's, a writer's or [ErrInvalid] means that the job was lost.
// If ctx ends the call, the job goes on, and what was not delivered stays unread.
func (j *Job) Read(ctx context.Context, opts ReadOptions) (Result, error) {
	r, err := j.newRead(opts)
	if err != nil {
		return Result{JobID: j.id}, err
	}
	if opts.Receipt != nil && opts.Since == nil {
		opts.Receipt.OnLoss(r.giveBack)
	}
	result, err := r.run(ctx)
	result.TimedOut = opts.Wait > 0 && result.Exit == nil && err == nil
	return r.complete(result), err
}

// A read is one call's progress through a job's output.
type read struct {
	ReadOptions
	job            *Job
	stdout, stderr streamRead

	pieces    []piece // the last that were delivered, if there is a Receipt
	forgotten int64   // the bytes of those before them
}

// A streamRead is a read's progress through one stream.
type streamRead struct {
	capture    *capture
	writer     io.Writer
	started    bool
	from, next int64
	output     Output
	untold     int64 // the part of output.Omitted that an earlier read left out
}

// A piece is a part of a stream: bytes that are no longer held, and then bytes that are.
type piece struct {
	stream           *streamRead
	from, start, end int64
}

func (j *Job) newRead(opts ReadOptions) (*read, error) {
	r := &read{
		ReadOptions: opts, job: j,
		stdout: streamRead{capture: j.stdout, writer: opts.Stdout}, stderr: streamRead{capture: j.stderr, writer: opts.Stderr},
	}
	if since := opts.Since; since != nil {
		stdout, stderr := j.stdout.length(), j.stderr.length()
		if min(since.Stdout, since.Stderr) < 0 || since.Stdout > stdout || since.Stderr > stderr {
			return nil, fault.Errorf(ErrInvalid, "the position %d,%d is outside the output of %s, which ends at %d,%d", since.Stdout, since.Stderr, j.id, stdout, stderr)
		}
		r.stdout.advance(since.Stdout, since.Stdout)
		r.stderr.advance(since.Stderr, since.Stderr)
	}
	return r, nil
}

func (s *streamRead) advance(from, to int64) {
	if !s.started {
		s.started, s.from = true, from
	}
	s.next = to
}

func (r *read) streams() bool { return r.Stdout != nil && r.Stderr != nil }

// run waits and delivers. Its result lacks what complete adds.
func (r *read) run(ctx context.Context) (Result, error) {
	waiting, cancel := context.WithTimeout(ctx, r.Wait)
	defer cancel()
	for {
		var written <-chan struct{}
		if r.streams() {
			written = r.job.written.Next()
			if err := r.copy(ctx); err != nil {
				return Result{}, err
			}
		}
		select {
		case <-written:
			if waiting.Err() == nil {
				continue
			}
		case <-r.job.done:
		case <-waiting.Done():
		}
		return r.finish(ctx)
	}
}

// finish delivers the last of a read's output, with the job's state.
func (r *read) finish(ctx context.Context) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	ended := !r.job.running() // before the output, so that a result with an exit status has all of it
	var result Result
	var lost error
	if ended {
		result, lost = r.job.result, r.job.err
	}
	switch {
	case r.streams():
		if err := r.copy(ctx); err != nil {
			return Result{}, err
		}
	case r.Since != nil:
		result.More = r.page()
	default:
		r.take()
	}
	if ended && r.Since == nil {
		r.job.endRead.Store(new(time.Now()))
	}
	return result, lost
}

// complete adds the output and its place to a result.
func (r *read) complete(result Result) Result {
	result.Stdout, result.Stderr = r.stdout.result(), r.stderr.result()
	result.JobID = r.job.id
	result.From, result.Cursor = Position{r.stdout.from, r.stderr.from}, Position{r.stdout.next, r.stderr.next}
	return result
}

func (s *streamRead) result() Output {
	output := s.output
	if output.Omitted > 0 {
		var whole bool
		output.Spill, whole = s.capture.saved()
		output.Incomplete = output.Incomplete || !whole
	}
	return output
}

// stdoutShare is how many bytes of a result may be stdout. Each stream may have half of
// MaxTotal, and what the other leaves.
func (r *read) stdoutShare(stderr int64) (share, total int) {
	total = cmp.Or(max(r.MaxTotal, 0), math.MaxInt)
	return total - int(min(int64(total/2), int64(r.job.cmd.MaxOutput), stderr)), total
}

// take puts the end of what is unread in the result, and marks all of it as read.
func (r *read) take() {
	share, total := r.stdoutShare(r.job.stderr.unread())
	r.stdout.take(share)
	r.stderr.take(total - len(r.stdout.output.Text))
}

func (s *streamRead) take(limit int) {
	p, text := s.capture.takeEnd(limit)
	s.advance(p.from, p.end)
	s.untold = s.capture.takeUntold()
	s.output = Output{Text: text, Omitted: s.untold + p.start - p.from}
}

// page puts the start of what follows Since in the result, and reports whether there is more.
func (r *read) page() (more bool) {
	share, total := r.stdoutShare(r.job.stderr.length() - r.stderr.next)
	more = r.stdout.page(share)
	return r.stderr.page(total-len(r.stdout.output.Text)) || more
}

func (s *streamRead) page(limit int) (more bool) {
	end := s.capture.readable()
	p, text := s.capture.peek(s.next, end, min(limit, s.capture.limit))
	if p.start > p.from {
		skip := continuationLen(text)
		p.start, text = p.start+int64(skip), text[skip:]
	}
	if cut := partialRuneLen(text); p.end < end && cut < len(text) {
		p.end, text = p.end-int64(cut), text[:len(text)-cut]
	}
	s.advance(p.from, p.end)
	s.output = Output{Text: string(text), Omitted: p.start - p.from, Incomplete: p.start > p.from}
	return p.end < end
}

// copy writes all that there is by now and is still held, and counts the rest.
func (r *read) copy(ctx context.Context) error {
	for _, s := range []*streamRead{&r.stdout, &r.stderr} {
		for end := s.capture.readable(); !s.started || s.next < end; {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := r.copyPiece(s, end); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *read) copyPiece(s *streamRead, end int64) (err error) {
	next := s.capture.peek
	if r.Since == nil {
		next = s.capture.claim
		untold := s.capture.takeUntold()
		s.untold, s.output.Omitted = s.untold+untold, s.output.Omitted+untold
	}
	p, text := next(s.next, end, copyBytes)
	if len(text) > 0 {
		var n int
		if n, err = s.writer.Write(text); err != nil {
			if p.end = p.start + int64(n); r.Since == nil {
				s.capture.giveBack(p.end, 0)
			}
		}
	}
	s.advance(p.from, p.end)
	s.output.Omitted += p.start - p.from
	s.output.Incomplete = s.output.Omitted > 0
	if p.stream = s; r.Receipt != nil && p.from < p.end {
		r.remember(p)
	}
	return err
}

func (r *read) remember(p piece) {
	if len(r.pieces) == maxPieces {
		r.forgotten += r.pieces[0].end - r.pieces[0].start
		r.pieces = r.pieces[1:]
	}
	r.pieces = append(r.pieces, p)
}

// giveBack makes the output unread, from the first byte that has not arrived. The result
// has not arrived either, so the next one must count what this one left out before that byte.
func (r *read) giveBack(arrived int64) {
	r.job.endRead.Store(nil)
	for _, s := range []*streamRead{&r.stdout, &r.stderr} {
		switch {
		case !s.started:
		case !r.streams() || arrived < r.forgotten:
			s.capture.giveBack(s.from, s.untold)
		default:
			s.capture.giveBack(r.firstLost(s, arrived-r.forgotten))
		}
	}
}

// firstLost returns the offset of a stream's first byte that has not arrived, and how many
// the read has left out before it.
func (r *read) firstLost(s *streamRead, arrived int64) (offset, omitted int64) {
	offset, omitted = math.MaxInt64, s.output.Omitted
	for _, p := range r.pieces {
		n := min(arrived, p.end-p.start)
		switch arrived -= n; {
		case p.stream != s:
		case offset <= p.from:
			omitted -= p.start - p.from // The next read comes to this gap itself.
		case p.start+n < p.end:
			offset = p.start + n
		}
	}
	return offset, omitted
}
