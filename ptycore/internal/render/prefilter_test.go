package render

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestThePrefilterChangesNoResult(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(most int, parts ...string) string {
		var text strings.Builder
		for range random.IntN(most) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		return text.String()
	}
	matched := 0
	for range 30_000 {
		pattern, err := regexp.Compile(some(7, "ab", "B", "k", "s", "错", "É", `\x{FFFD}`, "|", "(", ")", "(?i)", "(?m)", "(?s)", "^", "$", ".", "?", "*", "+", "{2}", "{0,1}", `\s`, `\n`, `\b`, "[^a]"))
		if err != nil {
			continue
		}
		text := []byte(some(16, "ab", "AB", "b", "K", "\u212a", "ſ", "错", "é", "É", "\xff", " ", "\n", "\n"))
		want := pattern.Match(text)
		if newPrefilter(pattern).match(text) != want {
			t.Fatalf("%q in %q: want %v", pattern, text, want)
		}
		if want {
			matched++
		}

		var all, filtered []string
		for list, filter := range map[*[]string]*prefilter{&all: nil, &filtered: newPrefilter(pattern)} {
			lines := lineSplitter{filter: filter, each: func(line []byte, _ int64) error {
				if matchesLine(pattern, line) {
					*list = append(*list, string(line))
				}
				return nil
			}}
			cut := len(text) / 2
			_, _, _ = lines.write(text[:cut], nil), lines.write(text[cut:], nil), lines.flush()
		}
		if !slices.Equal(all, filtered) {
			t.Fatalf("%q in %q: the lines are %q, want %q", pattern, text, filtered, all)
		}
	}
	if matched < 3000 {
		t.Errorf("only %d matched", matched)
	}
}

func TestCommonPatternsHaveLiterals(t *testing.T) {
	for pattern, want := range map[string]string{
		`(?m)error|FAILED|panic`: "error FAILED panic", `(?i)Error: .*Disk`: "error: ", `[a-z]+\.c:\d+`: ".c:", `(错误|失败)+`: "错误 失败", `a?|b`: "",
	} {
		if got := bytes.Join(newPrefilter(regexp.MustCompile(pattern)).literals, []byte(" ")); string(got) != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}
