package ptycore

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/ptyctl/ptyctl/internal/vt"
)

// eachTrace runs a property on every trace that suits it, each with a seed of its own.
func eachTrace(t *testing.T, suits func(file string, tr trace) bool, property func(*testing.T, trace, *rand.Rand)) {
	t.Helper()
	count := 0
	for file, traces := range readTraces(t) {
		for i, tr := range traces {
			if suits(file, tr) {
				count++
				t.Run(file+"/"+tr.name, func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) { property(t, tr, rand.New(rand.NewPCG(uint64(i), uint64(len(file))))) })
				})
			}
		}
	}
	if count < 50 {
		t.Errorf("only %d traces suit the property", count)
	}
}

func TestLookingAndSplittingReadsChangeNoReply(t *testing.T) {
	t.Parallel()
	eachTrace(t, func(string, trace) bool { return true }, func(t *testing.T, tr trace, random *rand.Rand) {
		t.Helper()
		var events []traceEvent
		for _, e := range tr.events {
			if text := strings.Join(e.words, ""); e.kind == "out" && len(text) > 1 {
				cut := 1 + random.IntN(len(text)-1)
				events = append(events, traceEvent{e.delay, "out", []string{text[:cut]}})
				e = traceEvent{0, "out", []string{text[cut:]}}
			}
			events = append(events, e)
		}
		tr.events = events
		d := tr.open(t)
		defer d.watch(random, false)()
		tr.replay(d)
	})
}

// onlyCommands reports whether a trace is of plain commands in a shell that marks their
// start, so that they can all be sent at once.
func onlyCommands(file string, tr trace) bool {
	if !slices.Contains([]string{"bash", "hard", "shells-bash", "shells-zsh", "shells-fish"}, file) {
		return false
	}
	for call, reply := range tr.calls() {
		if call.kind == "keys" || strings.Contains(strings.Join(call.words, ""), "stty") || !strings.HasPrefix(reply[0], "prompt ") || strings.HasSuffix(reply[0], "?") {
			return false
		}
	}
	return !slices.ContainsFunc(tr.events, func(e traceEvent) bool {
		// Marks may overtake the text, or an answer to a query lies in the shell's line.
		return e.kind == "out" && strings.Contains(e.words[0], ";piped") || e.kind == "in" && strings.HasPrefix(e.words[0], "\x15")
	})
}

func TestRacingSendsAndBackgroundLinesOverTraces(t *testing.T) {
	t.Parallel()
	eachTrace(t, onlyCommands, func(t *testing.T, tr trace, random *rand.Rand) {
		t.Helper()
		var background backgroundLines
		tr.events = withBackgroundLines(tr.events, &background, random)
		d := tr.open(t)
		defer d.watch(random, true)()

		var sending sync.WaitGroup
		for call, want := range tr.calls() {
			sending.Go(func() {
				call.words = append([]string{patience.String()}, call.words[1:]...)
				reply := call.call(d)
				reply.Output = background.take(reply.Output)
				if got := replyWords(reply); !slices.Equal(got, want) {
					t.Errorf("%q: got %q, want %q", call.words, got, want)
				}
			})
			synctest.Wait() // So they queue in order.
		}
		sending.Wait()
		background.take(d.wait(WaitOptions{}).Output)
		background.check(d)
	})
}

// withBackgroundLines adds lines wherever the shell itself has the terminal, from its
// second command on: between two of its writes, and so never within a prompt.
func withBackgroundLines(events []traceEvent, background *backgroundLines, random *rand.Rand) (mixed []traceEvent) {
	var output strings.Builder
	lastPrompt := len(events) - 1
	for events[lastPrompt].kind != "out" || !strings.Contains(events[lastPrompt].words[0], "]133;B") {
		lastPrompt--
	}
	for i, e := range events {
		mixed = append(mixed, e)
		if e.kind != "out" || i >= lastPrompt {
			continue
		}
		output.WriteString(e.words[0])
		all := output.String()
		last := func(marks string) (index int) {
			for _, mark := range marks {
				index = max(index, strings.LastIndex(all, fmt.Sprintf("]133;%c", mark)))
			}
			return index
		}
		// After a command that changes the prompt commands, what prints there counts as part of it.
		teaches := slices.ContainsFunc(events[:i+1], func(e traceEvent) bool {
			return e.kind == "out" && regexp.MustCompile(`;n=([2-9]|\d\d)[^\a]*;(changed|replaced|late)`).MatchString(e.words[0])
		})
		running := max(last("C"), strings.LastIndex(all, "\n\x1b[?2004l")) > last("D")
		if last("C") > 0 && !running && last("A") < last("BZMD") && !teaches && vt.WholePrefix([]byte(all)) == len(all) && random.IntN(2) == 0 {
			mixed = append(mixed, traceEvent{0, "out", []string{strings.ReplaceAll(background.next(), "\n", "\r\n")}})
		}
	}
	return mixed
}
