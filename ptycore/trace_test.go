package ptycore

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/presets"
)

const traceDir = "../testdata/traces"

// A trace is all that passed between a session and a real terminal during one
// scenario. The README in traceDir has the format.
type trace struct {
	name   string
	hook   presets.Hook
	nonce  string
	events []traceEvent
}

type traceEvent struct {
	delay time.Duration // since the event before
	kind  string
	words []string
}

// readTraces returns the traces of each file, by the file's name.
func readTraces(t testing.TB) map[string][]trace {
	t.Helper()
	paths, _ := filepath.Glob(traceDir + "/*.trace")
	if len(paths) == 0 {
		t.Fatal("there are no traces in " + traceDir)
	}
	files := map[string][]trace{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var traces []trace
		lines := bufio.NewScanner(bytes.NewReader(data))
		for lines.Buffer(nil, len(data)); lines.Scan(); {
			e, err := parseTraceEvent(lines.Text())
			switch {
			case err != nil:
				t.Fatalf("%s: %v in %.80s", path, err, lines.Text())
			case e.kind == "trace":
				traces = append(traces, trace{name: e.words[0], hook: presets.Hook(e.words[1]), nonce: e.words[2]})
			default:
				traces[len(traces)-1].events = append(traces[len(traces)-1].events, e)
			}
		}
		files[strings.TrimSuffix(filepath.Base(path), ".trace")] = traces
	}
	return files
}

func parseTraceEvent(line string) (e traceEvent, err error) {
	micros, rest, _ := strings.Cut(line, " ")
	if e.delay, err = time.ParseDuration(micros + "us"); err != nil {
		return e, err
	}
	if e.kind, rest, _ = strings.Cut(rest, " "); e.kind == "tty" {
		e.words = strings.Fields(rest)
		return e, nil
	}
	for rest != "" {
		quoted, err := strconv.QuotedPrefix(rest)
		if err != nil {
			return e, err
		}
		word, _ := strconv.Unquote(quoted)
		e.words, rest = append(e.words, word), strings.TrimPrefix(rest[len(quoted):], " ")
	}
	return e, nil
}

// replyWords is what a trace keeps of a reply.
func replyWords(reply Reply) []string {
	status := string(reply.Status.Kind)
	if code, ok := reply.Status.Code(); ok {
		status += fmt.Sprint(" ", code)
	}
	if !reply.Status.Certain && reply.Status.Kind != Running {
		status += "?"
	}
	return []string{status, reply.Output}
}

var (
	disciplineNames = []string{"unknown", "cooked", "hidden", "raw-echoed", "raw", "transparent"}
	waitNames       = []string{"unseen", "busy", "watching", "reading"}
)

type ttyFlag struct {
	name string
	set  *bool
}

func ttyFlags(tty *turn.TTYState) []ttyFlag {
	return []ttyFlag{
		{"unread", &tty.Unread},
		{"epoll", &tty.Epoll},
		{"network", &tty.Network},
		{"working", &tty.Working},
		{"other-process", &tty.BusyInOtherProcess},
		{"short-sleeps", &tty.ShortSleeps},
		{"relayed", &tty.Relayed},
		{"leader", &tty.Leader},
	}
}

func parseTTY(words []string) (tty turn.TTYState) {
	tty.Discipline = turn.Discipline(slices.Index(disciplineNames, words[0]))
	tty.Wait = turn.Wait(slices.Index(waitNames, words[1]))
	for _, flag := range ttyFlags(&tty) {
		*flag.set = slices.Contains(words, flag.name)
	}
	tty.Timeout, _ = time.ParseDuration(words[len(words)-1]) // Zero, unless the last word is one.
	return tty
}
