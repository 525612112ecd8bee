package oneshot

import (
	"io"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/ptyctl/ptyctl/internal/wake"
)

// A capture holds one stream: its end in memory, and its start in a file once
// it has outgrown that. Its bytes are known by their offsets.
type capture struct {
	limit   int
	written *wake.Broadcast // notified after each write

	mu    sync.Mutex
	tee   io.Writer
	spill spill
	tail  []byte // at least the last limit bytes
	size  int64  // of the whole stream
	ended bool

	taken  int64 // the offset of the first byte that is unread
	untold int64 // bytes before that which were left out, and of which no reader has heard

	spilling bool // until then, tail is the whole stream
}

func newCapture(cmd Command, name string, tee io.Writer, written *wake.Broadcast) *capture {
	return &capture{
		limit: cmd.MaxOutput, written: written, tee: tee,
		spill: spill{dir: cmd.SpillDir, name: name, limit: int64(cmd.MaxSpill)},
	}
}

func (c *capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.size+int64(len(p)) > int64(c.limit) {
		c.startSpilling()
	}
	if c.spilling {
		c.spill.write(p)
	}
	if len(c.tail)/2 > c.limit {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-c.limit:]...)
	}
	c.tail = append(c.tail, p...)
	c.size += int64(len(p))
	c.written.Wake()
	if c.tee != nil {
		return c.tee.Write(p)
	}
	return len(p), nil
}

func (c *capture) startSpilling() {
	if c.spilling {
		return
	}
	c.spilling = true
	c.spill.create()
	if c.spill.write(c.tail); c.ended {
		c.spill.close()
	}
}

// end marks the end of the stream.
func (c *capture) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended = true
	c.spill.close()
}

func (c *capture) length() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.size
}

func (c *capture) unread() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.size - c.taken
}

// readable returns the offset at which a read stops for now. An incomplete UTF-8
// character at the end is left for a later one, unless the tee has had it.
func (c *capture) readable() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.readableLocked()
}

func (c *capture) readableLocked() int64 {
	if c.ended || c.tee != nil {
		return c.size
	}
	return max(c.taken, c.size-int64(partialRuneLen(c.tail)))
}

// saved returns the spill file, if it is still there, and whether it has the whole stream.
func (c *capture) saved() (path string, whole bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.spill.check()
}

// peek returns the first bytes between two offsets that are still held, up to a limit.
func (c *capture) peek(from, to int64, limit int) (piece, []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.peekLocked(from, to, limit)
}

func (c *capture) peekLocked(from, to int64, limit int) (piece, []byte) {
	var text []byte
	start, tailStart := from, c.size-int64(len(c.tail))
	if from < min(to, tailStart) && limit > 0 {
		if text = c.spill.read(from, min(to-from, int64(limit))); len(text) == 0 {
			start = min(to, tailStart)
		}
	}
	if tailStart <= start && start < to {
		text = slices.Clone(c.tail[start-tailStart:][:min(to-start, int64(limit))])
	}
	return piece{from: from, start: start, end: start + int64(len(text))}, text
}

// claim is peek for bytes that are unread, and marks them as read. If another reader
// has given back bytes before from, those stay unread, and so do these.
func (c *capture) claim(from, to int64, limit int) (piece, []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p, text := c.peekLocked(max(from, c.taken), to, limit)
	if p.from == c.taken {
		c.taken = p.end
	}
	return p, text
}

// takeEnd marks all as read, and returns as much of its end as the capture's limit and
// this one allow. It stops the copying to the tee.
func (c *capture) takeEnd(limit int) (piece, string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p, tailStart := piece{from: c.taken, end: c.readableLocked()}, c.size-int64(len(c.tail))
	p.start = max(p.from, tailStart, p.end-int64(min(limit, c.limit)))
	if p.start > p.from {
		c.startSpilling()
		p.start += int64(continuationLen(c.tail[p.start-tailStart : p.end-tailStart]))
	}
	c.taken, c.tee = p.end, nil
	return p, string(c.tail[p.start-tailStart : p.end-tailStart])
}

// giveBack makes the stream unread from an offset on, and adds to the untold bytes.
func (c *capture) giveBack(offset, untold int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.taken, c.untold = min(c.taken, offset), c.untold+untold
}

func (c *capture) takeUntold() (n int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n, c.untold = c.untold, 0
	return n
}

// continuationLen counts the bytes at the start of p that are the end of a character.
func continuationLen(p []byte) (n int) {
	for n < min(utf8.UTFMax-1, len(p)) && !utf8.RuneStart(p[n]) {
		n++
	}
	return n
}

// partialRuneLen counts the bytes at the end of p that are the start of a character.
func partialRuneLen(p []byte) int {
	for n := 1; n < utf8.UTFMax && n <= len(p); n++ {
		if last := p[len(p)-n:]; utf8.RuneStart(last[0]) {
			if utf8.FullRune(last) {
				break
			}
			return n
		}
	}
	return 0
}
