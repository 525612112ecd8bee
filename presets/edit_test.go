package presets

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

// edit applies "KEY=VALUE" or, to unset, "KEY".
func edit(d *Document, change string) error {
	if key, value, ok := strings.Cut(change, "="); ok {
		return d.Set(key, value)
	}
	return d.Unset(change)
}

func open(t *testing.T, path string, changes ...string) *Document {
	t.Helper()
	d, err := ReadDocument(path)
	for _, change := range changes {
		err = errors.Join(err, edit(d, change))
	}
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEditChangesOnlyWhatItMust(t *testing.T) {
	for _, tc := range []struct{ before, change, after string }{
		{"", "max_sessions=4", "max_sessions = 4\n"},
		{"# top\ngrace   =  '1s'  # why\n", "grace=2s", "# top\ngrace   =  \"2s\"  # why\n"},
		{"grace = '1s'", `msys_root=C:\tools`, "grace = '1s'\nmsys_root = 'C:\\tools'\n"},
		{"# top\n\n# sh\n[presets.sh]\n", "allow_background=false", "# top\n\nallow_background = false\n\n# sh\n[presets.sh]\n"},
		{"\ufeffgrace = '1s'\r\n", "presets.工作.base=sh", "\ufeffgrace = '1s'\r\n\r\n[presets.\"工作\"]\r\nbase = \"sh\"\r\n"},
		{utf16("# 中文\r\n"), "tail_lines=5", utf16("# 中文\r\ntail_lines = 5\r\n")},
		{"[presets.sh]\n  cwd = '/'\n\n[presets.zsh]\n", "presets.sh.env.A=1", "[presets.sh]\n  cwd = '/'\n  env.A = \"1\"\n\n[presets.zsh]\n"},
		{"[presets.sh.env]\nA = '1'\n", "presets.sh.env.B=2", "[presets.sh.env]\nA = '1'\nB = \"2\"\n"},
		{"presets.sh.env = { A = '1' }\n", "presets.sh.env.B=2", "presets.sh.env = { A = '1', B = \"2\" }\n"},
		{"presets.sh.args = [\n  '-a',\n] # c\n", `presets.sh.args=['-l', "-i"]`, "presets.sh.args = [\"-l\", \"-i\"] # c\n"},
		{" presets.sh.args = [ # a\r\n'#', # b\r\n# c\r\n] # d", "presets.sh.args=[]", " # a\r\n # b\r\n # c\r\n presets.sh.args = [] # d"},
		{"presets.sh = { args = [ # a\n] }\n", "presets.sh.args=[]", "presets.sh = { # a\nargs = [] }\n"},
		{"", "wsl_distro=a\" # 'b", "wsl_distro = \"a\\\" # 'b\"\n"},

		{"# top\ngrace = '1s' # why\ntail_lines = 5\n", "grace", "# top\n# why\ntail_lines = 5\n"},
		{"presets.sh.env = { A = '1', B = '2' }\n", "presets.sh.env.B", "presets.sh.env = { A = '1' }\n"},
		{"grace = '1s'\n\n[presets.x]\nbase = 'sh'\n\n[presets.x.env]\nA = 1\n", "presets.x", "grace = '1s'\n"},
		{"[presets.x]\nbase = 'sh'\n", "presets.x.base", ""},
		{"[presets.sh] # a\nargs = [ # b\n] # c\nenv = { # d\nA = '#' }\n", "presets.sh", "# a\n# b\n# c\n# d\n"},
		{"presets.sh = { args = [ # a\n], cwd = '/' }\n", "presets.sh.args", "presets.sh = { # a\ncwd = '/' }\n"},
		{"presets.sh = { cwd = '/', args = [ # a\n] }\n", "presets.sh.args", "presets.sh = { cwd = '/'# a\n }\n"},
		{"grace = '1s'\n", "timeout", "grace = '1s'\n"},
		{"nope = 1\nnor = 2\n", "nope", "nor = 2\n"},
	} {
		path := configFile(t, tc.before)
		if err := open(t, path, tc.change).Save(); err != nil || content(t, path) != tc.after {
			t.Errorf("%s in %q: got %q, %v; want %q", tc.change, tc.before, content(t, path), err, tc.after)
		}
	}
}

func TestBadEditStagesNothing(t *testing.T) {
	for _, change := range []string{
		"max_sessions=many", "max_sessions=1\ngrace = 1", "timeout=5", "allow_background=yes", "nope=1", "nope", "=1", `a."b=1`,
		"presets.x=1", "presets.x.env=A", "presets.x.args=-l", "presets.x.args=[1", "presets.x.args=[]\ngrace = '1s'", "wsl_distro=\xff",
	} {
		d := newDocument("config.toml", []byte(sample))
		if _, ok := errors.AsType[*ConfigError](edit(d, change)); !ok || d.text != sample {
			t.Errorf("%q was taken: %s", change, d.text)
		}
	}
}

func TestEditsAreSavedWholeOrNotAtAll(t *testing.T) {
	path := configFile(t, sample)
	d := open(t, path, "max_sessions=3", "presets.new.cwd=/")
	if problems := d.Problems(); len(problems) != 1 || problems[0].Key != "presets.new" {
		t.Errorf("problems: %v", problems)
	}
	if err := d.Save(); !errors.Is(err, ErrInvalidConfig) || content(t, path) != sample {
		t.Fatalf("got %v, and %s", err, content(t, path))
	}
	before := d.Version()
	if err := errors.Join(d.Set("presets.new.base", "sh"), d.Save()); err != nil {
		t.Fatal(err)
	}
	if cfg, err := LoadConfig(path); err != nil || cfg.MaxSessions != 3 || cfg.Presets["new"].Cwd != "/" {
		t.Errorf("got %+v, %v", cfg, err)
	}
	if d.Version() == before || d.Version() != open(t, path).Version() {
		t.Error("the version does not follow the file")
	}
}

func TestOnlyOneOfRacingSavesWins(t *testing.T) {
	path := configFile(t, sample)
	docs, errs := make([]*Document, 8), make([]error, 8)
	for i := range docs {
		docs[i] = open(t, path, fmt.Sprint("max_sessions=", i+1))
	}
	var wg sync.WaitGroup
	for i, d := range docs {
		wg.Go(func() { errs[i] = d.Save() })
	}
	wg.Wait()
	cfg, _ := LoadConfig(path)
	for i, err := range errs {
		if won := cfg.MaxSessions == i+1; won && err != nil || !won && !errors.Is(err, ErrConfigChanged) {
			t.Errorf("save %d got %v, and the file has %d", i+1, err, cfg.MaxSessions)
		}
	}
}

func TestSaveKeepsALink(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	target, link := configFile(t, ""), filepath.Join(t.TempDir(), "config.toml")
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	if err := open(t, link, "tail_lines=5").Save(); err != nil || content(t, target) != "tail_lines = 5\n" {
		t.Errorf("got %v, and %q", err, content(t, target))
	}
	if err := os.Remove(target); err != nil {
		t.Fatal(err)
	}
	err := open(t, link, "tail_lines=5").Save()
	if kept, _ := os.Readlink(link); err == nil || kept != target {
		t.Errorf("with its target gone: got %v, and a link to %q", err, kept)
	}
}

func TestSaveKeepsEitherByteOrder(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		encoder := unicode.UTF16(order, unicode.UseBOM).NewEncoder()
		before, _ := encoder.String("tail_lines = 1")
		want, _ := encoder.String("tail_lines = 5")
		path := configFile(t, before)
		if err := open(t, path, "tail_lines=5").Save(); err != nil || content(t, path) != want {
			t.Errorf("got %v, and %q", err, content(t, path))
		}
	}
}

func TestATypedNumberWithALeadingZeroIsDecimal(t *testing.T) {
	if cfg, err := open(t, configFile(t, ""), "max_sessions=010").Config(); err != nil || cfg.MaxSessions != 10 {
		t.Errorf("got %d, %v", cfg.MaxSessions, err)
	}
}

func TestEditsBehaveLikeAMap(t *testing.T) {
	settings := func(d *Document) map[string]string {
		m := map[string]string{}
		for _, s := range d.Settings() {
			if !s.Default {
				m[s.Key] = s.Value
			}
		}
		return m
	}
	layouts := []string{
		"# c", "# c\r\n[presets.sh]\r\ncwd = 'a'", "presets.sh.cwd = 'a' # c\n", "[presets]\nsh = { env = { A = 'a', B = 'b' }, cwd = 'a' } # c\n",
		"[presets.sh.env] # c\nA = '''\na'''\n[presets.zsh]\n", "presets = { sh.cwd = 'a', sh.env.A = 'a', zsh = {} } # c\n",
		"[presets.sh]\nenv = {\n  A = 'a',\n  B = 'b',\n} # c\n", "[presets.sh]\nenv = {\n  A = 'a', # c\n  B = 'b',\n}\n",
	}
	keys := []string{"wsl_distro", "msys_root", "presets.sh.cwd", "presets.sh.env.A", "presets.sh.env.B", "presets.zsh.cwd", `presets.zsh.env."a.b"`}
	rapid.Check(t, func(t *rapid.T) {
		d := newDocument("", []byte(rapid.SampledFrom(layouts).Draw(t, "layout")))
		model := settings(d)
		for range 12 {
			change := rapid.SampledFrom(keys).Draw(t, "key")
			if rapid.Bool().Draw(t, "set") {
				model[change] = rapid.StringOfN(rapid.RuneFrom([]rune(`a中 "'\#=,}[`)), 0, 5, -1).Draw(t, "value")
				change += "=" + model[change]
			} else {
				delete(model, change)
			}
			if err := edit(d, change); err != nil || !maps.Equal(settings(d), model) || !strings.Contains(d.text, "# c") {
				t.Fatalf("after %s: %v; want %q in\n%s", change, err, model, d.text)
			}
		}
	})
}

func TestAnEditNeverMakesAFileTooLargeToRead(t *testing.T) {
	const line = "\ntail_lines = 1"
	for name, full := range map[string]string{
		"UTF-8":  strings.Repeat("#", maxConfigBytes-len(line)) + line,
		"UTF-16": utf16(strings.Repeat("#", maxConfigBytes/2-1-len(line)) + line),
	} {
		d := open(t, configFile(t, full), "tail_lines=9")
		if err := d.Set("tail_lines", "10"); err == nil || !strings.Contains(err.Error(), "at most 256 KiB") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
