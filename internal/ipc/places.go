package ipc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// A user may have several daemons at a time, and each listens in a Home of its own:
//
//	HOME              the daemon that clients use
//	HOME/retired/ID   one that was upgraded, and still holds something
//	HOME/upgraded     the one that clients use while HOME is taken by a daemon of release 1,
//	                  which cannot move, and would end its sessions if it lost its socket
//	HOME/../far-NAME  one that holds sessions for another machine

const farPrefix = "far-"

// Far returns the Home of a daemon that serves another machine.
func (h Home) Far(name string) (Home, error) {
	if name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
		return "", fmt.Errorf("%.40q cannot be a daemon's name", name)
	}
	return Home(filepath.Join(filepath.Dir(string(h)), farPrefix+name)), nil
}

// IsFar reports whether Far has made h.
func (h Home) IsFar() bool { return strings.HasPrefix(filepath.Base(string(h)), farPrefix) }

// State is the folder for the daemon's harness.Host.State.
func (h Home) State() string { return string(h.sub("remote")) }

// NewRetired returns a Home for a daemon that has been upgraded.
func (h Home) NewRetired() Home {
	return Home(filepath.Join(string(h.sub("retired")), strings.ToLower(rand.Text()[:6])))
}

func (h Home) upgraded() Home { return h.sub("upgraded") }

func (h Home) sub(name string) Home { return Home(filepath.Join(string(h), name+privilegeSuffix())) }

// current returns where the daemon that clients use listens.
func (h Home) current() Home {
	if _, err := os.Stat(string(h.upgraded())); err == nil {
		return h.upgraded()
	}
	return h
}

// Predecessors returns where the daemons from before an upgrade listen, unless they have left.
func (h Home) Predecessors() (homes []Home) {
	if h.current() != h {
		homes = append(homes, h)
	}
	retired := string(h.sub("retired"))
	entries, _ := os.ReadDir(retired) // It comes with the first upgrade.
	for _, entry := range entries {
		homes = append(homes, Home(filepath.Join(retired, entry.Name())))
	}
	return homes
}

// ErrRunning says that a new daemon is not needed.
var ErrRunning = errors.New("another daemon is running")

// TakeSocket listens where clients look, in place of any dead daemon, and says where that is.
// Of daemons that race, all but one get ErrRunning.
func (h Home) TakeSocket(ctx context.Context) (l *Listener, place Home, err error) {
	err = h.withSocketLock(func() (err error) {
		if err := h.current().CheckFree(ctx); err != nil {
			return err
		}
		place = h
		if l, err = h.takeBase(ctx); errors.Is(err, ErrRunning) && h.current() != h {
			place = h.upgraded()
			l, err = place.replace(ctx)
		}
		return err
	})
	return l, place, err
}

// MoveBack listens in h itself, for a daemon to which TakeSocket has given another place.
// It returns ErrRunning while h is still taken.
func (h Home) MoveBack(ctx context.Context) (l *Listener, err error) {
	err = h.withSocketLock(func() (err error) {
		l, err = h.takeBase(ctx)
		return err
	})
	return l, err
}

func (h Home) takeBase(ctx context.Context) (*Listener, error) {
	l, err := h.replace(ctx)
	if err != nil {
		return nil, err
	}
	if err := os.RemoveAll(string(h.upgraded())); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// replace listens in place of a dead daemon, or of none.
func (h Home) replace(ctx context.Context) (*Listener, error) {
	if err := h.CheckFree(ctx); err != nil {
		return nil, err
	}
	if err := h.clearStale(); err != nil {
		return nil, err
	}
	return h.Listen()
}

// CheckFree returns ErrRunning if a daemon listens in h itself.
func (h Home) CheckFree(ctx context.Context) error {
	switch conn, err := h.Dial(ctx); {
	case err == nil:
		conn.Close()
		return ErrRunning
	case !errors.Is(err, ErrNotRunning):
		return err
	}
	return nil
}

func (h Home) withSocketLock(do func() error) error {
	lock := flock.New(h.socketLockPath())
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	return do()
}
