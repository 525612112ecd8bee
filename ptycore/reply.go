package ptycore

import (
	"fmt"
	"strings"

	"github.com/ptyctl/ptyctl/internal/turn"
)

// reply delivers the replies' unread output up to an observation, and moves
// their reader if consume is set.
func (s *Session) reply(now observation, opts WaitOptions, consume bool) (Reply, error) {
	unread := func(from int64) turn.Span { return turn.Span{From: from, To: max(from, now.end)} }
	span := unread(s.position(replies))
	if consume {
		span, _ = s.claim(replies, unread)
	}
	reply := Reply{SessionID: s.id, Status: now.status, Cursor: span.To}
	err := reply.deliver(opts.Output, func(emit func([]byte) error) error {
		screen := s.screenForReply(now, span)
		if opts.MaxBytes > 0 {
			return emitSome(emit, s.abridge(&reply, span, screen, opts.MaxBytes))
		}
		var err error
		if reply.Dropped, err = s.view(replyView).render(span, emit); err != nil {
			return err
		}
		return emitSome(emit, []byte(screen))
	})
	if err != nil {
		s.unclaim(replies, span)
		return Reply{}, err
	}
	if now.status.Kind == Prompt {
		s.mu.Lock()
		s.reported = now.commands
		s.mu.Unlock()
	}
	return reply, nil
}

// screenForReply returns the screen of a full-screen program, or of one that
// ended as such within span.
func (s *Session) screenForReply(now observation, span turn.Span) string {
	s.mu.Lock()
	painting := s.painting != nil
	s.mu.Unlock()
	if now.status.FullScreen || painting && now.status.Kind == Exited && span.From < span.To {
		return s.screenText()
	}
	return ""
}

// screenText returns the screen without the empty rows at its foot.
func (s *Session) screenText() string {
	return strings.TrimRight(s.snapshot().Text(), "\n") + "\n"
}

// abridge returns the text of span and then the screen, in at most maxBytes. If
// that is too little, it keeps both ends and notes the gap in the reply.
func (s *Session) abridge(reply *Reply, span turn.Span, screen string, maxBytes int) []byte {
	screen = strings.ToValidUTF8(screen[:min(len(screen), maxBytes)], "")
	room := maxBytes - len(screen)
	v := s.view(replyView)
	text, dropped, fits := v.collect(span, limit{bytes: max(room, 1)})
	if reply.Dropped = dropped; fits {
		return append(text, screen...)
	}

	notice := func(gap Gap) string {
		return fmt.Sprintf("[... %d bytes omitted; tail since cursor %d has them ...]\n", gap.Bytes, gap.Cursor)
	}
	noticeRoom := 1 + len(notice(Gap{span.To, span.To}))
	if room < 3*noticeRoom {
		noticeRoom = 0
	}
	half := limit{bytes: max(1, (room-noticeRoom)/2)}
	head := v.head(span, half)
	tail := v.tail(turn.Span{From: head.To, To: span.To}, half)
	reply.Omitted = &Gap{Cursor: head.To, Bytes: tail.From - head.To}

	text, reply.Dropped, _ = v.collect(head, limit{})
	if noticeRoom > 0 {
		if len(text) > 0 && text[len(text)-1] != '\n' {
			text = append(text, '\n')
		}
		text = append(text, notice(*reply.Omitted)...)
	}
	end, dropped, _ := v.collect(tail, limit{})
	reply.Dropped += dropped
	return append(append(text, end...), screen...)
}
