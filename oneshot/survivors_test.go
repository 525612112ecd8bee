package oneshot_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

var errSurvived = errors.New("it survived")

// A survivor is a process that ends only when the channel is closed.
type survivor chan struct{}

func (survivor) Start(context.Context, io.Reader, io.Writer, io.Writer) error { return nil }
func (survivor) End(time.Duration) error                                      { return errSurvived }

func (s survivor) Wait() (spawn.Exit, error) {
	<-s
	return spawn.Exit{}, nil
}

func TestEndingAnOwnerNamesWhatSurvived(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, process := new(oneshot.Registry), make(survivor)
		defer close(process)
		job := start(t, r, "ann", oneshot.Command{Process: process})
		if found, err := r.EndOwner("ann"); !found || !errors.Is(err, errSurvived) || !strings.Contains(err.Error(), job.Info().ID) {
			t.Errorf("got %v, %v", found, err)
		}
	})
}

func TestEndingAKeptShellSaysThatItSurvived(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, process := new(oneshot.Registry), make(survivor)
		defer close(process)
		go r.Keep(t.Context(), "ann", oneshot.Command{Process: process}, oneshot.Line{Shell: "k", Dialect: presets.POSIX}) //nolint:errcheck // it only starts the shell
		synctest.Wait()
		if err := r.EndShell("ann", "k"); !errors.Is(err, errSurvived) {
			t.Errorf("got %v", err)
		}
	})
}

// A fakeShell answers each line as a POSIX shell answers "echo ok". It takes all its
// grace to end.
type fakeShell struct {
	idle
	endErr error
}

func (s fakeShell) End(grace time.Duration) error {
	time.Sleep(grace)
	return errors.Join(s.idle.End(grace), s.endErr)
}

func (fakeShell) Start(_ context.Context, stdin io.Reader, stdout, stderr io.Writer) error {
	go func() {
		var delimiter string
		for lines := bufio.NewScanner(stdin); lines.Scan(); {
			if halves := regexp.MustCompile(`(@\w{12}) (\w{12}).*>&7`).FindStringSubmatch(lines.Text()); halves != nil {
				delimiter = halves[1] + halves[2]
			} else if lines.Text() == "' line'" {
				fmt.Fprintln(stdout, "ok")
			} else {
				continue
			}
			fmt.Fprintln(io.MultiWriter(stdout, stderr), delimiter, 0)
		}
	}()
	return nil
}

// keepFake runs a line in ann's shell, which is a fakeShell.
func keepFake(t *testing.T, r *oneshot.Registry, endErr error) oneshot.Result {
	t.Helper()
	cmd := oneshot.Command{Process: fakeShell{make(idle), endErr}}
	result, err := r.Keep(t.Context(), "ann", cmd, oneshot.Line{Shell: "k", Dialect: presets.POSIX, Text: "line"})
	if err != nil {
		t.Error(err)
	}
	return result
}

func TestExpiredShellThatSurvivedIsReportedOnceToItsOwner(t *testing.T) {
	for name, next := range map[string]func(*testing.T, *oneshot.Registry) string{
		"next line": func(t *testing.T, r *oneshot.Registry) string {
			t.Helper()
			return keepFake(t, r, nil).Survivors
		},
		"EndShell": func(_ *testing.T, r *oneshot.Registry) string { return fmt.Sprint(r.EndShell("ann", "k")) },
		"EndOwner": func(_ *testing.T, r *oneshot.Registry) string { return fmt.Sprint(r.EndOwner("ann")) },
		"End":      func(_ *testing.T, r *oneshot.Registry) string { return fmt.Sprint(r.End()) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRegistry(t)
				keepFake(t, r, errSurvived)
				time.Sleep(time.Hour)
				_, strangers := r.EndOwner("bob")
				if err := errors.Join(strangers, r.EndShell("ann", "other")); err != nil {
					t.Errorf("another owner or name is told: %v", err)
				}
				if _, err := r.Keep(t.Context(), "ann", oneshot.Command{}, oneshot.Line{Shell: "k"}); !errors.Is(err, oneshot.ErrInvalid) {
					t.Errorf("a line with no dialect: %v", err) // Its refusal must not use up the report.
				}
				if live, held := r.Usage(); live != 0 || held != 1 {
					t.Errorf("%d live and %d held", live, held)
				}
				if said := next(t, r); !strings.Contains(said, "29m57s ago, the kept shell k could not be ended completely: it survived") {
					t.Errorf("it said %q", said)
				}
				if again := next(t, r); strings.Contains(again, "survived") {
					t.Errorf("it said again %q", again)
				}
			})
		})
	}
}

func TestShellThatDiesBetweenLinesHasItsFailedCleanupReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, shell := newRegistry(t), fakeShell{idle: make(idle)}
		cmd := oneshot.Command{Process: shell, Cleanup: func() error { return errSurvived }}
		if _, err := r.Keep(t.Context(), "ann", cmd, oneshot.Line{Shell: "k", Dialect: presets.POSIX, Text: "line"}); err != nil {
			t.Fatal(err)
		}
		close(shell.idle)
		time.Sleep(time.Hour)
		if got := keepFake(t, r, nil); !got.Fresh || strings.Count(got.Survivors, "it survived") != 1 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestKeptShellExpiresAfterThirtyIdleMinutesAndItsReportAfterADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRegistry(t)
		keepFake(t, r, errSurvived)
		for range 2 {
			time.Sleep(30*time.Minute - time.Second)
			if got := keepFake(t, r, nil); got.Fresh {
				t.Errorf("got %+v", got)
			}
		}
		time.Sleep(30*time.Minute + time.Second) // It is being ended, and the line waits for that.
		if got := keepFake(t, r, errSurvived); !got.Fresh || strings.Count(got.Survivors, "it survived") != 1 {
			t.Errorf("got %+v", got)
		}
		for _, step := range []struct {
			after time.Duration
			held  int
		}{{24 * time.Hour, 1}, {time.Hour, 0}} {
			time.Sleep(step.after)
			if _, held := r.Usage(); held != step.held {
				t.Errorf("%d held, want %d", held, step.held)
			}
		}
	})
}
