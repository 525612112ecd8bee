package mcp

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

func TestInstructionsAreShortAndNameOnlyToolsThatAreOffered(t *testing.T) {
	toolName := regexp.MustCompile(`\b[a-z]+_[a-z]+`)
	for want, entries := range map[string][]harness.Entry{
		"Use shell":    {harness.Shell},
		"Use pty_open": {harness.PTY},
		"ssh_start":    {harness.SSH},
		"win_":         {harness.PTY, harness.Terminal, harness.Shell, harness.SSH, harness.WSL},
	} {
		tools := new(harness.Host).Mount(harness.Settings{Env: testenv.Env(t.TempDir())}, entries...)
		text := instructions(tools)
		if !strings.Contains(text, want) || strings.Contains(text, "Use shell") != slices.Contains(entries, harness.Shell) || len(text) > 600 {
			t.Errorf("%v has %d bytes: %s", entries, len(text), text)
		}
		for _, name := range toolName.FindAllString(text, -1) {
			if !slices.ContainsFunc(tools, func(tool harness.Tool) bool { return tool.Name == name }) {
				t.Errorf("the instructions of %v name %s", entries, name)
			}
		}
	}
}

func TestInstructionsReachAClientOfEitherProtocol(t *testing.T) {
	for _, version := range []string{"2025-06-18", "2026-07-28"} {
		if got := connectStub(t, "other", version).session.InitializeResult().Instructions; !strings.Contains(got, "never sleep or poll") {
			t.Errorf("in %s they are %q", version, got)
		}
	}
}
