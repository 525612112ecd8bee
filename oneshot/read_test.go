package oneshot_test

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/ptyctl/ptyctl/oneshot"
)

// A scripted is an idle whose output the test writes.
type scripted struct {
	idle
	stdout, stderr io.Writer
}

func (p *scripted) Start(_ context.Context, _ io.Reader, stdout, stderr io.Writer) error {
	p.stdout, p.stderr = stdout, stderr
	return nil
}

func startScripted(t *testing.T, r *oneshot.Registry, cmd oneshot.Command) (job *oneshot.Job, stdout, stderr io.Writer) {
	t.Helper()
	p := &scripted{idle: make(idle)}
	cmd.Process, cmd.SpillDir = p, t.TempDir()
	return start(t, r, "", cmd), p.stdout, p.stderr
}

// finished returns a job that has written two texts, a few bytes at a time.
func finished(t *testing.T, cmd oneshot.Command, out, errOut string) *oneshot.Job {
	t.Helper()
	job, stdout, stderr := startScripted(t, newRegistry(t), cmd)
	for w, text := range map[io.Writer]string{stdout: out, stderr: errOut} {
		for ; text != ""; text = text[min(7, len(text)):] {
			_, _ = io.WriteString(w, text[:min(7, len(text))])
		}
	}
	job.Kill()
	return job
}

// stream reads a job into two strings.
func stream(t *testing.T, job *oneshot.Job, opts oneshot.ReadOptions) (stdout, stderr string, _ oneshot.Result) {
	t.Helper()
	var out, errOut strings.Builder
	opts.Stdout, opts.Stderr = &out, &errOut
	result := read(t, job, opts)
	return out.String(), errOut.String(), result
}

type receipt struct{ giveBack func(int64) }

func (r *receipt) OnLoss(giveBack func(int64)) { r.giveBack = giveBack }

func TestPagesFromAPositionAreTheWholeOutputAndTakeNothing(t *testing.T) {
	t.Parallel()
	out, errOut := strings.Repeat("a→中", 300), counted(100)
	job := finished(t, oneshot.Command{MaxOutput: 100}, out, errOut)
	var stdout, stderr string
	for page := (oneshot.Result{More: true}); page.More; {
		from := page.Cursor
		page = read(t, job, oneshot.ReadOptions{Since: &from, MaxTotal: 50})
		if page.From != from || !utf8.ValidString(page.Stdout.Text) || len(page.Stdout.Text+page.Stderr.Text) > 50 {
			t.Fatalf("from %v: %+v", from, page)
		}
		stdout, stderr = stdout+page.Stdout.Text, stderr+page.Stderr.Text
	}
	if stdout != out || stderr != errOut {
		t.Errorf("got %q and %q", stdout, stderr)
	}
	if stdout, stderr, result := stream(t, job, oneshot.ReadOptions{}); stdout != out || stderr != errOut || result.Cursor != (oneshot.Position{Stdout: 2100, Stderr: 290}) {
		t.Errorf("unread: %q, %q, %+v", stdout, stderr, result)
	}
	for _, bad := range []oneshot.Position{{Stdout: -1}, {Stderr: 291}} {
		if _, err := job.Read(t.Context(), oneshot.ReadOptions{Since: &bad}); !errors.Is(err, oneshot.ErrInvalid) {
			t.Errorf("from %v: %v", bad, err)
		}
	}
}

func TestWhatHasNotArrivedIsUnreadAgainOrCounted(t *testing.T) {
	t.Parallel()
	out, errOut := counted(200), "one\ntwo\n"
	for _, maxSpill := range []int{0, 50} {
		for arrived := 0; ; arrived++ {
			job, r := finished(t, oneshot.Command{MaxOutput: 20, MaxSpill: maxSpill}, out, errOut), new(receipt)
			stdout, stderr, first := stream(t, job, oneshot.ReadOptions{Receipt: r})
			if arrived > len(stdout+stderr) {
				break
			}
			r.giveBack(int64(arrived))
			restOut, restErr, second := stream(t, job, oneshot.ReadOptions{})
			if got := (stdout + stderr)[:arrived] + restOut + restErr; got != stdout+stderr || second.Stdout.Omitted != int64(len(out)-len(stdout)) {
				t.Fatalf("after %d bytes: got %q; first %+v, then %+v", arrived, got, first.Stdout, second.Stdout)
			}
			if maxSpill == 0 && arrived < len(out)-50 {
				arrived += 40
			}
		}
	}
}

func TestResultThatHasNotArrivedComesAgain(t *testing.T) {
	t.Parallel()
	job, r := finished(t, oneshot.Command{MaxOutput: 20}, counted(200), "oops"), new(receipt)
	first := read(t, job, oneshot.ReadOptions{Receipt: r})
	r.giveBack(0)
	if again := read(t, job, oneshot.ReadOptions{}); again != first || first.Stderr.Text != "oops" {
		t.Errorf("got %+v, and then %+v", first, again)
	}
}

// A brokenAfter is a writer that takes so many bytes.
type brokenAfter int

func (n brokenAfter) Write(p []byte) (int, error) { return min(int(n), len(p)), io.ErrClosedPipe }

func TestFailedOrCancelledReadTakesOnlyWhatItGot(t *testing.T) {
	t.Parallel()
	job := finished(t, oneshot.Command{}, "abcdef", "oops")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 20 {
		if _, err := job.Read(ctx, oneshot.ReadOptions{}); !errors.Is(err, context.Canceled) {
			t.Fatalf("cancelled: %v", err)
		}
	}
	if _, err := job.Read(t.Context(), oneshot.ReadOptions{Stdout: brokenAfter(2), Stderr: io.Discard}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("broken: %v", err)
	}
	if got := read(t, job, oneshot.ReadOptions{}); got.Stdout.Text != "cdef" || got.Stderr.Text != "oops" || got.From.Stdout != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestEveryFollowerFromAPositionGetsEachWriteAtOnce(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		job, stdout, _ := startScripted(t, newRegistry(t), oneshot.Command{})
		var followers [3]watcher
		for i := range followers {
			go job.Read(t.Context(), oneshot.ReadOptions{Wait: time.Hour, Since: new(oneshot.Position), Stdout: &followers[i], Stderr: io.Discard}) //nolint:errcheck // It is cancelled.
		}
		synctest.Wait()
		_, _ = io.WriteString(stdout, "news")
		synctest.Wait()
		for i := range followers {
			if got := followers[i].got.String(); got != "news" {
				t.Errorf("follower %d got %q", i, got)
			}
		}
	})
}

func TestSpillFileThatIsGoneIsNotCalledTheFullOutput(t *testing.T) {
	t.Parallel()
	out := counted(200)
	job, r := finished(t, oneshot.Command{MaxOutput: 20}, out, ""), new(receipt)
	if err := os.Remove(read(t, job, oneshot.ReadOptions{Receipt: r}).Stdout.Spill); err != nil {
		t.Fatal(err)
	}
	r.giveBack(0)
	for _, since := range []*oneshot.Position{{}, nil} {
		got := read(t, job, oneshot.ReadOptions{Since: since}).Stdout
		if got.Spill != "" || !got.Incomplete || got.Text == "" || !strings.HasPrefix(out[got.Omitted:], got.Text) {
			t.Errorf("since %v: %+v", since, got)
		}
	}
}

func TestLostReadComesAgainWithWhatAnotherReaderHasHadSince(t *testing.T) {
	t.Parallel()
	job, stdout, _ := startScripted(t, newRegistry(t), oneshot.Command{})
	r := new(receipt)
	_, _ = io.WriteString(stdout, "first")
	stream(t, job, oneshot.ReadOptions{Receipt: r})
	_, _ = io.WriteString(stdout, " second")
	others, _, _ := stream(t, job, oneshot.ReadOptions{})
	r.giveBack(2)
	if again, _, _ := stream(t, job, oneshot.ReadOptions{}); others != " second" || again != "rst second" {
		t.Errorf("got %q, and then %q", others, again)
	}
}
