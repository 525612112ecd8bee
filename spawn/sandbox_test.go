package spawn_test

import (
	"errors"
	"testing"

	"github.com/ptyctl/ptyctl/spawn"
)

func TestSandboxWithNoConfinerStartsNothing(t *testing.T) {
	err := spawn.Spec{Sandbox: new(spawn.Sandbox)}.Start(func(spawn.Spec) error {
		t.Error("it started")
		return nil
	})
	if !errors.Is(err, spawn.ErrSandboxUnavailable) {
		t.Errorf("got %v", err)
	}
}
