package main

import (
	"strings"
	"testing"
)

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	overview := u.run("--help")
	for _, cmd := range commands() {
		_, example, _ := strings.Cut(u.run(cmd.name, "--help"), "Example:")
		if !strings.Contains(example, "ptyctl "+cmd.name) {
			t.Errorf("%s has no example", cmd.name)
		}
		if cmd.summary == "" || !strings.Contains(overview, cmd.summary) {
			t.Errorf("%s is not in the overview", cmd.name)
		}
	}
	if u.daemon().Running {
		t.Error("help started a daemon")
	}
}
