package ptycore

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/spawn"
)

// A recorder writes asciicast v2. Each event is one unbuffered write, so the
// file plays however this process ends. A nil recorder records nothing.
type recorder struct {
	began time.Time

	mu     sync.Mutex
	offset int64          // how much output is recorded
	w      io.WriteCloser // nil once closed
	err    error          // the first, after which nothing more is written
}

func newRecorder(w io.WriteCloser, size spawn.Size, began time.Time) *recorder {
	if w == nil {
		return nil
	}
	r := &recorder{w: w, began: began}
	_, r.err = fmt.Fprintf(w, `{"version":2,"width":%d,"height":%d,"timestamp":%d,"env":{"TERM":"xterm-256color"}}`+"\n",
		size.Cols, size.Rows, began.Unix())
	return r
}

// output records the log up to end, which falls between characters.
func (r *recorder) output(log *outputLog, end int64) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if end > r.offset {
		r.event("o", string(log.peek(turn.Span{From: r.offset, To: end})))
		r.offset = end
	}
}

// resize records a new size, after the output up to end.
func (r *recorder) resize(log *outputLog, end int64, size spawn.Size) {
	if r == nil {
		return
	}
	r.output(log, end)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.event("r", size.String())
}

func (r *recorder) event(code, data string) {
	quoted, _ := json.Marshal(data) // A string always encodes.
	if r.w != nil && r.err == nil {
		_, r.err = fmt.Fprintf(r.w, "[%.6f,%q,%s]\n", time.Since(r.began).Seconds(), code, quoted)
	}
}

func (r *recorder) close() error {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	err := errors.Join(r.err, r.w.Close())
	if r.w = nil; err != nil {
		return fmt.Errorf("the recording is incomplete: %w", err)
	}
	return nil
}
