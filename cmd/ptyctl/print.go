package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/ptyctl/ptyctl/harness"
)

// print writes a result: as JSON if that was asked for, and otherwise as text.
func (c *cli) print(result any, text string) error {
	if c.json {
		encoder := json.NewEncoder(c.stdout)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	_, err := io.WriteString(c.stdout, text)
	return err
}

// note tells a person something, on a line of its own. JSON needs no notes.
func (c *cli) note(format string, args ...any) {
	if c.json {
		return
	}
	if c.stdout.midLine || c.commandErrors.midLine {
		c.stdout.midLine, c.commandErrors.midLine = false, false
		fmt.Fprintln(c.stderr)
	}
	fmt.Fprintf(c.stderr, "ptyctl: "+format+"\n", args...)
}

// fail reports ptyctl's own failure.
func (c *cli) fail(err error) {
	c.status = statusFailed
	c.note("%v", err)
	_ = c.print(struct { // if stdout is the trouble, the status must do
		Error *harness.Error `json:"error"`
	}{harness.Classify(err)}, "")
}

// A lineWriter knows whether its last line is unfinished.
type lineWriter struct {
	w       io.Writer
	midLine bool
}

func (l *lineWriter) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	l.midLine = p[len(p)-1] != '\n'
	return l.w.Write(p)
}

// table aligns rows by the width that a terminal gives them.
func table(rows [][]string) string {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], cells(printable(cell)))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			cell = printable(cell)
			line.WriteString(cell + strings.Repeat(" ", widths[i]-cells(cell)+2))
		}
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return text.String()
}

// cells is how many columns of a terminal s takes.
func cells(s string) (n int) {
	for _, r := range s {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me):
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}

// printable spells out whatever a terminal would obey instead of showing.
func printable(s string) string {
	var text strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			text.WriteRune(r)
		} else {
			text.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return text.String()
}
