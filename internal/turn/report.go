package turn

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// maxReport is the longest report that the Program Status Protocol allows.
const maxReport = 4096

// The states that a program may report.
const (
	stateIdle    = "idle"
	stateWorking = "working"
	stateDone    = "done"
	stateBlocked = "blocked"
	stateError   = "error"
	stateClear   = "clear" // withdraws the report
)

// A Report is what a program has said of itself by OSC 7501. The zero Report is none.
type Report struct {
	State, Kind, App, Message string
	Progress                  *int // in percent
}

// programState is what is known of a program that reports.
type programState struct {
	report Report
	asked  bool      // it has asked whether reports are understood
	time   time.Time // of that question or of the report, whichever is later
	input  int       // the ID of the last input before that
}

// parseReport reads KEY=VALUE pairs between colons. It reports false for one that is
// malformed, or about a subtask.
func parseReport(payload string) (r Report, ok bool) {
	for pair := range strings.SplitSeq(payload, ":") {
		switch key, value, _ := strings.Cut(pair, "="); key {
		case "id":
			return Report{}, false
		case "state":
			r.State = value
		case "kind":
			r.Kind = oneLine(value)
		case "app":
			r.App = oneLine(value)
		case "msg":
			if text, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "=")); err == nil {
				r.Message = oneLine(string(text))
			}
		case "progress":
			if n, err := strconv.Atoi(value); err == nil && 0 <= n && n <= 100 {
				r.Progress = &n
			}
		}
	}
	return r, slices.Contains([]string{stateIdle, stateWorking, stateDone, stateBlocked, stateError, stateClear}, r.State)
}

// oneLine returns text if it is a line that can be shown, and otherwise nothing.
func oneLine(text string) string {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return ""
	}
	return text
}

// report takes in the payload of an OSC 7501, found at span.
func (t *Tracker) report(payload string, span Span) {
	p := &t.program
	switch r, ok := parseReport(payload); {
	case strings.HasPrefix(payload, "?"):
		p.asked = true
	case !ok || span.To-span.From > maxReport:
		return
	case r.State == stateClear:
		*p = programState{}
	default:
		p.report = r
	}
	p.time, p.input = t.lastOutput, t.input.count
}

// end notes that the program has ended. Only its word on how that went still holds.
func (p *programState) end() {
	if p.asked = false; p.report.State == stateWorking || p.report.State == stateBlocked {
		p.report = Report{}
	}
}

// reportLag is how long a program may take to report what has come of some input.
const reportLag = time.Second

// byReport refines the verdict of the other evidence by what the program has said. Any
// output can imitate that, so it is certain only where the kernel agrees.
func (e Evidence) byReport(other Verdict) Verdict {
	tty := e.TTY
	switch {
	case e.Report.State == "":
		if e.Reports && other.Kind != Running && e.ReportAge < reportLag {
			return undecided("report-may-follow")
		}
		return other
	case tty.Wait == Busy && (!tty.Discipline.Keys() || tty.Unread):
		return other
	case e.asksBesideReport():
		other.Certain = other.Certain && e.Report.State != stateWorking
		return other
	case e.Report.State == stateWorking:
		return Verdict{Running, tty.Wait == Busy, "reports-working"}
	case tty.Wait == Busy && !tty.ShortSleeps && !tty.Network, tty.Wait == Unseen && tty.Working:
		return other
	case e.ReportStale && e.SinceInput < e.reportPatience():
		return undecided("report-may-follow")
	case e.Silence < redrawGap && e.ReportAge < workGap:
		return undecided("text-may-follow-report")
	case e.ReportStale && other.Kind == Running && e.Report.State != stateBlocked:
		return other
	}
	verdict := Verdict{Input, tty.Waiting() && !tty.relays() && !e.ReportStale, "reports-" + e.Report.State}
	if tty.Discipline == Hidden || e.Report.wantsSecret() && !tty.Discipline.Echoes() {
		// A program that gets each key may be echoing them itself.
		verdict.Kind, verdict.Certain = Secret, verdict.Certain && (tty.Discipline == Hidden || asksForSecret(e.Line))
	}
	return verdict
}

func (r Report) wantsSecret() bool { return r.State == stateBlocked && r.Kind == "auth" }

// asksBesideReport reports whether the kernel shows a question that the report does not
// account for. It comes from something that the program runs, or the report was only printed.
func (e Evidence) asksBesideReport() bool {
	if e.TTY.Wait != Reading {
		return false
	}
	return e.TTY.Discipline == Hidden && !e.Report.wantsSecret() ||
		e.TTY.Discipline == Cooked && e.Report.State == stateWorking && looksLikeQuestion(e.Line)
}

// reportPatience is how long to wait for a new report after some input. Most keys only
// edit a line, and bring none.
func (e Evidence) reportPatience() time.Duration {
	switch {
	case e.Submitted:
		return reportLag
	case e.Report.State == stateBlocked: // One key may be the answer.
		return workGap
	}
	return redrawGap
}

// Question returns what the program asks: its report's message, or the cursor's line.
func (e Evidence) Question() string {
	if e.Report.State == stateBlocked && e.Report.Message != "" && !e.asksBesideReport() {
		return e.Report.Message
	}
	return e.Line
}
