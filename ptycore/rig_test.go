package ptycore

import (
	"testing"
	"time"
)

// patience is how long a test waits for what should come at once.
const patience = time.Minute

func newRegistry(t testing.TB) *Registry {
	t.Helper()
	r := &Registry{Grace: 200 * time.Millisecond}
	t.Cleanup(func() {
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	})
	return r
}

// A driver is a session whose every error fails the test.
type driver struct {
	*Session
	t      testing.TB
	opened Reply
}

// drive opens a session in a registry of its own.
func drive(t testing.TB, opts Options) *driver {
	t.Helper()
	return driveIn(t, newRegistry(t), opts)
}

func driveIn(t testing.TB, r *Registry, opts Options) *driver {
	t.Helper()
	s, opened, err := r.Open(t.Context(), "test", opts)
	if err != nil {
		t.Fatal(err)
	}
	d := &driver{s, t, opened}
	t.Cleanup(func() {
		if t.Failed() {
			raw := d.tail(TailOptions{Raw: true, Since: new(int64(0))}).Output
			t.Logf("the end of the log: %q", raw[max(0, len(raw)-2500):])
		}
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return d
}

func (d *driver) must(reply Reply, err error) Reply {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
	return reply
}

func (d *driver) wait(opts WaitOptions) Reply {
	d.t.Helper()
	if opts.Timeout == 0 {
		opts.Timeout = patience
	}
	return d.must(d.Wait(d.t.Context(), opts))
}

func (d *driver) tail(opts TailOptions) Reply {
	d.t.Helper()
	return d.must(d.Tail(opts))
}
