package ptycore

import (
	"context"
	"io"
	"iter"
	"regexp"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/turn"
)

// followBytes bounds a page of Follow.
const followBytes = 256 << 10

// TailOptions say which output to read. The zero value reads the transcript,
// prompts and commands included, from where the last such call left off.
type TailOptions struct {
	// Reader names the position to read from and move. Each name has its own, so
	// one reader never takes output away from another.
	Reader string

	// Replies reads what Send, Keys and Wait would return next, and moves their position.
	Replies bool

	// Since reads from a cursor, Last reads the last lines, and Grep reads the
	// lines that match. They combine, and none of them moves a reader.
	Since *int64
	Last  int
	Grep  *regexp.Regexp

	// Raw reads the bytes as the program wrote them, rather than text.
	Raw bool

	// MaxLines and MaxBytes, if set, leave the rest unread, and set Reply.More.
	MaxLines, MaxBytes int

	// Output, if set, gets the output in place of Reply.Output, a piece at a time.
	Output io.Writer
}

// Tail reads output that is in the log now, without waiting.
func (s *Session) Tail(opts TailOptions) (Reply, error) {
	now := s.observe()
	v, all, err := s.planTail(opts, now)
	if err != nil {
		return Reply{}, err
	}
	page := func(from int64) turn.Span {
		return v.page(turn.Span{From: from, To: max(from, all.To)}, limit{opts.MaxBytes, opts.MaxLines})
	}
	if opts.Since != nil || opts.Last > 0 || opts.Grep != nil {
		return v.read(page(all.From), all.To, now.status, opts.Output)
	}

	r := reader{name: opts.Reader}
	if opts.Replies {
		r = replies
	}
	span, err := s.claim(r, page)
	if err != nil {
		return Reply{}, err
	}
	reply, err := v.read(span, all.To, now.status, opts.Output)
	if err != nil {
		s.unclaim(r, span)
	}
	return reply, err
}

// Follow yields the output a page at a time, as it comes, until the session has
// exited or ctx is done. It starts at the beginning, unless opts give a Since, a
// Last or a Reader, and moves no reader. The last reply's status is Exited.
func (s *Session) Follow(ctx context.Context, opts TailOptions) iter.Seq2[Reply, error] {
	return func(yield func(Reply, error) bool) {
		if opts.Reader != "" && opts.Since == nil {
			opts.Since, opts.Reader = new(s.position(reader{name: opts.Reader})), ""
		}
		if opts.MaxBytes == 0 {
			opts.MaxBytes = followBytes
		}
		for {
			s.mu.Lock()
			output := s.onOutput.next()
			s.mu.Unlock()

			reply, err := s.followOnce(ctx, opts)
			last := err != nil || reply.Status.Kind == Exited && !reply.More
			if (last || reply.Output != "" || reply.Dropped > 0) && !yield(reply, err) || last {
				return
			}
			if opts.Since, opts.Last = &reply.Cursor, 0; !reply.More {
				select {
				case <-output:
				case <-s.exited:
				case <-ctx.Done():
				}
			}
		}
	}
}

func (s *Session) followOnce(ctx context.Context, opts TailOptions) (Reply, error) {
	now := s.observe()
	v, all, err := s.planTail(opts, now)
	if err != nil {
		return Reply{}, err
	}
	if opts.Grep != nil && now.status.Kind != Exited { // A line is judged once it is whole.
		all.To, _ = s.log.lastLineEnd(all)
	}
	if err := ctx.Err(); err != nil {
		return Reply{}, err
	}
	return v.read(v.page(all, limit{opts.MaxBytes, opts.MaxLines}), all.To, now.status, opts.Output)
}

// planTail returns the view that opts ask for, and all that they ask of it.
func (s *Session) planTail(opts TailOptions, now observation) (view, turn.Span, error) {
	s.mu.Lock()
	all, end := turn.Span{To: s.whole()}, s.end
	s.mu.Unlock()
	v := view{session: s, grep: opts.Grep}
	switch {
	case min(opts.Last, opts.MaxLines, opts.MaxBytes) < 0:
		return v, all, fault.Errorf(ErrInvalid, "a number of lines or bytes cannot be negative")
	case len(opts.Reader) > maxNameLength:
		return v, all, fault.Errorf(ErrInvalid, "the reader's name is %d bytes long; the limit is %d", len(opts.Reader), maxNameLength)
	case opts.Since != nil && (*opts.Since < 0 || *opts.Since > end):
		return v, all, fault.Errorf(ErrInvalid, "cursor %d is outside the output of %s, which runs from 0 to %d", *opts.Since, s.id, all.To)
	case opts.Raw:
		v.kind = rawView
	case opts.Replies:
		v.kind, all.To = replyView, now.end
	}
	if opts.Since != nil {
		all = turn.Span{From: *opts.Since, To: max(*opts.Since, all.To)}
	}
	if opts.Last > 0 {
		all.From = min(max(all.From, s.log.bounds().From), all.To)
		all = v.tail(all, limit{lines: opts.Last})
	}
	return v, all, nil
}

func (v view) page(span turn.Span, bound limit) turn.Span {
	if bound == (limit{}) {
		return span
	}
	return v.head(span, bound)
}

// read makes the reply for a span of output that goes on until end.
func (v view) read(span turn.Span, end int64, status Status, w io.Writer) (Reply, error) {
	reply := Reply{SessionID: v.session.id, Status: status, Cursor: span.To, More: span.To < end}
	err := reply.deliver(w, func(emit func([]byte) error) (err error) {
		reply.Dropped, err = v.render(span, emit)
		if err == nil && v.kind == replyView && v.grep == nil && status.FullScreen && span.From < span.To && !reply.More {
			err = emitSome(emit, []byte(v.session.screenText()))
		}
		return err
	})
	return reply, err
}
