package oneshot

import (
	"io"
	"slices"
	"sync"
	"unicode/utf8"
)

// A capture holds one stream: its end in memory, and its start in a file once
// it has outgrown that. Each byte is taken from it once.
type capture struct {
	limit   int
	written chan<- struct{} // notified after each write, without blocking

	mu    sync.Mutex
	tee   io.Writer
	spill spill
	tail  []byte // at least the last limit bytes
	size  int64  // of the whole stream
	taken int64
	ended bool

	spilling bool // until then, tail is the whole stream
}

func newCapture(cmd Command, name string, tee io.Writer, written chan<- struct{}) *capture {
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
	select {
	case c.written <- struct{}{}:
	default:
	}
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

// untaken returns how much take would return with no limit of its own.
func (c *capture) untaken() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return int(min(c.size-c.taken, int64(c.limit)))
}

// end marks the end of the stream.
func (c *capture) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended = true
	c.spill.close()
}

// A claimedRange is a part of a stream that one reader has claimed.
type claimedRange struct {
	from    int64  // where it starts in the stream
	spilled int64  // how many of its bytes come before tail
	tail    []byte // the rest
	spill   spill
}

// claim takes the bytes that are new, and stops copying to the tee. An incomplete
// UTF-8 character at the end is left for the next claim, unless the tee has had it.
func (c *capture) claim() claimedRange {
	c.mu.Lock()
	defer c.mu.Unlock()
	inMemory := min(int64(len(c.tail)), c.size-c.taken)
	p := claimedRange{from: c.taken, spilled: c.size - c.taken - inMemory, spill: c.spill}
	p.tail = slices.Clone(c.tail[len(c.tail)-int(inMemory):])
	if !c.ended && c.tee == nil {
		p.tail = p.tail[:len(p.tail)-partialRuneLen(p.tail)]
	}
	c.taken, c.tee = p.from+p.spilled+int64(len(p.tail)), nil
	return p
}

// take returns what is new, as far as the capture's limit and this one allow.
func (c *capture) take(limit int) Output {
	p := c.claim()
	cut := max(0, len(p.tail)-min(limit, c.limit))
	if cut > 0 {
		c.mu.Lock()
		c.startSpilling()
		p.spill = c.spill
		c.mu.Unlock()
	}
	if cut > 0 || p.spilled > 0 {
		for end := min(cut+utf8.UTFMax-1, len(p.tail)); cut < end && !utf8.RuneStart(p.tail[cut]); {
			cut++
		}
	}
	return p.output(string(p.tail[cut:]), p.spilled+int64(cut))
}

// copyTo writes all that is new and still to be had, and counts the rest.
func (c *capture) copyTo(w io.Writer) (Output, error) {
	p := c.claim()
	copied, err := p.spill.copyTo(w, p.from, p.spilled)
	if err == nil && len(p.tail) > 0 {
		_, err = w.Write(p.tail)
	}
	return p.output("", p.spilled-copied), err
}

func (p claimedRange) output(text string, omitted int64) Output {
	if omitted == 0 {
		return Output{Text: text}
	}
	return Output{Text: text, Omitted: omitted, Spill: p.spill.path, Incomplete: p.spill.incomplete}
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
