package ptycore

import (
	"context"
	"io"
	"regexp"
	"time"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/render"
)

// tailScreenTime is how long a Tail of the replies waits for a screen that is slow to draw.
const tailScreenTime = 2 * time.Second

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

	// Before, with any of those or Command, leaves out what lies from this cursor on.
	Before *int64

	// Command reads the output of the command with that number, as a reply gives it,
	// and with the status of its end. A negative number counts from the last, which
	// is -1. It combines with those three, and moves no reader either.
	Command CommandNumber

	// Context is how many lines, up to 1,000, to give on each side of a line that Grep
	// matches. See [Session.Search].
	Context int

	// Raw reads the bytes as the program wrote them, rather than text.
	Raw bool

	// MaxLines and MaxBytes, if set, leave the rest unread, and set Reply.More.
	MaxLines, MaxBytes int

	// Output, if set, gets the output in place of Reply.Output, a piece at a time,
	// as in WaitOptions.
	Output io.Writer
}

// Tail reads output that is in the log now, without waiting.
func (s *Session) Tail(opts TailOptions) (reply Reply, err error) {
	if opts.Context > 0 {
		found, err := s.Search(opts)
		return found.Reply, err
	}
	defer s.recoverAsError(&err)
	defer s.log.Hold()()
	if err := opts.check(); err != nil {
		return Reply{}, err
	}
	if opts.Since == nil && opts.Last == 0 && opts.Grep == nil && opts.Command == 0 {
		return s.readUnread(opts)
	}
	sel, err := s.selectOutput(opts)
	if err != nil {
		return Reply{}, err
	}
	return s.readPage(sel, sel.page(opts), opts.Output)
}

// Rewind returns the cursor from which Tail would read the last MaxLines and MaxBytes of
// what opts select, for a caller that pages backwards. With neither limit, that is the
// first of it that the log still has.
func (s *Session) Rewind(opts TailOptions) (cursor int64, err error) {
	defer s.recoverAsError(&err)
	defer s.log.Hold()()
	if err := opts.check(); err != nil {
		return 0, err
	}
	sel, err := s.selectOutput(opts)
	if err != nil {
		return 0, err
	}
	sel.span.From = min(max(sel.span.From, s.log.Bounds().From, s.index.Start()), sel.span.To)
	if opts.limit() == (render.Limit{}) {
		return sel.span.From, nil
	}
	return sel.view.Last(context.Background(), sel.span, opts.limit()).From, nil
}

func (o TailOptions) check() error {
	switch {
	case min(o.Last, o.MaxLines, o.MaxBytes, o.Context) < 0:
		return fault.Errorf(ErrInvalid, "a number of lines or bytes cannot be negative")
	case len(o.Reader) > maxNameLength:
		return fault.Errorf(ErrInvalid, "the reader's name is %d bytes long; the limit is %d", len(o.Reader), maxNameLength)
	case o.Context > maxContext:
		return fault.Errorf(ErrInvalid, "%d lines of context are too many; the limit is %d", o.Context, maxContext)
	case o.Context > 0 && o.Grep == nil:
		return fault.Errorf(ErrInvalid, "lines of context need a pattern to search for")
	}
	return nil
}

func (o TailOptions) kind() render.Kind {
	switch {
	case o.Raw:
		return render.Raw
	case o.Replies || o.Command != 0:
		return render.Replies
	}
	return render.Transcript
}

func (o TailOptions) limit() render.Limit { return render.Limit{Bytes: o.MaxBytes, Lines: o.MaxLines} }

// A selection is the output that some TailOptions ask for, before limits.
type selection struct {
	view    render.View
	span    turn.Span
	start   int64 // of the span, before Last
	status  Status
	command CommandNumber // the number of the one that was asked for
	final   bool          // the span will not grow
}

func (s *Session) selectOutput(opts TailOptions) (selection, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lookTime)
	defer cancel()
	now := s.look()
	sel := selection{view: s.view(opts.kind()), span: turn.Span{To: now.Whole}, status: s.checkedStatus(ctx, now), final: now.Exited}
	if opts.Since != nil && (*opts.Since < 0 || *opts.Since > now.End) {
		return sel, fault.Errorf(ErrInvalid, "cursor %d is outside the output of %s, which runs from 0 to %d", *opts.Since, s.ID(), now.Whole)
	}
	if opts.Command != 0 {
		command, err := s.command(opts.Command)
		if err != nil {
			return sel, err
		}
		command = s.asOf(now, command)
		if sel.span, sel.command = command.Output, CommandNumber(command.Number); !command.Running() {
			sel.status, sel.final = s.commandStatus(command), true
		} else if command.Number != now.LastEnded+1 || now.status.Kind == Prompt { // It began after the look.
			sel.status = Status{Kind: Running}
		}
	}
	if sel.view.Kind == render.Replies {
		sel.span.To = min(sel.span.To, s.lookLimit())
		s.index.Freeze(sel.span.To)
	}
	if opts.Since != nil {
		sel.span.From = max(sel.span.From, *opts.Since)
	}
	if opts.Before != nil {
		sel.span.To = min(sel.span.To, *opts.Before)
	}
	sel.view.Grep, sel.span.To, sel.start = opts.Grep, max(sel.span.From, sel.span.To), sel.span.From
	if opts.Last > 0 {
		sel.span.From = min(max(sel.span.From, s.log.Bounds().From), sel.span.To)
		sel.span = sel.view.Last(context.Background(), sel.span, render.Limit{Lines: opts.Last})
	}
	return sel, nil
}

// page returns the start of a selection, as far as opts' limits allow.
func (sel selection) page(opts TailOptions) turn.Span {
	if opts.limit() == (render.Limit{}) {
		return sel.span
	}
	return sel.view.First(context.Background(), sel.span, opts.limit())
}

// readUnread reads a page from a reader's place, and moves the reader.
func (s *Session) readUnread(opts TailOptions) (reply Reply, err error) {
	reader, others := &s.readers.replies, new(turn.Spans)
	var now observation
	if opts.Replies { // It stands in for a Wait.
		now, others = s.commit(), s.calls.othersOutput(nil)
		s.index.Freeze(now.limit)
	} else if reader, err = s.reader(opts.Reader); err != nil {
		return Reply{}, err
	} else {
		now = s.look()
	}
	if opts.kind() != render.Replies {
		now.limit = now.Whole
	}
	ctx, cancel := context.WithTimeout(context.Background(), lookTime)
	defer cancel()
	sel := selection{status: s.checkedStatus(ctx, now)}
	for { // Another caller may take some of the page while it is being measured.
		unread := reader.Unread(now.limit, others)
		sel.view, sel.span = s.viewOf(opts.kind(), unread, max(now.limit, reader.Position()))
		page := sel.page(opts)
		if claimed := clip(unread, page.To); reader.ClaimExactly(claimed) {
			reply, err = s.readPage(sel, page, opts.Output)
			claim := claim{s, reader, opts.kind(), claimed}
			if claim.giveBackLoss(opts.Output, false, err); opts.Replies && err == nil {
				s.calls.noteReply(s.turnOf(now), reply, claimed, nil)
			}
			return reply, err
		}
	}
}

// readPage makes the reply for the start of a selection.
func (s *Session) readPage(sel selection, page turn.Span, w io.Writer) (Reply, error) {
	reply := sel.reply(s, page.To)
	err := reply.write(w, func(emit func([]byte) error) error {
		result, err := sel.view.Render(context.Background(), page, emit)
		reply.Dropped = result.Dropped
		endsInScreen := sel.view.Kind == render.Replies && sel.view.Grep == nil && sel.status.FullScreen
		if err != nil || !endsInScreen || page.Empty() || reply.More {
			return err
		}
		ctx, cancel := context.WithTimeout(context.Background(), tailScreenTime)
		defer cancel()
		return emit([]byte(reply.showScreen(ctx, s, page.To, 0)))
	})
	return reply, err
}

func (sel selection) reply(s *Session, cursor int64) Reply {
	return Reply{SessionID: s.ID(), Status: sel.status, Command: sel.command, Cursor: cursor, More: cursor < sel.span.To}
}
