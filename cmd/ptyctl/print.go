package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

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
	_ = c.print(struct { // if stdout is broken, the exit status still reports the failure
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
