package render

import (
	"context"
	"fmt"
)

// Abridge returns the text of span in at most maxBytes. If that is too little, it
// keeps both ends, and omitted is the span between them.
func (v View) Abridge(ctx context.Context, span Span, maxBytes int) (text []byte, omitted *Span, result Result) {
	text, result, fits := v.collect(ctx, span, Limit{Bytes: max(maxBytes, 1)})
	if fits {
		return text, nil, result
	}

	noticeRoom := 1 + len(notice(Span{From: span.To, To: 2 * span.To}))
	if maxBytes < 3*noticeRoom {
		noticeRoom = 0
	}
	half := Limit{Bytes: max(1, (maxBytes-noticeRoom)/2)}
	head := v.First(ctx, span, half)
	tail := v.Last(ctx, Span{From: head.To, To: span.To}, half)
	omitted = &Span{From: head.To, To: tail.From}

	ctx = context.WithoutCancel(ctx) // Each end has been rendered in the time that there was.
	text, first, _ := v.collect(ctx, head, Limit{})
	if noticeRoom > 0 {
		if len(text) > 0 && text[len(text)-1] != '\n' {
			text = append(text, '\n')
		}
		text = append(text, notice(*omitted)...)
	}
	end, last, _ := v.collect(ctx, tail, Limit{})
	return append(text, end...), omitted, Result{End: span.To, Dropped: first.Dropped + last.Dropped}
}

func notice(omitted Span) string {
	return fmt.Sprintf("[... %d bytes omitted; tail since cursor %d has them ...]\n", omitted.To-omitted.From, omitted.From)
}
