package daemon

import (
	"context"
	"errors"
	"os"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/ipc"
	"github.com/ptyctl/ptyctl/ptycore"
)

// retire makes way for a new daemon, which finds this one among the Home's predecessors.
func (s *server) retire() error {
	s.mu.Lock()
	if s.retired || s.stopping.Err() != nil {
		s.mu.Unlock()
		return nil
	}
	place := s.home.NewRetired()
	err := place.Prepare()
	var listener *ipc.Listener
	if err == nil {
		listener, err = place.Listen()
	}
	if err == nil {
		s.retired = true
		s.moveTo(listener, place)
	}
	s.mu.Unlock()
	if err != nil {
		return err
	}
	s.host.HandOver()
	s.log.Printf("retired: pid %d", os.Getpid())
	return nil
}

// succeed gives a new daemon's host what the earlier ones still hold.
func succeed(ctx context.Context, host *harness.Host, home Home) {
	for _, place := range home.Predecessors() {
		if place.CheckFree(ctx) != nil {
			host.Succeed(predecessorAt(place), place != home)
		} else if place != home { // It was killed.
			_ = os.RemoveAll(string(place))
		}
	}
}

func predecessorAt(place Home) harness.Predecessor {
	return func(ctx context.Context, req harness.Request) (harness.Result, error) {
		result, err := Client{Home: place, Only: true}.Call(ctx, req)
		if errors.Is(err, ipc.ErrNotRunning) {
			err = fault.Errorf(ptycore.ErrClosed, "%v", err)
		}
		return result, err
	}
}
