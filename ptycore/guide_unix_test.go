//go:build unix

package ptycore_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

func TestLessShowsTheEndOfAFile(t *testing.T) {
	if _, err := exec.LookPath("less"); err != nil {
		t.Skip("less is not installed")
	}
	ctx, dir := t.Context(), t.TempDir()
	poem := "The start\n" + strings.Repeat("and so on\n", 100) + "The end\n"
	if err := os.WriteFile(filepath.Join(dir, "poem"), []byte(poem), 0o600); err != nil {
		t.Fatal(err)
	}
	var sessions ptycore.Registry
	defer sessions.Close()

	// Start the program, and wait for its first page.
	less, reply, err := sessions.Open(ctx, "test", ptycore.Options{
		Spec: spawn.Spec{Executable: "less", Args: []string{"poem"}, Dir: dir, Env: []string{"HOME=" + dir}},
		Size: spawn.Size{Cols: 80, Rows: 24},
		Wait: &ptycore.WaitOptions{Until: regexp.MustCompile(`The start`)},
	})
	if err != nil || !reply.Matched {
		t.Fatalf("no first page: %+v, %v", reply, err)
	}

	// Press a key, and wait for text on the screen.
	reply, err = less.Keys(ctx, []string{"G"}, ptycore.WaitOptions{Until: regexp.MustCompile(`\(END\)`)})
	if err != nil || !reply.Matched {
		t.Fatalf("no last page: %+v, %v", reply, err)
	}

	// Read the screen.
	screen, err := less.Screen(ptycore.ScreenText)
	if err != nil || !strings.Contains(screen.Text, "The end") || strings.Contains(screen.Text, "The start") {
		t.Fatalf("wrong screen: %v\n%s", err, screen.Text)
	}

	// Quit, and check the exit code.
	reply, err = less.Keys(ctx, []string{"q"}, ptycore.WaitOptions{Exit: true})
	if code, ok := reply.Status.Code(); err != nil || !ok || code != 0 {
		t.Fatalf("no clean exit: %+v, %v", reply, err)
	}
}

func TestTestingGuideShowsTheRealTest(t *testing.T) {
	manual, err := os.ReadFile("../docs/testing.md")
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile("guide_unix_test.go")
	if err != nil {
		t.Fatal(err)
	}
	blocks := strings.Split(string(manual), "```go\n")[1:]
	if len(blocks) == 0 {
		t.Error("the guide has no code")
	}
	for _, block := range blocks {
		if code, _, _ := strings.Cut(block, "```"); !strings.Contains(string(source), code) {
			t.Errorf("this file lacks the guide's code:\n%s", code)
		}
	}
}
