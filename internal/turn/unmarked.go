package turn

import "bytes"

// This is what a Shell does about a prompt that has no marks.

// Guess notes that the line that ends at offset seems to be the prompt of a
// shell with no marks.
func (s *Shell) Guess(offset int64) {
	start := s.lineStart(offset)
	if !s.guessed {
		s.guessed = true
		s.Commands++
		start = s.preamble(mark{}, start)
	}
	s.hidden.Add(Span{start, offset})
}

// Guessed reports whether nothing has been typed since a Guess.
func (s *Shell) Guessed() bool { return s.guessed }

// Suspect notes that the output up to offset may end in a prompt that has lost
// its hook, and that a hook with this nonce may report it. Readline shows exactly
// where that began, for it takes the terminal first.
func (s *Shell) Suspect(offset int64, nonce string, readline bool) {
	s.suspect = new(s.lineStart(offset))
	if readline {
		*s.suspect = s.pasteOn
	}
	if nonce != s.nonce {
		s.nonce, s.serial = nonce, 0
	}
}

// HideLine hides what the line that ends at offset shows after the prompt.
func (s *Shell) HideLine(offset int64) { s.hidden.Add(s.lineAfterPrompt(offset)) }

func (s *Shell) lineAfterPrompt(offset int64) Span {
	return Span{max(s.typedAt, s.lineStart(offset)), offset}
}

// lineStart returns where the line that ends at offset begins.
func (s *Shell) lineStart(offset int64) int64 {
	line := s.output(Span{offset - longestPrompt, offset})
	return offset - int64(len(line)-bytes.LastIndexByte(line, '\n')-1)
}
