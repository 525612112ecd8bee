package ptycore

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/outlog"
	"github.com/ptyctl/ptyctl/ptycore/internal/pty"
	"github.com/ptyctl/ptyctl/spawn"
)

var tinyLimits = outlog.Limits{Memory: 64, Segment: 64, Session: 256, Total: 384}

// checkProperty runs a property with a fixed seed, unless -rapid.seed gives another.
func checkProperty(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
	}
	_ = flag.Set("rapid.nofailfile", "true")
	rapid.Check(t, property)
}

// offline returns a session with no terminal, whose output the test writes.
func offline(r *Registry) *Session {
	size := spawn.Size{Cols: 80, Rows: 24}
	s := newSession(r, identity{owner: "test"}, Options{Size: size})
	s.prober = pty.Opaque{}
	s.setUp(turn.Config{Size: size})
	return s
}

func (s *Session) print(output string) { s.takeOutput([]byte(output)) }

func mustTail(t interface{ Fatal(...any) }, s *Session, opts TailOptions) Reply {
	reply, err := s.Tail(opts)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func TestBytesReadPlusBytesDroppedEqualBytesWritten(t *testing.T) {
	dir := t.TempDir()
	checkProperty(t, func(t *rapid.T) {
		r := &Registry{}
		r.disk.Limits = tinyLimits
		diskFull := false
		r.disk.Create = func() (*os.File, error) {
			if diskFull {
				return nil, errors.New("no space left")
			}
			return os.CreateTemp(dir, "")
		}
		type model struct {
			session *Session
			written []byte
			readers map[string]int64
		}
		models := []*model{{session: offline(r), readers: map[string]int64{}}, {session: offline(r), readers: map[string]int64{}}}
		defer models[0].session.discard()
		defer models[1].session.discard()

		read := func(m *model, name string, maxBytes int) Reply {
			reply := mustTail(t, m.session, TailOptions{Reader: name, Raw: true, MaxBytes: maxBytes})
			from := m.readers[name] + reply.Dropped
			if want := m.written[from:reply.Cursor]; reply.Output != string(want) || maxBytes > 0 && len(want) > maxBytes {
				t.Fatalf("read %q from %d to %d, limit %d; the log has %q there", reply.Output, from, reply.Cursor, maxBytes, want)
			}
			if reply.More != (reply.Cursor < int64(len(m.written))) {
				t.Fatalf("more is %v at %d of %d", reply.More, reply.Cursor, len(m.written))
			}
			m.readers[name] = reply.Cursor
			return reply
		}
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				m := rapid.SampledFrom(models).Draw(t, "session")
				for range rapid.IntRange(1, 40).Draw(t, "lines") {
					line := fmt.Sprintf("%d\n", len(m.written))
					m.written = append(m.written, line...)
					m.session.print(line)
				}
			},
			"read": func(t *rapid.T) {
				read(rapid.SampledFrom(models).Draw(t, "session"), rapid.SampledFrom([]string{"a", "b"}).Draw(t, "reader"), rapid.IntRange(0, 100).Draw(t, "limit"))
			},
			"fill or free the disk": func(*rapid.T) { diskFull = !diskFull },
		})
		for _, m := range models {
			if reply := read(m, "a", 0); reply.Cursor != int64(len(m.written)) {
				t.Fatalf("the last read ends at %d of %d", reply.Cursor, len(m.written))
			}
		}
	})
}

func TestPagesOfTextAddUpToTheWhole(t *testing.T) {
	pieces := []string{"plain", " ", "\t", "\r\n", "\r\n", "中文", "🙂", "\x1b[31m", "\x1b[0m", "\x1b]0;title\a", strings.Repeat("x", 90)}
	checkProperty(t, func(t *rapid.T) {
		s := offline(&Registry{})
		raw := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "output"), "")
		opts := TailOptions{MaxBytes: rapid.IntRange(4, 120).Draw(t, "bytes"), MaxLines: rapid.IntRange(0, 3).Draw(t, "lines")}
		var text string
		for rest, more := raw, true; more || rest != ""; {
			n := rapid.IntRange(min(1, len(rest)), len(rest)).Draw(t, "read")
			s.print(rest[:n])
			rest = rest[n:]
			page := mustTail(t, s, opts)
			if len(page.Output) > opts.MaxBytes || opts.MaxLines > 0 && strings.Count(page.Output, "\n") > opts.MaxLines || !utf8.ValidString(page.Output) {
				t.Fatalf("the page %q breaks the limits", page.Output)
			}
			text, more = text+page.Output, page.More
		}
		if want := regexp.MustCompile("\r|\x1b\\[\\d+m|\x1b]0;title\a").ReplaceAllString(raw, ""); text != want {
			t.Fatalf("got %q, want %q", text, want)
		}
	})
}

func TestALossNeverLeavesHalfACharacter(t *testing.T) {
	r := &Registry{}
	r.disk.Limits = tinyLimits
	s := offline(r)
	defer s.discard()
	s.print(strings.Repeat("漢", 1000))
	if got := mustTail(t, s, TailOptions{}); got.Dropped == 0 || strings.Trim(got.Output, "漢") != "" {
		t.Errorf("dropped %d and read %q", got.Dropped, got.Output)
	}
}

func TestALimitOnMatchingLinesGivesTheFirstOrTheLast(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		s := offline(&Registry{})
		var matches []string
		for i, gap := range rapid.SliceOfN(rapid.IntRange(0, 2000), 1, 8).Draw(t, "gaps") {
			matches = append(matches, "error "+strings.Repeat("!", i)+"\n")
			s.print(strings.Repeat("fine\r\n", gap) + strings.Replace(matches[i], "\n", "\r\n", 1))
		}
		n, pattern := rapid.IntRange(1, len(matches)).Draw(t, "lines"), regexp.MustCompile("error")
		if got, want := mustTail(t, s, TailOptions{Grep: pattern, MaxLines: n}).Output, strings.Join(matches[:n], ""); got != want {
			t.Fatalf("the first are %q, want %q", got, want)
		}
		if got, want := mustTail(t, s, TailOptions{Grep: pattern, Last: n}).Output, strings.Join(matches[len(matches)-n:], ""); got != want {
			t.Fatalf("the last are %q, want %q", got, want)
		}
	})
}

func TestTail(t *testing.T) {
	s := offline(&Registry{})
	s.print("one\r\n\x1b[1mtwo\x1b[m\r\nthree\r\n10%\r100%\r\n\x1b[?1049hfull screen\x1b[?1049l$ ")
	for name, test := range map[string]struct {
		opts TailOptions
		want string
		more bool
	}{
		"all":                    {TailOptions{Reader: "all"}, "one\ntwo\nthree\n100%\n$ ", false},
		"last lines":             {TailOptions{Last: 3}, "three\n100%\n$ ", false},
		"more lines than exist":  {TailOptions{Last: 99}, "one\ntwo\nthree\n100%\n$ ", false},
		"since":                  {TailOptions{Since: new(int64(5)), MaxLines: 2}, "two\nthree\n", true},
		"grep":                   {TailOptions{Grep: regexp.MustCompile("^t|%$")}, "two\nthree\n100%\n", false},
		"last match":             {TailOptions{Grep: regexp.MustCompile("^t"), Last: 1}, "three\n", false},
		"grep keeps lines whole": {TailOptions{Grep: regexp.MustCompile("ree"), MaxBytes: 7}, "three\n", false},
		"page ends at a newline": {TailOptions{Reader: "page", MaxBytes: 10}, "one\ntwo\n", true},
		"raw":                    {TailOptions{Reader: "raw", Raw: true, MaxLines: 2}, "one\r\n\x1b[1mtwo\x1b[m\r\n", true},
	} {
		if got := mustTail(t, s, test.opts); got.Output != test.want || got.More != test.more {
			t.Errorf("%s: got %q, more %v; want %q, more %v", name, got.Output, got.More, test.want, test.more)
		}
	}
	if got := mustTail(t, s, TailOptions{}); !strings.HasPrefix(got.Output, "one") {
		t.Errorf("the other reads moved the default reader: it read %q", got.Output)
	}
	if _, err := s.Tail(TailOptions{Since: new(int64(9999))}); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), "9999") {
		t.Errorf("a cursor past the end gave %v", err)
	}
}

func TestEachReadGivesOnlyWhatIsNew(t *testing.T) {
	s := offline(&Registry{})
	for _, step := range [][2]string{
		{"Password: ", "Password: "},
		{"ok\r\n\xe2\x86", "ok\n"},
		{"\x92\x1b[3", "→"},
		{"1m 10%", " 10%"},
		{"\r→ 99%", "→ 99%"}, // A line that is redrawn comes again, whole.
		{"", ""},
	} {
		s.print(step[0])
		if got := mustTail(t, s, TailOptions{}).Output; got != step[1] {
			t.Errorf("after %q: read %q, want %q", step[0], got, step[1])
		}
	}
}

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { return 0, errors.New("the client has gone") }

func TestOutputThatCannotBeDeliveredStaysUnread(t *testing.T) {
	s := offline(&Registry{})
	s.print("kept\r\n")
	if _, err := s.Tail(TailOptions{Output: brokenWriter{}}); err == nil {
		t.Fatal("a failed write was not reported")
	}
	var got bytes.Buffer
	if mustTail(t, s, TailOptions{Output: &got}); got.String() != "kept\n" {
		t.Errorf("the next read gave %q", got.String())
	}
}

func TestReadersAreBounded(t *testing.T) {
	s := offline(&Registry{})
	for i := range maxReaders {
		mustTail(t, s, TailOptions{Reader: fmt.Sprint(i)})
	}
	if _, err := s.Tail(TailOptions{Reader: "one more"}); !errors.Is(err, ErrInvalid) {
		t.Errorf("got %v", err)
	}
}
