package harness_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

func TestAPreviewBlamesTheEditThatBringsARefusalAndSavesNothing(t *testing.T) {
	t.Parallel()
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	const config = "[presets.absent]\nexecutable = 'no-such-program'\n"
	set := func(key, value string) api.Edit { return api.Edit{Key: key, Value: &value} }
	for blamed, edits := range map[string][]api.Edit{
		"":                     {set("default_shell", "a"), set("presets.a.executable", program), set("presets.absent.env.A", "1")},
		"max_sessions":         {set("max_sessions", "many"), set("grace", "1s")},
		"presets.a":            {set("presets.a.cwd", ".")},
		"presets.a.executable": {set("presets.a.executable", "no-such-program"), set("presets.a.args", "[]")},
		"presets.a.login":      {set("presets.a.executable", program), set("presets.a.login", "true")},
		"default_shell":        {set("default_shell", "absent")},
	} {
		home := t.TempDir()
		path := filepath.Join(home, "config.toml")
		if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
		req := harness.Request{Caller: harness.Caller{Env: testenv.Env(home), Dir: home}, Operation: string(api.ConfigPreview)}
		req.Input, _ = api.ConfigPreview.Encode(api.ConfigEdits{Edits: edits})
		result, err := new(harness.Host).Call(t.Context(), req)
		if err != nil {
			t.Fatal(err)
		}
		problems, got := result.Value.(api.Preview).Problems, ""
		for _, problem := range problems {
			if problem.Blocks {
				got += problem.Key
			}
		}
		if saved, _ := os.ReadFile(path); got != blamed || string(saved) != config {
			t.Errorf("want %q blamed, got %+v; the file has:\n%s", blamed, problems, saved)
		}
	}
}
