package oneshot_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/spawn"
)

func TestStreamsStayApartAndStdinIsEmpty(t *testing.T) {
	t.Parallel()
	got := run(t, child(t, "out a\r\n", "err b", "cat", "hex ff00", "exit 3"))
	if got.Stdout != (oneshot.Output{Text: "a\r\n\xff\x00"}) || got.Stderr.Text != "b" || got.Exit.Code != 3 || got.Strays || got.Cancelled {
		t.Errorf("got %+v", got)
	}
}

func TestCombinedStreamsKeepTheirOrder(t *testing.T) {
	t.Parallel()
	cmd := child(t, "out 1", "err 2", "out 3", "err 4")
	cmd.Combine = true
	if got := run(t, cmd).Stdout.Text; got != "1234" {
		t.Errorf("got %q", got)
	}
}

func TestStdinArrivesAndNeedNotEnd(t *testing.T) {
	t.Parallel()
	cmd := child(t, "cat")
	cmd.Stdin = strings.NewReader(counted(5000))
	if got := run(t, cmd).Stdout.Text; got != counted(5000) {
		t.Errorf("got %d bytes", len(got))
	}
	endless, w := io.Pipe()
	defer w.Close()
	cmd = child(t, "out done")
	cmd.Stdin = endless
	if got := run(t, cmd).Stdout.Text; got != "done" {
		t.Errorf("got %q", got)
	}
}

func TestFailureToStartIsAnErrorAndStillReleases(t *testing.T) {
	t.Parallel()
	missing := filepath.Join(t.TempDir(), "missing")
	noFolder := child(t)
	noFolder.Spec.Dir = missing
	for _, cmd := range []oneshot.Command{{Spec: spawn.Spec{Executable: missing}}, noFolder} {
		released := 0
		cmd.Release = func() { released++ }
		result, err := oneshot.Run(t.Context(), cmd)
		if err == nil || !strings.Contains(err.Error(), "missing") || result.Exit != nil || released != 1 {
			t.Errorf("got %+v and %v, released %d times", result, err, released)
		}
	}
}

type lostProcess struct{}

func (lostProcess) Start(_ context.Context, _ io.Reader, stdout, _ io.Writer) error {
	_, err := io.WriteString(stdout, "so far")
	return err
}
func (lostProcess) Wait() (spawn.Exit, error) { return spawn.Exit{}, io.ErrUnexpectedEOF }
func (lostProcess) End(time.Duration) error   { return nil }

func TestLostCommandHasItsOutputAndNoExitCode(t *testing.T) {
	t.Parallel()
	result, err := oneshot.Run(t.Context(), oneshot.Command{Process: lostProcess{}})
	if !errors.Is(err, io.ErrUnexpectedEOF) || result.Exit != nil || result.Stdout.Text != "so far" {
		t.Errorf("got %+v and %v", result, err)
	}
}

func TestTimeoutEndsTheCommand(t *testing.T) {
	t.Parallel()
	cmd := child(t, "hang")
	cmd.Timeout = 100 * time.Millisecond
	if got := run(t, cmd); !got.TimedOut || got.Cancelled || got.Exit.Code == 0 {
		t.Errorf("got %+v", got)
	}
}

func TestCancellingEndsTheTreeAndReturnsTheOutputSoFar(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cmd := child(t, "fork", "hang")
	cmd.Stdout = &watcher{want: "\n", seen: cancel}
	got, err := oneshot.Run(ctx, cmd)
	if err != nil || !got.Cancelled || got.TimedOut {
		t.Errorf("got %+v and %v", got, err)
	}
	wantGone(t, got.Stdout.Text)
}

func TestGrandchildThatHoldsThePipeIsEnded(t *testing.T) {
	t.Parallel()
	got := run(t, child(t, "fork"))
	if wantGone(t, got.Stdout.Text); !got.Strays || got.Exit.Code != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestSlowReaderGetsAllOfAFinishedCommandsOutput(t *testing.T) {
	t.Parallel()
	slow := &watcher{seen: func() { time.Sleep(700 * time.Millisecond) }} // longer than any wait for strays
	cmd := child(t, "count 700")
	cmd.Stdout = slow
	if run(t, cmd); slow.got.String() != counted(700) {
		t.Errorf("got %d bytes of %d", slow.got.Len(), len(counted(700)))
	}
}

func TestLongOutputKeepsItsEndAndSpillsTheWhole(t *testing.T) {
	t.Parallel()
	whole := counted(100_000)
	got := run(t, child(t, "count 100000", "err short"))
	out := got.Stdout
	if out.Text != whole[len(whole)-64<<10:] || out.Omitted != int64(len(whole)-64<<10) || out.Incomplete || got.Stderr.Spill != "" {
		t.Errorf("kept %d bytes and omitted %d; incomplete: %v", len(out.Text), out.Omitted, out.Incomplete)
	}
	if spilled, err := os.ReadFile(out.Spill); err != nil || string(spilled) != whole {
		t.Errorf("the spill file has %d bytes of %d: %v", len(spilled), len(whole), err)
	}
	if info, err := os.Stat(out.Spill); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the spill file is not private: %v", err)
	}
}

func TestStreamsShareATotalAndWhatItCutsIsSaved(t *testing.T) {
	t.Parallel()
	whole := counted(100)
	for stderr, kept := range map[string]int{"": 100, "short": 95, strings.Repeat("e", 80): 50} {
		cmd := child(t, "count 100", "err "+stderr)
		cmd.MaxTotal = 100
		got := run(t, cmd)
		if got.Stdout.Text != whole[len(whole)-kept:] || len(got.Stderr.Text) != 100-kept {
			t.Errorf("with %q, got %+v", stderr, got)
		}
		if spilled, err := os.ReadFile(got.Stdout.Spill); string(spilled) != whole {
			t.Errorf("the spill file has %q: %v", spilled, err)
		}
	}
}

func TestOutputIsCutBetweenCharacters(t *testing.T) {
	t.Parallel()
	for limit, want := range map[int]string{5: "文", 6: "中文", 8: "中文", 9: "是中文"} {
		cmd := child(t, "out 是中文")
		cmd.MaxOutput = limit
		if got := run(t, cmd).Stdout; got.Text != want || (got.Spill == "") != (limit == 9) {
			t.Errorf("limit %d: got %+v, want %q", limit, got, want)
		}
	}
}

func TestSpillThatIsFullOrImpossibleSaysSo(t *testing.T) {
	t.Parallel()
	cmd := child(t, "count 1000")
	cmd.MaxOutput, cmd.MaxSpill = 4, 100
	got := run(t, cmd).Stdout
	if spilled, _ := os.ReadFile(got.Spill); string(spilled) != counted(1000)[:100] || !got.Incomplete || got.Text != "999\n" {
		t.Errorf("got %+v, and %q in the file", got, spilled)
	}
	cmd.SpillDir = filepath.Join(cmd.SpillDir, "missing")
	if got := run(t, cmd).Stdout; got.Spill != "" || !got.Incomplete || got.Text != "999\n" {
		t.Errorf("got %+v", got)
	}
}

func TestNewSpillFileSweepsOldOnesAndNothingElse(t *testing.T) {
	t.Parallel()
	cmd := child(t, "count 10")
	cmd.MaxOutput = 1
	old, recent, foreign := run(t, cmd).Stdout.Spill, run(t, cmd).Stdout.Spill, filepath.Join(cmd.SpillDir, "notes")
	then := time.Now().Add(-25 * time.Hour)
	if err := errors.Join(os.WriteFile(foreign, nil, 0o600), os.Chtimes(foreign, then, then), os.Chtimes(old, then, then)); err != nil {
		t.Fatal(err)
	}
	run(t, cmd)
	for path, stays := range map[string]bool{old: false, recent: true, foreign: true} {
		if _, err := os.Stat(path); (err == nil) != stays {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestInputThatCannotBeReadIsNotTakenForItsEnd(t *testing.T) {
	t.Parallel()
	cmd := child(t, "cat", "out complete")
	cmd.Stdin = io.MultiReader(strings.NewReader("part"), iotest.ErrReader(io.ErrUnexpectedEOF))
	got, err := oneshot.Run(t.Context(), cmd)
	if err == nil || !strings.Contains(err.Error(), "input cannot be read") || strings.Contains(got.Stdout.Text, "complete") {
		t.Errorf("got %+v and %v", got, err)
	}
}
