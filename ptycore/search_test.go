package ptycore

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ptyctl/ptyctl/ptycore/internal/outlog"
	"github.com/ptyctl/ptyctl/spawn"
)

var matchHeader = regexp.MustCompile(`(?m)^\[match at cursor \d+\]\n`)

func TestSearchGivesWhatGrepWouldAndWhereItLies(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		s := offline(&Registry{})
		defer s.discard()
		var lines []string
		var starts []Match
		for _, gap := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 2, 3, 5, 9, 3000}), 1, 8).Draw(t, "gaps") {
			for i := range gap + 1 {
				line := fmt.Sprint("fine ", len(lines), " 中文")
				if i == gap/2 {
					line, starts = fmt.Sprint("error ", len(lines)), append(starts, Match{Cursor: s.log.Bounds().To})
				}
				lines = append(lines, line+"\n")
				s.print("10%\r\x1b[K\x1b[31m" + line + "\x1b[m\r\n")
			}
		}
		opts := TailOptions{Grep: regexp.MustCompile("^error"), Context: rapid.IntRange(0, 4).Draw(t, "context")}
		var want strings.Builder
		for i, line := range lines {
			if slices.ContainsFunc(lines[max(0, i-opts.Context):min(len(lines), i+opts.Context+1)], opts.Grep.MatchString) {
				want.WriteString(line)
			}
		}
		found, err := s.Search(opts)
		if got := matchHeader.ReplaceAllString(found.Output, ""); err != nil || got != want.String() || !slices.Equal(found.Matches, starts) {
			t.Fatalf("got %q at %v, %v; want %q at %v", got, found.Matches, err, want.String(), starts)
		}

		var paged []Match
		opts.MaxLines = rapid.IntRange(1, 9).Draw(t, "page")
		for found.More, found.Cursor = true, 0; found.More; paged = append(paged, found.Matches...) {
			opts.Since = new(found.Cursor)
			found, _ = s.Search(opts)
		}
		if !slices.Equal(paged, starts) {
			t.Fatalf("the pages have %v, want %v", paged, starts)
		}
	})
}

func TestTheLastMatchHasItsContext(t *testing.T) {
	s := offline(&Registry{})
	s.print("error 1\r\na\r\nb\r\nc\r\nerror 2\r\nd\r\ne")
	got := mustTail(t, s, TailOptions{Grep: regexp.MustCompile("error"), Context: 2, Last: 1}).Output
	if want := "[match at cursor 18]\nb\nc\nerror 2\nd\ne"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFollowedContextSpansPages(t *testing.T) {
	p := newPuppet(t, outlog.Limits{}, Options{Size: spawn.Size{Cols: 80, Rows: 24}})
	p.print("error 1\r\n")
	rest, got := []string{"a\r\n", "b\r\nc\r\nerror 2\r\n"}, ""
	for reply, err := range p.Follow(t.Context(), TailOptions{Grep: regexp.MustCompile("error"), Context: 1}) {
		if got += reply.Output; err != nil {
			t.Fatal(err)
		}
		if len(rest) == 0 {
			p.output.Close()
			continue
		}
		p.print(rest[0])
		rest = rest[1:]
	}
	if !strings.HasSuffix(got, "]\nerror 1\na\n[match at cursor 18]\nc\nerror 2\n") {
		t.Errorf("got %q", got)
	}
}
