package ptycore

import (
	"context"
	"runtime"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/ptyctl/ptyctl/internal/charset"
	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore/internal/pty"
)

// charset returns what the terminal's bytes are in, or nil for UTF-8.
func (o Options) charset() (*charset.Charset, error) {
	cs, err := charset.Lookup(o.Encoding)
	switch {
	case err != nil:
		return nil, fault.Errorf(ErrInvalid, "%v", err)
	case o.Start == nil && runtime.GOOS == "windows": // ConPTY has converted from the console's code page.
		return nil, nil
	}
	return cs, nil
}

// An encodedTerminal makes a terminal in another encoding look like one in UTF-8. Its
// counts of bytes, in and out, are of the UTF-8 side.
type encodedTerminal struct {
	Terminal
	pty.Prober
	charset *charset.Charset

	// These belong to Read.
	decoder *charset.Decoder
	buffer  []byte
	unread  []byte // the end of buffer
	readErr error  // due after unread

	mu           sync.Mutex
	raw, decoded int64 // the output so far, before and after decoding
	typed        splitCharacter
}

func newEncodedTerminal(term Terminal, prober pty.Prober, cs *charset.Charset) *encodedTerminal {
	return &encodedTerminal{Terminal: term, Prober: prober, charset: cs, decoder: cs.NewDecoder()}
}

func (t *encodedTerminal) Read(p []byte) (n int, _ error) {
	for len(t.unread) == 0 {
		if t.readErr != nil {
			return 0, t.readErr
		}
		n, t.readErr = t.Terminal.Read(p)
		t.buffer = t.decoder.Append(t.buffer[:0], p[:n], t.readErr != nil)
		t.unread = t.buffer
		t.mu.Lock()
		t.raw, t.decoded = t.raw+int64(n), t.decoded+int64(len(t.buffer))
		t.mu.Unlock()
	}
	n = copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}

func (t *encodedTerminal) Probe() (turn.TTYState, int64) { return t.afterDecoding(t.Prober.Probe()) }

func (t *encodedTerminal) ReadTermios() (turn.TTYState, int64) {
	return t.afterDecoding(t.Prober.ReadTermios())
}

// afterDecoding translates a probe's count of output. The start of a character that the
// decoder holds counts as read, so it delays no turn.
func (t *encodedTerminal) afterDecoding(state turn.TTYState, raw int64) (turn.TTYState, int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if raw > t.raw {
		return state, t.decoded + 1
	}
	return state, t.decoded
}

// LineLimit allows for the text that grows most: two bytes of UTF-8 can be four of GB18030.
func (t *encodedTerminal) LineLimit() (bytes int, eof string) {
	bytes, eof = t.Prober.LineLimit()
	return bytes / 2, eof
}

func (t *encodedTerminal) WriteContext(ctx context.Context, p []byte) (int, error) {
	cs := t.inputCharset()
	t.mu.Lock()
	before := t.typed
	encoded, err := cs.Encode(t.typed.join(p))
	t.mu.Unlock()
	if err != nil {
		return 0, err
	}
	written, err := t.Terminal.WriteContext(ctx, []byte(encoded))
	if err == nil {
		return len(p), nil
	}

	// Count the characters that were written whole.
	taken := 0
	for i := range p {
		character, _ := cs.Encode(before.join(p[i : i+1]))
		if written -= len(character); written < 0 {
			break
		} else if character != "" {
			taken = i + 1
		}
	}
	return taken, err
}

// inputCharset is nil while a remote terminal asks for a password or a passphrase, since
// ssh has those in UTF-8.
func (t *encodedTerminal) inputCharset() *charset.Charset {
	if remote, ok := t.Terminal.(remoteTerminal); ok {
		if state, _ := remote.Sight(); state.Wait == turn.Reading {
			return nil
		}
	}
	return t.charset
}

// checkEncodable refuses a call's text and key names before any of them is typed.
func (s *Session) checkEncodable(text string, keys []string) error {
	t, ok := s.term.(*encodedTerminal)
	if !ok {
		return nil
	}
	_, err := t.inputCharset().Encode(text + " " + strings.Join(keys, " "))
	return err
}

// literal is the editor's Literal. If that spells text out as escapes for its bytes, they
// are those of the session's encoding, except for PowerShell, which reads them as UTF-8.
func (s *Session) literal(editor hook.Editor, text string, pasted, fresh bool) string {
	literal := editor.Literal(text, pasted, fresh)
	t, ok := s.term.(*encodedTerminal)
	if !ok || literal == text || presets.Hook(editor) == presets.HookPowerShell {
		return literal
	}
	encoded, _ := t.charset.Encode(text) // checkEncodable has passed it.
	if spelled := editor.Literal(encoded, pasted, fresh); spelled != encoded {
		return spelled
	}
	return text
}

// checkTypeable is checkEncodable for a person's keys, which may split a character.
func (s *Session) checkTypeable(p []byte) error {
	t, ok := s.term.(*encodedTerminal)
	if !ok {
		return nil
	}
	t.mu.Lock()
	typed := t.typed
	t.mu.Unlock()
	if _, err := t.inputCharset().Encode(typed.join(p)); err != nil {
		return fault.Errorf(ErrInvalid, "nothing was typed: %v", err)
	}
	return nil
}

// A splitCharacter is the start of a UTF-8 character whose end has not been typed yet.
type splitCharacter string

// join returns the text that p completes, and keeps what it leaves unfinished. ASCII
// overtakes that, because the EOF key or the answer to a query may come in between. The
// start of another character drops it, as the remains of a write that was given up.
func (s *splitCharacter) join(p []byte) string {
	text := make([]byte, 0, len(*s)+len(p))
	for i, b := range p {
		switch {
		case b < utf8.RuneSelf:
			text = append(text, b)
			continue
		case utf8.RuneStart(b):
			*s = ""
		}
		if *s += splitCharacter(p[i : i+1]); utf8.FullRuneInString(string(*s)) {
			text, *s = append(text, *s...), ""
		}
	}
	return string(text)
}
