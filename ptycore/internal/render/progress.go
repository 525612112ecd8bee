package render

import (
	"context"

	"github.com/ptyctl/ptyctl/internal/vt"
)

// A Progress renders a span that grows, each byte once, to the same text as
// [View.Render] makes of the whole. It ignores Grep. The zero value has rendered nothing.
type Progress struct {
	Result // so far

	rendering rendering
}

// Advance renders what span has gained. It emits the text that later output cannot change,
// and returns the rest as it stands.
func (p *Progress) Advance(ctx context.Context, v View, span Span, emit func([]byte) error) (unsettled []byte, err error) {
	if err = p.run(ctx, v, span, emit, true); err == nil && p.rendering.text != nil {
		unsettled = p.rendering.text.Peek()
	}
	return unsettled, err
}

// Finish is Advance for a span that grows no more. It emits all that has not been.
func (p *Progress) Finish(ctx context.Context, v View, span Span, emit func([]byte) error) (Result, error) {
	err := p.run(ctx, v, span, emit, false)
	if err == nil {
		err = p.rendering.endPart()
	}
	return p.Result, err
}

func (p *Progress) run(ctx context.Context, v View, span Span, emit func([]byte) error, growing bool) (err error) {
	r := &p.rendering
	r.View, r.ctx, r.first, r.growing = v, ctx, true, growing
	r.emit = func(text []byte, _ []vt.Origin) error { return emit(text) }
	p.Result, err = r.run(Span{From: max(span.From, p.End), To: span.To})
	return err
}
