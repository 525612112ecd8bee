package unpaint

import (
	"bytes"
	"time"

	"github.com/ptyctl/ptyctl/internal/vt"
)

// batchGap is longer than cmd takes from a prompt to the command that it echoes after that.
const batchGap = 60 * time.Millisecond

// A batchEcho takes the marks out of the prompts that cmd prints before each line of a batch
// file. Only the text that follows at once tells those from a real one. A nil one does nothing.
type batchEcho struct {
	held  []byte // from a prompt's first mark on
	ready bool   // its last mark has come
	typed bool   // and then input, whose echo may follow
	out   []byte
}

func (b *batchEcho) write(p []byte) []byte {
	if b == nil {
		return p
	}
	if b.out = b.out[:0]; b.typed {
		b.out = append(b.out, b.flush()...)
	}
	for _, token := range vt.Tokens(p) {
		letter := markLetter(token.Data)
		if b.ready && (letter == 'D' || token.Kind == vt.Text && len(bytes.TrimSpace(token.Data)) > 0) {
			b.releaseWithoutMarks()
		}
		if letter == 'D' || len(b.held) > 0 {
			b.held, b.ready = append(b.held, token.Data...), b.ready || letter == 'B'
		} else {
			b.out = append(b.out, token.Data...)
		}
	}
	return b.out
}

func (b *batchEcho) releaseWithoutMarks() {
	for _, token := range vt.Tokens(b.held) {
		if markLetter(token.Data) == 0 {
			b.out = append(b.out, token.Data...)
		}
	}
	b.held, b.ready = nil, false
}

func (b *batchEcho) flush() (held []byte) {
	if b != nil {
		held, b.held, b.ready, b.typed = b.held, nil, false, false
	}
	return held
}
