package turn

import (
	"math/rand/v2"
	"testing"
	"time"
)

// The scenarios in testdata/turns test the decision on real terminals. These
// cases are for the terminals that a test cannot have: a Windows console, and
// one at the far end of a relay.
func TestDecideWhereTheKernelDoesNotTell(t *testing.T) {
	const long = time.Minute
	relay := TTYState{Wait: Watching, Network: true, Discipline: Transparent}
	for name, test := range map[string]struct {
		Evidence
		want Kind
	}{
		"a question":                      {Evidence{Phase: Executing, Line: "Continue? [y/N] ", Silence: long}, Input},
		"a question just printed":         {Evidence{Phase: Executing, Line: "Continue? [y/N] "}, Running},
		"a password":                      {Evidence{Phase: Executing, Line: "ada@prod's password: ", Silence: long}, Secret},
		"a password in Chinese":           {Evidence{Phase: Executing, Line: "请输入密码：", Silence: long}, Secret},
		"cmd's pause in Chinese":          {Evidence{Phase: Executing, Line: "请按任意键继续. . . ", Silence: long}, Input},
		"a prompt in a folder of secrets": {Evidence{Phase: Executing, Line: `C:\secret>`, Silence: long}, Input},
		"progress":                        {Evidence{Phase: Executing, Line: "copying 45%", Silence: long}, Running},
		"a progress bar":                  {Evidence{Phase: Executing, Line: "[====>    ]", Silence: long}, Running},
		"a silent command":                {Evidence{Phase: Executing, Silence: long}, Running},
		"a program that never prompts":    {Evidence{Phase: NoShell, Silence: long}, Input},
		"a REPL at work":                  {Evidence{Phase: NoShell, Asked: ">>> ", Silence: long}, Running},
		"a prompt in another folder":      {Evidence{Phase: Unmarked, Line: `D:\src>`, ShellPrompt: `C:\>`, Silence: long}, Prompt},
		"a REPL within such a shell":      {Evidence{Phase: Unmarked, Line: ">>> ", ShellPrompt: `C:\>`, Silence: long}, Input},
		"the prompt that was typed at":    {Evidence{Phase: Unmarked, Line: `C:\>`, Asked: `C:\>`, ShellPrompt: `C:\>`, Unanswered: true, Silence: long}, Running},
		"a remote prompt":                 {Evidence{Phase: Executing, TTY: relay, Line: "ada@prod:~$ ", Silence: long}, Input},
		"a remote command":                {Evidence{Phase: Executing, TTY: relay, Asked: "ada@prod:~$ ", Silence: long}, Running},
		"a remote editor":                 {Evidence{Phase: Executing, TTY: relay, FullScreen: true, Silence: long}, Input},
	} {
		if got := Decide(test.Evidence); got.Kind != test.want || got.Certain || got.Rule == "" {
			t.Errorf("%s: got %+v, want kind %d and no certainty", name, got, test.want)
		}
	}
}

func TestDecideBesideOtherWork(t *testing.T) {
	for name, test := range map[string]struct {
		Evidence
		want Verdict
	}{
		"a thread that listens while another works": {
			Evidence{Phase: Executing, TTY: TTYState{Wait: Reading, Discipline: Cooked, Working: true}, Silence: workGap},
			Verdict{Input, false, "reads-unasked"},
		},
		"a shell that wants more while it builds its completions": {
			Evidence{Phase: Editing, Submitted: true, TTY: TTYState{Wait: Watching, Discipline: Raw, Working: true, BusyInOtherProcess: true}, Silence: questionGap},
			Verdict{Input, true, "shell-reads"},
		},
		"a REPL that reads keys while it evaluates": {
			Evidence{Phase: Executing, Asked: "jshell> ", TTY: TTYState{Wait: Reading, Discipline: Raw}, Silence: time.Second},
			Verdict{Rule: "timer"},
		},
	} {
		if got := Decide(test.Evidence); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestSpansHoldWhatWasAddedAndNotRemoved(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() Span {
		from := random.Int64N(90)
		return Span{from, from + random.Int64N(10)}
	}
	for range 300 {
		var spans Spans
		var added [100]bool
		for range 10 {
			span := pick()
			add := random.IntN(3) > 0
			if add {
				spans.Add(span)
			} else {
				spans.Remove(span)
			}
			for i := span.From; i < span.To; i++ {
				added[i] = add
			}
		}
		within := pick()
		var outside [100]bool
		for _, part := range spans.Outside(within) {
			for i := part.From; i < part.To; i++ {
				outside[i] = true
			}
		}
		for i := range int64(len(added)) {
			if outside[i] != (!added[i] && within.From <= i && i < within.To) {
				t.Fatalf("offset %d of %v is wrong in %v", i, within, spans.sorted)
			}
		}
	}
}
