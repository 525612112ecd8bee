package presets

import (
	"bytes"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

func TestBuiltinTableIsSound(t *testing.T) {
	if err := toml.NewDecoder(bytes.NewReader(builtinTOML)).DisallowUnknownFields().Decode(new(table)); err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, d := range Builtin() {
		if seen[d.Name] || d.Summary == "" || len(d.Unix)+len(d.Windows) == 0 {
			t.Errorf("%s is repeated, or lacks a summary or a place", d.Name)
		}
		seen[d.Name] = true
		if d.Group == "shell" && (d.Hook == "" || d.Run == nil) {
			t.Errorf("the shell %s lacks a hook or a way to run a command", d.Name)
		}
		for _, other := range append(d.StandIns[:len(d.StandIns):len(d.StandIns)], d.Shells...) {
			if _, ok := Lookup(family(other)); !ok {
				t.Errorf("%s names %s, which is no preset", d.Name, other)
			}
		}
	}
}

func BenchmarkBuiltinTable(b *testing.B) {
	for b.Loop() {
		if err := toml.Unmarshal(builtinTOML, new(table)); err != nil {
			b.Fatal(err)
		}
	}
}
