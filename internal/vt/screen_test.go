package vt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/spawn"
)

// A recording is a program's output, and the screen that tmux made of it.
type recording struct {
	name, screen string
	size         spawn.Size
	raw          []byte
}

func recordings(t testing.TB) (all []recording) {
	t.Helper()
	for _, folder := range []string{"../../testdata/screens", "testdata/screens"} {
		paths, _ := filepath.Glob(folder + "/*.raw")
		for _, path := range paths {
			base := strings.TrimSuffix(path, ".raw")
			size, err := spawn.ParseSize(strings.Join(strings.Fields(readFile(t, base+".size")), "x"))
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, recording{filepath.Base(base), readFile(t, base+".txt"), size, []byte(readFile(t, path))})
		}
	}
	if len(all) == 0 {
		t.Fatal("no recordings")
	}
	return all
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestScreenMatchesRecordings(t *testing.T) {
	for _, r := range recordings(t) {
		t.Run(r.name, func(t *testing.T) {
			whole, bytewise := NewScreen(r.size), NewScreen(r.size)
			whole.Write(r.raw)
			for i := range r.raw {
				bytewise.Write(r.raw[i : i+1])
			}
			for how, s := range map[string]*Screen{"whole": whole, "byte by byte": bytewise} {
				if got := s.Snapshot().Text(); got != r.screen {
					t.Errorf("%s:\n%s\nwant:\n%s", how, got, r.screen)
				}
			}
		})
	}
}
