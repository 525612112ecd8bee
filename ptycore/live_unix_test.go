//go:build unix

package ptycore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

// untilSeen is a command that lasts until its caller has seen what came before it.
const untilSeen = "until [ -e seen ]; do sleep 0.01; done"

// A liveReader obeys backspaces, and calls seen whenever it has some text.
type liveReader struct {
	text    []byte
	awaited string
	seen    func()
}

func (r *liveReader) Write(p []byte) (int, error) {
	for _, b := range p {
		if b == '\b' {
			r.text = r.text[:len(r.text)-1]
		} else {
			r.text = append(r.text, b)
		}
	}
	if strings.Contains(string(r.text[max(0, len(r.text)-1000):]), r.awaited) {
		r.seen()
	}
	return len(p), nil
}

func TestLiveOutputEndsAsTheSameReply(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		before, awaited, after string
		opts                   WaitOptions
	}{
		"lines":           {"seq 3", "3\n", "seq 4 6; (exit 7)", WaitOptions{}},
		"a flood":         {"seq 60000", "60000\n", "seq 60000", WaitOptions{}},
		"half a line":     {"printf 编译", "编译", "echo ' done'", WaitOptions{}},
		"a progress bar":  {`printf 'a\n进度 10%%'`, "10%", `printf '\r进展 100%%\n'`, WaitOptions{}},
		"an erased line":  {`printf 'a\nspinner'`, "spinner", `printf '\r\033[K'`, WaitOptions{}},
		"several bars":    {`printf 'a 1\nb 1\nc 1\n'`, "c 1", `printf '\033[3Aa 2\n\nc 2\n'; seq 100`, WaitOptions{}},
		"a question":      {"echo hello", "hello", "read -p 'Name? '", WaitOptions{}},
		"a full screen":   {"echo hello", "hello", `printf '\033[?1049h\033[Heditor'; read -n1`, WaitOptions{}},
		"one that leaves": {`echo hello; printf '\033[?1049heditor'`, "hello", `printf '\033[?1049lbye\n'`, WaitOptions{}},
		"until":           {"echo hello", "hello", "printf ready; sleep 300", until("ready")},
		"the exit":        {"echo hello", "hello", "echo bye; exit 3", WaitOptions{Exit: true}},
		"within a limit":  {"seq 3", "3\n", "seq 100", WaitOptions{MaxBytes: 1000}},
		"over a limit":    {"seq 3", "3\n", "seq 9000", WaitOptions{MaxBytes: 1000}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var replies [2]Reply
			for i, live := range []bool{false, true} {
				shell := cleanShell(t, "bash")
				d, opts := drive(t, shell), tc.opts
				reader := &liveReader{awaited: tc.awaited, seen: func() { _ = os.WriteFile(filepath.Join(shell.Spec.Dir, "seen"), nil, 0o600) }}
				if opts.Timeout, opts.Output, opts.Live = patience, reader, live; !live {
					reader.seen()
				}
				reply := d.must(d.Send(t.Context(), tc.before+"; "+untilSeen+"; "+tc.after, SendOptions{WaitOptions: opts}))
				if at := d.readers.replies.Position(); reply.TimedOut || at != reply.Cursor {
					t.Fatalf("the reader is at %d after %+v", at, reply)
				}
				// The rest depends on the folder's name, or on the moment.
				reply.Output, reply.SessionID, reply.Cursor, reply.Status.Cwd, reply.Status.Rule = string(reader.text), "", 0, "", ""
				if gap := reply.Omitted; gap != nil {
					reply.Output, reply.Omitted = strings.Replace(reply.Output, fmt.Sprint("cursor ", gap.Cursor), "", 1), &Gap{Bytes: gap.Bytes}
				}
				reply.Status.Certain = reply.Status.Certain && reply.Status.Kind != Running
				replies[i] = reply
			}
			if !reflect.DeepEqual(replies[0], replies[1]) {
				plain, live := replies[0], replies[1]
				plain.Output, live.Output = brief(plain.Output), brief(live.Output)
				t.Errorf("got %+v\nwant %+v", live, plain)
			}
		})
	}
}

func TestACancelledLiveCallLeavesTheRestUnread(t *testing.T) {
	t.Parallel()
	shell := cleanShell(t, "bash")
	d := drive(t, shell)
	ctx, cancel := context.WithCancel(t.Context())
	reader := &liveReader{awaited: "two", seen: cancel}
	_, err := d.Send(ctx, `printf 'one\ntwo'; `+untilSeen+"; echo ' three'", SendOptions{WaitOptions: WaitOptions{Live: true, Output: reader}})
	if !errors.Is(err, context.Canceled) || string(reader.text) != "one\ntwo" {
		t.Fatalf("got %q, %v", reader.text, err)
	}
	writeFile(t, filepath.Join(shell.Spec.Dir, "seen"), "")
	d.finished(d.wait(WaitOptions{}), " three\n", 0)
}

// A lateLiveReader learns afterwards how much has arrived.
type lateLiveReader struct {
	liveReader
	giveBack func(int64)
}

func (r *lateLiveReader) OnLoss(giveBack func(int64)) { r.giveBack = giveBack }

func TestLiveOutputThatDidNotArriveComesAgain(t *testing.T) {
	t.Parallel()
	for arrived, want := range map[string]string{"": "1\n2\n3\n4\n", "1\n": "2\n3\n4\n", "1\n2\n": "3\n4\n", "1\n2\n3\n4": "4\n"} {
		shell := cleanShell(t, "bash")
		d := drive(t, shell)
		reader := &lateLiveReader{liveReader: liveReader{awaited: "2\n"}}
		reader.seen = func() { _ = os.WriteFile(filepath.Join(shell.Spec.Dir, "seen"), nil, 0o600) }
		d.must(d.Send(t.Context(), "seq 2; "+untilSeen+"; seq 3 4", SendOptions{WaitOptions: WaitOptions{Live: true, Output: reader}}))
		reader.giveBack(int64(len(arrived)))
		d.finished(d.wait(WaitOptions{}), want, 0)
	}
}

func TestAStalledLiveReaderHoldsUpNoOtherSend(t *testing.T) {
	t.Parallel()
	shell := cleanShell(t, "bash")
	d := drive(t, shell)
	stalled, resumed, replies := make(chan struct{}, 1), make(chan struct{}), make(chan Reply)
	reader := &liveReader{awaited: "one", seen: func() {
		select {
		case stalled <- struct{}{}:
		default:
		}
		<-resumed
	}}
	go func() {
		opts := WaitOptions{Live: true, Output: reader, Timeout: time.Hour}
		reply, _ := d.Send(t.Context(), "echo one; "+untilSeen+"; echo two", SendOptions{WaitOptions: opts})
		replies <- reply
	}()
	<-stalled
	writeFile(t, filepath.Join(shell.Spec.Dir, "seen"), "")
	other, err := d.Send(t.Context(), "echo other", SendOptions{})
	close(resumed)
	reply := <-replies
	d.finished(d.must(other, err), "other\n", 0)
	reply.Output = string(reader.text)
	d.finished(reply, "one\ntwo\n", 0)
}
