package ptycore

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/wake"
	"github.com/ptyctl/ptyctl/spawn"
)

func init() {
	children["ask"] = func() {
		fmt.Print("> ")
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			fmt.Printf("got %s\n> ", lines.Text())
		}
	}
	children["quit"] = func() { fmt.Println("bye") }
}

func asker(t *testing.T) Options {
	t.Helper()
	return Options{Spec: childSpec(t, "ask")}
}

func TestRacingOpensAdmitExactlyTheCap(t *testing.T) {
	r, opts := newRegistry(t), asker(t)
	errs := make([]error, 50)
	var opening sync.WaitGroup
	for i := range errs {
		opening.Go(func() { _, _, errs[i] = r.Open(t.Context(), "test", opts) })
	}
	opening.Wait()

	live, refused := r.List("test"), 0
	for _, err := range errs {
		if err == nil {
			continue
		}
		refused++
		for _, info := range live {
			if !errors.Is(err, ErrLimit) || !strings.Contains(err.Error(), info.SessionID) {
				t.Fatalf("the refusal %q does not list %s", err, info.SessionID)
			}
		}
	}
	if len(live) != 8 || refused != 42 {
		t.Errorf("%d were admitted and %d refused", len(live), refused)
	}
	if _, _, err := r.Open(t.Context(), "other", opts); err != nil {
		t.Errorf("another owner was refused too: %v", err)
	}
}

func TestAnExitedSessionFreesItsPlaceAndStaysReadable(t *testing.T) {
	r := newRegistry(t)
	r.MaxSessions = 1
	ended := make(chan Info, 2)
	r.OnExit = func(info Info) { ended <- info }
	first := driveIn(t, r, Options{Spec: childSpec(t, "quit")})
	if info := <-ended; info.SessionID != first.ID() || info.Status.Reason != "exit" {
		t.Errorf("OnExit heard %+v", info)
	}
	driveIn(t, r, asker(t))
	if got := first.tail(TailOptions{}); got.Output != "bye\n" || got.Status.Kind != Exited {
		t.Errorf("got %+v", got)
	}
	if _, err := first.Send(t.Context(), "hi", SendOptions{}); !errors.Is(err, ErrExited) || !strings.Contains(err.Error(), "exit code 0") {
		t.Errorf("send gave %v", err)
	}
}

func TestOwnersAreKeptApart(t *testing.T) {
	r, opts := newRegistry(t), asker(t)
	opts.Name = "构建"
	mine := driveIn(t, r, opts)
	if _, err := r.Get("other", mine.ID()); !errors.Is(err, ErrOwned) {
		t.Errorf("by id: %v", err)
	}
	if _, err := r.Get("other", opts.Name); !errors.Is(err, ErrNoSession) {
		t.Errorf("by name: %v", err)
	}
	if found, err := r.Find("other", opts.Name); found != mine.Session {
		t.Errorf("a person cannot find it: %v", err)
	}
	if _, _, err := r.Open(t.Context(), "test", opts); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), mine.ID()) {
		t.Errorf("the name was given twice: %v", err)
	}

	theirs, _, err := r.Open(t.Context(), "other", opts)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := r.Find("third", opts.Name); !errors.Is(err, ErrInvalid) {
		t.Errorf("an ambiguous name gave %v", err)
	}
	if err := r.CloseOwner("other"); err != nil || !wake.IsClosed(theirs.Done()) {
		t.Errorf("CloseOwner returned %v before the session was gone", err)
	}
	if all := r.ListAll(); len(all) != 1 || all[0].SessionID != mine.ID() || all[0].Status.Kind == Exited {
		t.Errorf("what is left is %+v", all)
	}
}

func TestAHungStartBlocksNothingAndIsCancelledByClose(t *testing.T) {
	r := &Registry{}
	dialing, opened := make(chan struct{}), make(chan error)
	go func() {
		_, _, err := r.Open(context.Background(), "test", Options{Start: func(ctx context.Context, _ spawn.Size) (Terminal, error) {
			close(dialing)
			<-ctx.Done()
			return nil, ctx.Err()
		}})
		opened <- err
	}()
	<-dialing
	other := driveIn(t, r, asker(t))
	if list := r.List("test"); len(list) != 1 || list[0].SessionID != other.ID() {
		t.Errorf("the list is %+v", list)
	}
	if err := errors.Join(r.Close(), r.Close()); err != nil {
		t.Error(err)
	}
	if err := <-opened; !errors.Is(err, context.Canceled) {
		t.Errorf("the open gave %v", err)
	}
	if _, _, err := r.Open(t.Context(), "test", asker(t)); !errors.Is(err, ErrClosed) {
		t.Errorf("an open after Close gave %v", err)
	}
}

func TestAnIdleSessionSaysWhyItEnded(t *testing.T) {
	opts := asker(t)
	opts.IdleTimeout = 50 * time.Millisecond
	if got := drive(t, opts).wait(WaitOptions{Exit: true}).Status; got.Kind != Exited || got.Reason != "idle" {
		t.Errorf("got %+v", got)
	}
}

func TestABadOpenNamesTheCauseAndTakesNoPlace(t *testing.T) {
	r := newRegistry(t)
	missing := filepath.Join(t.TempDir(), "gone")
	for cause, spoil := range map[string]func(*Options){
		"99999x99999":  func(o *Options) { o.Size = spawn.Size{Cols: 99999, Rows: 99999} },
		missing:        func(o *Options) { o.Spec.Dir = missing },
		"not a folder": func(o *Options) { o.Spec.Dir = o.Spec.Executable },
		"no-such-tool": func(o *Options) { o.Spec.Executable = "no-such-tool" },
		"no program":   func(o *Options) { o.Spec.Executable = "" },
		"pty-1":        func(o *Options) { o.Name = "pty-1" },
		"not print":    func(o *Options) { o.Name = "a\x1b[2J" },
		"limit is 64":  func(o *Options) { o.Name = strings.Repeat("n", 65) },
		"negative":     func(o *Options) { o.IdleTimeout = -1 },
	} {
		opts := asker(t)
		spoil(&opts)
		if _, _, err := r.Open(t.Context(), "test", opts); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %s", err, cause)
		}
	}
	if r.Len() != 0 {
		t.Errorf("%d sessions are held", r.Len())
	}
}
