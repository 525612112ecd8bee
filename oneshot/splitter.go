package oneshot

import (
	"bytes"
	"io"
	"strconv"
	"sync"
)

// maxIdleOutput bounds what is kept of the output of a shell's background
// processes while no command runs.
const maxIdleOutput = 64 << 10

// A splitter divides one stream of a kept shell among its commands, at the delimiters.
type splitter struct {
	delimiter []byte
	statuses  chan int // one for each delimiter

	mu         sync.Mutex
	to         io.Writer // nil between commands
	err        error     // of to
	held       []byte    // may be the start of a delimiter
	idleOutput []byte    // goes to the next command
}

func newSplitter(delim delimiter) *splitter {
	return &splitter{delimiter: []byte(delim[0] + delim[1] + " "), statuses: make(chan int, 1)}
}

// attach sends the stream to w, up to the next delimiter.
func (s *splitter) attach(w io.Writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.to, s.err = w, nil
	s.forward(s.idleOutput)
	s.idleOutput = nil
}

// discard drops what was written while no command ran.
func (s *splitter) discard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idleOutput = nil
}

func (s *splitter) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	rest := p
	if len(s.held) > 0 {
		rest = append(s.held, p...) //nolint:gocritic // held is replaced below
	}
	for {
		at := s.delimiterStart(rest)
		s.forward(rest[:at])
		line, after, whole := bytes.Cut(rest[at:], []byte("\n"))
		if !whole {
			s.held = bytes.Clone(line)
			return len(p), s.err
		}
		status, _ := strconv.Atoi(string(bytes.TrimSpace(line[len(s.delimiter):])))
		select {
		case s.statuses <- status:
		default:
		}
		s.to, s.err, rest = nil, nil, after
	}
}

// delimiterStart returns where a delimiter starts in p, or may start, or else p's length.
func (s *splitter) delimiterStart(p []byte) int {
	if at := bytes.Index(p, s.delimiter); at >= 0 {
		return at
	}
	at := max(0, len(p)-len(s.delimiter))
	for !bytes.HasPrefix(s.delimiter, p[at:]) {
		at++
	}
	return at
}

// flush passes on what was held back, once the shell has ended.
func (s *splitter) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forward(s.held)
	s.held = nil
}

func (s *splitter) forward(p []byte) {
	switch {
	case len(p) == 0:
	case s.to != nil:
		_, s.err = s.to.Write(p)
	default:
		s.idleOutput = append(s.idleOutput, p...)
		if len(s.idleOutput) > 2*maxIdleOutput {
			s.idleOutput = append([]byte("[earlier background output was dropped]\n"), s.idleOutput[len(s.idleOutput)-maxIdleOutput:]...)
		}
	}
}
