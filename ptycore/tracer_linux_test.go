package ptycore

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/pty"
	"github.com/ptyctl/ptyctl/spawn"
)

var recordTraces = flag.Bool("record-traces", false, "write "+traceDir+" anew")

// maxTraceBytes leaves floods out of the traces.
const maxTraceBytes = 24 << 10

func TestRecordTraces(t *testing.T) {
	if !*recordTraces {
		t.Skip("it runs only with -record-traces")
	}
	record := func(file, shell string, scenarios []scenario) {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			var all bytes.Buffer
			for _, s := range scenarios {
				t.Run(s.Name, func(t *testing.T) { all.Write(s.record(t, shell)) })
			}
			if err := os.WriteFile(filepath.Join(traceDir, file+".trace"), all.Bytes(), 0o600); err != nil {
				t.Fatal(err)
			}
		})
	}
	record("bash", "bash", readScenarios(t, "bash"))
	record("hard", "bash", readScenarios(t, "hard"))
	for _, shell := range scenarioShells {
		record("shells-"+shell, shell, readScenarios(t, "shells"))
	}
}

// record plays a scenario on a real terminal, and returns its trace.
func (s scenario) record(t *testing.T, shell string) []byte {
	t.Helper()
	family := strings.TrimSuffix(shell, "4")
	if reason := s.Skip[family]; reason != "" {
		t.Skip(reason)
	}
	opts := cleanShell(t, shell)
	installed, spec, err := hook.Install(opts.Hook, opts.Spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(installed.Remove)
	spec.Env = append(spec.Env, "TERM=xterm-256color")
	spec.Dir, _ = os.MkdirTemp("", "t") //nolint:usetesting // Every prompt repeats the name, so it is short.
	t.Cleanup(func() { _ = os.RemoveAll(spec.Dir) })
	tr := &tracer{trace: trace{name: s.Name, hook: opts.Hook, nonce: installed.Nonce()}, last: time.Now()}
	opts.Start = func(_ context.Context, size spawn.Size) (Terminal, error) {
		tr.Terminal, err = pty.Start(spec, size)
		return tr, err
	}
	d := drive(t, opts)
	tr.call(d, "wait", patience.String())
	for _, step := range s.Steps {
		kind, words := "send", []string{cmp.Or(step.In[family], step.Send)}
		if step.Keys != nil {
			kind, words = "keys", step.Keys
		}
		timeout := time.Duration(cmp.Or(step.Timeout, 10_000)) * time.Millisecond
		reply := tr.call(d, kind, append([]string{timeout.String()}, words...)...)
		if reply.Status.Kind != step.State || step.Output != nil && reply.Output != *step.Output {
			t.Skip("it needs more than a terminal, as typing a hook does")
		}
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	var text bytes.Buffer
	if tr.trace.write(&text); text.Len() > maxTraceBytes {
		t.Skip("its trace is too long")
	}
	return text.Bytes()
}

// A tracer is a real terminal that notes all that passes through it.
type tracer struct {
	pty.Terminal

	mu      sync.Mutex
	trace   trace
	last    time.Time
	printed int64
}

func (tr *tracer) note(kind string, words ...string) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.add(kind, words...)
}

func (tr *tracer) add(kind string, words ...string) {
	if kind == "out" {
		tr.printed += int64(len(words[0]))
	}
	now := time.Now()
	tr.trace.events, tr.last = append(tr.trace.events, traceEvent{now.Sub(tr.last), kind, words}), now
}

func (tr *tracer) call(d *driver, kind string, words ...string) Reply {
	tr.note(kind, words...)
	reply := traceEvent{kind: kind, words: words}.call(d)
	tr.note("reply", replyWords(reply)...)
	for range 20 { // So that the trace says what the kernel shows between two calls.
		time.Sleep(2 * time.Millisecond)
		if tty, _ := tr.Probe(); tty.Waiting() {
			break
		}
	}
	return reply
}

func (tr *tracer) Read(p []byte) (int, error) {
	n, err := tr.Terminal.Read(p)
	if n > 0 {
		tr.note("out", string(p[:n]))
	} else {
		exit := tr.Wait()
		tr.note("exit", strconv.Itoa(exit.Code), exit.Signal)
	}
	return n, err
}

func (tr *tracer) WriteContext(ctx context.Context, p []byte) (int, error) {
	tr.note("in", string(p))
	return tr.Terminal.WriteContext(ctx, p)
}

func (tr *tracer) Probe() (turn.TTYState, int64) {
	tty, output := tr.Terminal.Probe()
	tr.mu.Lock()
	defer tr.mu.Unlock()
	words, events := ttyWords(tty), tr.trace.events
	if output == tr.printed && (len(events) == 0 || !slices.Equal(events[len(events)-1].words, words)) {
		tr.add("tty", words...)
	}
	return tty, output
}

func (tr *tracer) ReadTermios() (turn.TTYState, int64) {
	tr.Probe()
	return tr.Terminal.ReadTermios()
}

// Foreground shows nothing, since a trace has no processes.
func (tr *tracer) Foreground() (proc.Program, bool) { return proc.Program{}, false }

func (tr *tracer) Sight() (turn.TTYState, int64) { return tr.ReadTermios() }
func (tr *tracer) Nonce() string                 { return tr.trace.nonce }

func (tr trace) write(w io.Writer) {
	fmt.Fprintf(w, "0 trace %q %q %q\n", tr.name, tr.hook, tr.nonce)
	for _, e := range tr.events {
		fmt.Fprintf(w, "%d %s", e.delay.Microseconds(), e.kind)
		for _, word := range e.words {
			if e.kind != "tty" {
				word = strconv.Quote(word)
			}
			fmt.Fprint(w, " ", word)
		}
		fmt.Fprintln(w)
	}
}

func ttyWords(tty turn.TTYState) []string {
	words := []string{disciplineNames[tty.Discipline], waitNames[tty.Wait]}
	for _, flag := range ttyFlags(&tty) {
		if *flag.set {
			words = append(words, flag.name)
		}
	}
	if tty.Timeout > 0 {
		words = append(words, tty.Timeout.String())
	}
	return words
}
