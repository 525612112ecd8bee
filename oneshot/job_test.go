package oneshot_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/spawn"
)

func start(t *testing.T, r *oneshot.Registry, owner string, cmd oneshot.Command) *oneshot.Job {
	t.Helper()
	job, err := r.Start(t.Context(), owner, cmd)
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func read(t *testing.T, job *oneshot.Job, opts oneshot.ReadOptions) oneshot.Result {
	t.Helper()
	result, err := job.Read(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// follow returns a job's output once it has some text.
func follow(t *testing.T, job *oneshot.Job, text string) string {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w := &watcher{want: text, seen: cancel}
	if _, err := job.Read(ctx, oneshot.ReadOptions{Wait: time.Minute, Stdout: w, Stderr: io.Discard}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %q and %v, want %q", w.got.String(), err, text)
	}
	return w.got.String()
}

// gate gives a command an input that ends when open is called.
func gate(t *testing.T, cmd *oneshot.Command) (open func()) {
	t.Helper()
	r, w := io.Pipe()
	cmd.Stdin, open = r, func() { w.Close() }
	t.Cleanup(open)
	return open
}

func TestJobGivesNewOutputAndNeverHalfACharacter(t *testing.T) {
	t.Parallel()
	cmd := child(t, "hex 61e286", "line", "hex 92", "exit 4")
	open := gate(t, &cmd)
	job := start(t, newRegistry(t), "", cmd)
	if got := follow(t, job, "a"); got != "a" {
		t.Errorf("first read: %q", got)
	}
	if got := read(t, job, oneshot.ReadOptions{Wait: time.Millisecond}); got.Stdout.Text != "" || got.Exit != nil || !got.TimedOut {
		t.Errorf("second read: %+v", got)
	}
	open()
	for _, want := range []string{"→", ""} {
		if got := read(t, job, oneshot.ReadOptions{Wait: time.Minute}); got.Stdout.Text != want || got.Exit.Code != 4 || got.TimedOut {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

func TestPromotionHandsOverEachByteOnce(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	for timeout := 50 * time.Millisecond; timeout < 300*time.Millisecond; timeout += 60 * time.Millisecond {
		var output strings.Builder
		cmd := child(t, "count 200000", "line", "count 100000")
		open := gate(t, &cmd)
		cmd.Timeout, cmd.Stdout = timeout, &output
		result, err := r.Promote(t.Context(), "", cmd)
		if err != nil || !result.TimedOut || result.Exit != nil {
			t.Fatalf("timed out: %v, exit %v, error %v", result.TimedOut, result.Exit, err)
		}
		job, err := r.Job("", result.JobID)
		if err != nil {
			t.Fatal(err)
		}
		open()
		result = read(t, job, oneshot.ReadOptions{Wait: time.Minute, Stdout: &output, Stderr: io.Discard})
		if want := counted(200000) + counted(100000); output.String() != want || result.Stdout.Omitted != 0 {
			t.Errorf("after %v: got %d bytes of %d, and %d omitted", timeout, output.Len(), len(want), result.Stdout.Omitted)
		}
	}
}

func TestCommandThatEndsInTimeIsNotPromoted(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	got, err := r.Promote(t.Context(), "", child(t, "out quick"))
	if _, held := r.Usage(); err != nil || got.JobID != "" || got.Stdout.Text != "quick" || held != 0 {
		t.Errorf("got %+v and %v, with %d held", got, err, held)
	}
}

func TestJobCountsTheBytesThatItCouldNotKeep(t *testing.T) {
	t.Parallel()
	cmd := child(t, "count 100000")
	gone := make(chan struct{})
	cmd.MaxOutput, cmd.MaxSpill, cmd.Release = 100, 1000, func() { close(gone) }
	job := start(t, newRegistry(t), "", cmd)
	<-gone
	var output strings.Builder
	got := read(t, job, oneshot.ReadOptions{Wait: time.Minute, Stdout: &output, Stderr: io.Discard}).Stdout
	whole := counted(100000)
	if got.Omitted == 0 || output.String() != whole[:1000]+whole[1000+got.Omitted:] {
		t.Errorf("got %d bytes, and %+v", output.Len(), got)
	}
}

func TestJobsBelongToTheirOwnerAndEndWithIt(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	anns, bobs := start(t, r, "ann", child(t, "fork", "hang")), start(t, r, "bob", child(t, "fork", "hang"))
	if _, err := r.Job("bob", anns.Info().ID); !errors.Is(err, oneshot.ErrNoJob) {
		t.Errorf("another owner's job: %v", err)
	}
	pid := follow(t, anns, "\n")
	r.CloseOwner("ann")
	if wantGone(t, pid); len(r.Jobs("ann")) != 0 || !bobs.Info().Running {
		t.Errorf("ann has %d jobs, and bob's is %+v", len(r.Jobs("ann")), bobs.Info())
	}
	pid = follow(t, bobs, "\n")
	bobs.Kill()
	if wantGone(t, pid); !read(t, bobs, oneshot.ReadOptions{}).Cancelled {
		t.Error("the killed job does not say so")
	}
	r.Close()
	if _, err := r.Run(t.Context(), "ann", child(t)); !errors.Is(err, oneshot.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

// An idle is a Process that does nothing until it is ended.
type idle chan struct{}

func (idle) Start(context.Context, io.Reader, io.Writer, io.Writer) error { return nil }

func (p idle) Wait() (spawn.Exit, error) {
	<-p
	return spawn.Exit{}, nil
}

func (p idle) End(time.Duration) error {
	close(p)
	return nil
}

func TestRunningJobsAreBoundedAndFinishedOnesGiveWay(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	job := func() oneshot.Command { return oneshot.Command{Process: make(idle)} }
	for range 300 {
		start(t, r, "ann", job()).Kill()
	}
	var last *oneshot.Job
	for range 16 {
		last = start(t, r, "ann", job())
	}
	_, startErr := r.Start(t.Context(), "ann", job())
	_, promoteErr := r.Promote(t.Context(), "ann", job())
	if !errors.Is(startErr, oneshot.ErrLimit) || !errors.Is(promoteErr, oneshot.ErrLimit) || !strings.Contains(startErr.Error(), last.Info().ID) {
		t.Errorf("past the limit: %v; %v", startErr, promoteErr)
	}
	if live, held := r.Usage(); live != 16 || held != 16+256 {
		t.Errorf("%d live and %d held", live, held)
	}
	start(t, r, "bob", job())
}

func TestFinishedJobStaysReadableForADay(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newRegistry(t)
		job := start(t, r, "", oneshot.Command{Process: make(idle)})
		job.Kill()
		time.Sleep(24 * time.Hour)
		_, atADay := r.Job("", job.Info().ID)
		time.Sleep(time.Second)
		if _, later := r.Job("", job.Info().ID); atADay != nil || !errors.Is(later, oneshot.ErrNoJob) || !strings.Contains(later.Error(), "over a day ago") {
			t.Errorf("after a day: %v; later: %v", atADay, later)
		}
	})
}

func TestJobsAreForgottenByTheirEndAndTheirReading(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newRegistry(t)
		finish := func(n int, andRead bool) {
			for range n {
				time.Sleep(time.Second)
				job := start(t, r, "", oneshot.Command{Process: make(idle)})
				if job.Kill(); andRead {
					read(t, job, oneshot.ReadOptions{})
				}
			}
			time.Sleep(time.Second)
		}
		want := func(job *oneshot.Job, gone string) {
			t.Helper()
			if _, err := r.Job("", job.Info().ID); (err == nil) != (gone == "") || err != nil && !strings.Contains(err.Error(), gone) {
				t.Errorf("got %v, want %q", err, gone)
			}
		}
		long, _, _ := startScripted(t, r, oneshot.Command{})
		unread, stdout, _ := startScripted(t, r, oneshot.Command{})
		io.WriteString(stdout, "result") //nolint:errcheck // It takes all.
		finish(300, false)
		long.Kill()
		unread.Kill()
		finish(100, true)
		want(long, "")

		read(t, long, oneshot.ReadOptions{})
		finish(63, true)
		want(long, "")
		finish(1, true)
		want(long, "no longer kept: it ended with code 0, and it was read")

		finish(255, false)
		want(unread, "")
		finish(1, false)
		want(unread, "6 bytes of its output were never read")
		if _, err := r.Job("stranger", unread.Info().ID); err == nil || strings.Contains(err.Error(), "code") {
			t.Errorf("another owner is told: %v", err)
		}
	})
}
