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
