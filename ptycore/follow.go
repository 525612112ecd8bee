package ptycore

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/ptyctl/ptyctl/ptycore/internal/render"
)

// followBytes bounds a page of Follow.
const followBytes = 256 << 10

// Follow yields the output a page at a time, as it comes, until the session has
// exited, the Command that opts name has ended, or ctx is done. It starts at the
// beginning, unless opts give a Since, a Last or a Reader, and moves no reader. The
// last reply's status is that of the end.
func (s *Session) Follow(ctx context.Context, opts TailOptions) iter.Seq2[Reply, error] {
	return func(yield func(Reply, error) bool) {
		defer s.log.Hold()()
		f := follower{session: s, opts: opts}
		if f.opts.MaxBytes = cmp.Or(opts.MaxBytes, followBytes); opts.Reader != "" && opts.Since == nil {
			f.opts.Since, f.opts.Reader = new(s.readers.position(opts.Reader)), ""
		}
		for {
			output := s.tracker.output.Next()
			reply, final, err := f.next(ctx)
			last := err != nil || final && !reply.More
			if (last || reply.Output != "" || reply.Dropped > 0) && !yield(reply, err) || last {
				return
			}
			if !reply.More {
				select {
				case <-output:
				case <-s.life.exited:
				case <-f.lookAgain():
				case <-ctx.Done():
				}
			}
		}
	}
}

// A follower is the state of one Follow.
type follower struct {
	session *Session
	opts    TailOptions    // for the next page
	search  *render.Search // if context is wanted, which may span two pages
}

// next reads a page, and reports whether the output that it follows has come to an end.
func (f *follower) next(ctx context.Context) (reply Reply, final bool, err error) {
	s := f.session
	defer s.recoverAsError(&err)
	if err := cmp.Or(f.opts.check(), ctx.Err()); err != nil {
		return Reply{}, true, err
	}
	sel, err := s.selectOutput(f.opts)
	if err != nil {
		return Reply{}, true, err
	}
	if f.opts.Grep != nil && !sel.final { // A line is judged once it is whole.
		sel.span.To, _ = s.log.LastLineEnd(sel.span)
	}
	if f.opts.Context == 0 {
		reply, err = s.readPage(sel, sel.page(f.opts), f.opts.Output)
	} else {
		if f.search == nil {
			f.search = sel.newSearch(f.opts)
		}
		reply, err = s.searchPage(f.search, sel, f.opts, func(render.Match) bool { return true })
	}
	f.opts.Since, f.opts.Last, f.opts.Command = &reply.Cursor, 0, sel.command
	return reply, sel.final, err
}

// lookAgain returns a channel for the end of a command that no output may announce,
// as in a shell with no marks.
func (f *follower) lookAgain() <-chan time.Time {
	if f.opts.Command == 0 {
		return nil
	}
	return time.After(idlePause)
}
