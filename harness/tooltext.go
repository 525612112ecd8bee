package harness

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

// A toolText is what a model is told: output, and then a line for each marker.
type toolText struct {
	output  string
	markers markers
}

// A marker with one of these prefixes goes only into Result.Text, or only into Result.Markers,
// beside Result.Value. The two differ when the text leaves out some of the value's output.
const ofText, ofValue = "\x00text ", "\x00value "

// result returns a tool's result with this text.
func (t toolText) result(value any) Result {
	keep := func(prefix, other string) (kept markers) {
		for _, marker := range t.markers {
			if !strings.HasPrefix(marker, other) {
				kept = append(kept, strings.TrimPrefix(marker, prefix))
			}
		}
		return kept
	}
	return Result{Value: value, Text: toolText{t.output, keep(ofText, ofValue)}.String(), Markers: keep(ofValue, ofText).String()}
}

// only returns a text that is one marker.
func only(format string, args ...any) toolText {
	return toolText{markers: markers{fmt.Sprintf(format, args...)}}
}

func (t toolText) String() string {
	if t.output == "" || len(t.markers) == 0 || strings.HasSuffix(t.output, "\n") {
		return t.output + t.markers.String()
	}
	return t.output + "\n" + t.markers.String()
}

// markers are short remarks for a model, which follow the output in brackets.
type markers []string

func (m *markers) add(format string, args ...any) { *m = append(*m, fmt.Sprintf(format, args...)) }

func (m *markers) addIf(when bool, format string, args ...any) {
	if when {
		m.add(format, args...)
	}
}

func (m markers) String() string {
	if len(m) == 0 {
		return ""
	}
	return "[" + strings.Join(m, "]\n[") + "]"
}

// quote sets off a program's or a user's words, so that they cannot pass for a marker.
// It keeps at most limit characters.
func quote(text string, limit int) string {
	for i := range text {
		if limit--; limit < 0 {
			return strconv.Quote(text[:i]) + "..."
		}
	}
	return strconv.Quote(text)
}

func asks(status ptycore.Status) bool {
	return status.Kind == ptycore.Input || status.Kind == ptycore.Secret
}

// probably words a guess as one.
func probably(status ptycore.Status) string {
	if status.Certain {
		return ""
	}
	return "probably "
}

// questionText is what to add to a sentence about a program that asks.
func questionText(status ptycore.Status) string {
	const maxQuestion = 100
	if question := strings.TrimSpace(status.Prompt); question != "" && asks(status) {
		return " at " + quote(question, maxQuestion)
	}
	return ""
}

// endText is what to add to "ended". It differs from the marker of a call's own exit code.
func endText(status ptycore.Status) string {
	switch {
	case status.Signal != "":
		return " by " + status.Signal
	case status.ExitCode != nil:
		return fmt.Sprintf(" with code %d", *status.ExitCode)
	}
	return ""
}

func sandboxMarkers(box api.Sandbox) markers {
	switch {
	case box.Unconfined():
		return markers{fmt.Sprintf("sandbox: unconfined, because %s cannot be enforced here and allow_unconfined is set", box.Mode)}
	case box.Denied:
		return markers{fmt.Sprintf("sandbox: access was probably denied by %s; to ask the user for more, "+
			"call shell with sandbox_permissions=%q and a justification", box.Mode, api.WiderMode(box.Mode))}
	}
	return nil
}
