package oneshot

import (
	"bytes"
	"io"
	"strconv"
	"sync"
)

// maxBetween bounds what is kept of the output of a shell's background
// processes while no command runs.
const maxBetween = 64 << 10

// A splitter divides one stream of a kept shell among its commands, at the marks.
type splitter struct {
	mark     []byte
	statuses chan int // one for each mark

	mu      sync.Mutex
	to      io.Writer // nil between commands
	err     error     // of to
	held    []byte    // may be the start of a mark
	between []byte    // goes to the next command
}

func newSplitter(m mark) *splitter {
	return &splitter{mark: []byte(m[0] + m[1] + " "), statuses: make(chan int, 1)}
}

// attach sends the stream to w, up to the next mark.
func (s *splitter) attach(w io.Writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.to, s.err = w, nil
	s.pass(s.between)
	s.between = nil
}

// discard drops what was written while no command ran.
func (s *splitter) discard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.between = nil
}

func (s *splitter) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	rest := p
	if len(s.held) > 0 {
		rest = append(s.held, p...) //nolint:gocritic // held is replaced below
	}
	for {
		at := s.markStart(rest)
		s.pass(rest[:at])
		line, after, whole := bytes.Cut(rest[at:], []byte("\n"))
		if !whole {
			s.held = bytes.Clone(line)
			return len(p), s.err
		}
		status, _ := strconv.Atoi(string(bytes.TrimSpace(line[len(s.mark):])))
		select {
		case s.statuses <- status:
		default:
		}
		s.to, s.err, rest = nil, nil, after
	}
}

// markStart returns where a mark starts in p, or may start, or else p's length.
func (s *splitter) markStart(p []byte) int {
	if at := bytes.Index(p, s.mark); at >= 0 {
		return at
	}
	at := max(0, len(p)-len(s.mark))
	for !bytes.HasPrefix(s.mark, p[at:]) {
		at++
	}
	return at
}

// flush passes on what was held back, once the shell has ended.
func (s *splitter) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pass(s.held)
	s.held = nil
}

func (s *splitter) pass(p []byte) {
	switch {
	case len(p) == 0:
	case s.to != nil:
		_, s.err = s.to.Write(p)
	default:
		s.between = append(s.between, p...)
		if len(s.between) > 2*maxBetween {
			s.between = append([]byte("[earlier background output was dropped]\n"), s.between[len(s.between)-maxBetween:]...)
		}
	}
}
