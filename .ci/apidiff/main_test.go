package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

const fixture = `
-- go.mod --
module github.com/ptyctl/ptyctl
go 1.26
-- internal/old/api.go --
package api
type Ran struct { Stdout string; Spill Spill }
type Spill struct { Path string }
func (Spill) Remove() {}
-- internal/new/api.go --
package api
type Ran struct { Stdout string; Spill Overflow }
type Overflow struct { Path string }
func (Overflow) Remove() {}
-- p/p.go --
package p
import ("io"; "github.com/ptyctl/ptyctl/internal/old")
const (Limit = 16; Third = 1.0 / 3; Key = 'a')
type Ran = api.Ran
type Size struct { Cols int; cached int }
type Session struct { base; api.Spill }
type base struct{}
func (*base) Close() error { return nil }
type Terminal interface { io.Reader }
type List[T any] struct { Items []T }
func (List[T]) First() (t T) { return }
func Open(w io.Writer) {}
`

func stubsOf(t *testing.T, archive string) (dir string, s stubs) {
	t.Helper()
	files, err := txtar.FS(txtar.Parse([]byte(archive)))
	if err != nil {
		t.Fatal(err)
	}
	dir = t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	if s, err = loadStubs(dir, "linux", []string{"p"}); err != nil {
		t.Fatal(err)
	}
	return dir, s
}

func TestBreaksShowThroughStubs(t *testing.T) {
	_, released := stubsOf(t, fixture)
	for _, test := range []struct {
		name  string
		edits []string // pairs of old and new text
		want  string   // empty if the change is compatible
	}{
		{"added field", []string{"Cols int", "Cols, Rows int"}, ""},
		{"renamed unexported names", []string{"cached", "memo", "base", "core"}, ""},
		{"moved internal types", []string{`internal/old"`, `internal/new"`, "api.Spill", "Spill", "type base", "type Spill = api.Overflow\ntype base"}, ""},
		{"renamed function", []string{"Open", "Start"}, "Open: removed"},
		{"changed parameter", []string{"io.Writer", "io.WriteCloser"}, "Open: changed"},
		{"changed constant", []string{"1.0 / 3", "1.0 / 4"}, "Third: value changed"},
		{"incomparable struct", []string{"cached int", "cached []int"}, "old is comparable, new is not"},
		{"field behind an alias", []string{"Stdout string; ", ""}, "Stdout: removed"},
		{"field two types deep", []string{"Path string", ""}, "Path: removed"},
		{"promoted method", []string{"Close", "Stop"}, "Close"},
		{"generic method", []string{"First", "Last"}, "First: removed"},
		{"wider interface", []string{"io.Reader", "io.ReadCloser"}, "Close: added"},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir, current := stubsOf(t, strings.NewReplacer(test.edits...).Replace(fixture))
			broken, err := breaks(dir, "linux", released, current)
			if got := strings.Join(broken, "\n"); err != nil || !strings.Contains(got, test.want) || test.want == "" && got != "" {
				t.Errorf("got %q, %v; want %q", got, err, test.want)
			}
		})
	}
}

func TestFailsWhenItCannotCompare(t *testing.T) {
	dir, current := stubsOf(t, fixture)
	if err := check(dir, filepath.Join(dir, "missing")); err == nil {
		t.Error("missing stubs passed")
	}
	for _, source := range []string{"", "package p", "package p\nvar X Undefined"} {
		if _, err := breaks(dir, "linux", stubs{"p": source}, current); err == nil {
			t.Errorf("the stub %q passed", source)
		}
	}
	if _, err := loadStubs(dir, "linux", []string{"gone"}); err == nil {
		t.Error("a missing package passed")
	}
}
