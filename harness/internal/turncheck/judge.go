package turncheck

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

// The most characters of a text that a row quotes, and how many of them come before a difference.
const (
	maxQuoted    = 80
	quotedBefore = 20
)

// judge compares a reply with what an exchange wants.
func (r *run) judge(e exchange, reply ptycore.Reply) api.CheckedStep {
	status, kind := reply.Status, cmp.Or(e.kind, ptycore.Prompt)
	// A session that has ended, and a command that is still busy, may well be reported rightly.
	certain := status.Certain && status.Kind != ptycore.Running && (status.Kind != ptycore.Exited || kind == ptycore.Exited)
	code, hasCode := status.Code()
	output, hidden := r.outputOf(e, reply), r.names.hide(reply.Output)

	switch {
	case status.Kind != kind:
		return failed(string(kind), r.describe(reply)+" after "+quoteFrom(hidden, len([]rune(hidden))-maxQuoted), certain)
	case !strings.HasPrefix(status.Prompt, e.asks):
		return failed(fmt.Sprintf("the question %q", e.asks), r.describe(reply), certain)
	case e.pattern != "" && !regexp.MustCompile(e.pattern).MatchString(output):
		return failed("a match of "+e.pattern, quoteFrom(hidden, 0), certain)
	case e.pattern == "" && output != e.output:
		from := commonLength(e.output, hidden) - quotedBefore
		return failed(quoteFrom(e.output, from), quoteFrom(hidden, from), certain)
	case hasCode && code != e.code && !e.anyCode:
		return failed(fmt.Sprint("exit code ", e.code), fmt.Sprint("exit code ", code), certain)
	case !hasCode && e.code != 0 && (r.shell.hook != cmd || kind == ptycore.Exited):
		return failed(fmt.Sprint("exit code ", e.code), r.describe(reply)+" with no exit code", false)
	case !status.Certain && kind != ptycore.Running:
		return api.CheckedStep{Result: api.StepGuessed, Reason: status.Rule}
	}
	return api.CheckedStep{Result: api.StepPassed}
}

// outputOf returns a reply's output, less what the manual says that a shell adds: the prompt of
// one with no hook, and the empty line that cmd prints before its own.
func (r *run) outputOf(e exchange, reply ptycore.Reply) string {
	output := reply.Output
	if reply.Status.Kind != ptycore.Prompt {
		return output
	}
	if prompt := strings.TrimRight(reply.Status.Prompt, " "); prompt != "" {
		if before, ok := strings.CutSuffix(strings.TrimRight(output, " "), prompt); ok {
			output = before
		}
	}
	if r.shell.hook == cmd && e.pattern == "" && output == e.output+"\n" {
		return e.output
	}
	return output
}

func failed(wanted, got string, certain bool) api.CheckedStep {
	return api.CheckedStep{Result: api.StepFailed, Wanted: wanted, Got: got, WrongButCertain: certain}
}

// describe says whose turn a reply gives, and by which rule.
func (r *run) describe(reply ptycore.Reply) string {
	text := string(reply.Status.Kind)
	if code, ok := reply.Status.Code(); ok && reply.Status.Kind == ptycore.Exited {
		text += fmt.Sprint(" with ", code)
	}
	if reply.Status.Prompt != "" {
		text += " at " + quoteFrom(r.names.hide(reply.Status.Prompt), 0)
	}
	if reply.TimedOut {
		text += " until the timeout"
	}
	if why := cmp.Or(reply.Status.Reason, reply.Status.Rule); why != "" {
		text += " (" + why + ")"
	}
	return text
}

// commonLength counts the characters that two texts begin with alike.
func commonLength(a, b string) (n int) {
	x, y := []rune(a), []rune(b)
	for n < min(len(x), len(y)) && x[n] == y[n] {
		n++
	}
	return n
}

// quoteFrom quotes some of a text, from a character on. Dots stand for the rest.
func quoteFrom(text string, from int) string {
	runes := []rune(text)
	from = min(max(from, 0), len(runes))
	to := min(from+maxQuoted, len(runes))
	parts := []string{fmt.Sprintf("%q", string(runes[from:to]))}
	if from > 0 {
		parts = slices.Insert(parts, 0, "...")
	}
	if to < len(runes) {
		parts = append(parts, "...")
	}
	return strings.Join(parts, "")
}
