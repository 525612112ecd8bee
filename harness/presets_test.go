package harness

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/presets"
)

// withPrograms returns a call from a machine whose PATH has only these scripts.
func withPrograms(t *testing.T, scripts map[string]string) call {
	t.Helper()
	dir := t.TempDir()
	for name, script := range scripts {
		if runtime.GOOS == "windows" {
			t.Skip("needs shell scripts")
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return call{host: &Host{}, Caller: Caller{Env: []string{"PATH=" + dir, "PTYCTL_HOME=" + dir, "HOME=" + dir}, Dir: dir}}
}

func TestSurfacesAndDoctorUseTheCallersPATH(t *testing.T) {
	c := withPrograms(t, map[string]string{"node": "echo ptyctl-ok", "perl": "exit 9"})
	found, err := surfaces(t.Context(), c, api.SurfacesInput{})
	if text := findingsText(call{}, api.SurfacesInput{}, found).String(); err != nil ||
		!strings.Contains(text, "node: "+filepath.Join(c.Dir, "node")+"\n") || strings.Contains(text, "python") {
		t.Errorf("got %v and\n%s", err, text)
	}

	diagnosis, err := doctor(t.Context(), c, api.DoctorInput{})
	verdicts := map[string]bool{}
	for _, report := range diagnosis.Presets {
		verdicts[report.Preset] = report.OK
	}
	if perl, checked := verdicts["perl"]; err != nil || diagnosis.OK || !verdicts["node"] || !checked || perl {
		t.Errorf("got %+v, %v", diagnosis, err)
	}
}

func TestConfigEditsNeedTheVersionThatWasShown(t *testing.T) {
	c := withPrograms(t, nil)
	shown, err := configShow(t.Context(), c, struct{}{})
	if err != nil {
		t.Fatal(err)
	}
	edits := api.ConfigEdits{Version: shown.Version, Edits: []api.Edit{{Key: "max_sessions", Value: new("3")}}}
	if _, err := configEdit(t.Context(), c, edits); err != nil || c.configOrDefaults().MaxSessions != 3 {
		t.Fatalf("got %v and %d sessions", err, c.configOrDefaults().MaxSessions)
	}
	edits.Edits[0].Value = new("4")
	if _, err := configEdit(t.Context(), c, edits); !errors.Is(err, presets.ErrConfigChanged) || c.configOrDefaults().MaxSessions != 3 {
		t.Errorf("with a stale version, got %v and %d sessions", err, c.configOrDefaults().MaxSessions)
	}
}

func TestConfigEditsRefuseWhatNoInstallationCouldMend(t *testing.T) {
	c := withPrograms(t, nil)
	for _, tc := range []struct{ key, value, refusal string }{
		{"presets.pwsh.cwd", "not-made-yet", ""},
		{"presets.pwsh.executable", "/not/installed/yet/pwsh", ""},
		{"presets.pwsh.executable", "/opt/node", "is node and not pwsh"},
		{"presets.pwsh.base", "perl", "is pwsh and not perl"},
		{"presets.pwsh.port", "22", "settings for ssh"},
	} {
		before, _ := os.ReadFile(c.configPath())
		_, err := configEdit(t.Context(), c, api.ConfigEdits{Edits: []api.Edit{{Key: tc.key, Value: &tc.value}}})
		after, _ := os.ReadFile(c.configPath())
		refused := errors.Is(err, presets.ErrInvalidConfig) && strings.Contains(err.Error(), tc.refusal) && bytes.Equal(before, after)
		if tc.refusal == "" && err != nil || tc.refusal != "" && !refused {
			t.Errorf("%s = %s: got %v, want %q", tc.key, tc.value, err, tc.refusal)
		}
	}

	if err := os.WriteFile(c.configPath(), []byte("presets.pwsh.executable = 'node'"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := configEdit(t.Context(), c, api.ConfigEdits{Edits: []api.Edit{{Key: "grace", Value: new("1s")}}}); err != nil {
		t.Errorf("an old mistake blocked another key: %v", err)
	}
}

func TestAPreviewLeavesNoFileOfAContainersVariables(t *testing.T) {
	c, temp := withPrograms(t, map[string]string{"podman": "exit 1"}), t.TempDir()
	c.Env = append(c.Env, "TMPDIR="+temp)
	preview, err := configPreview(t.Context(), c, api.ConfigEdits{Edits: []api.Edit{
		{Key: "presets.dev.base", Value: new("podman:alpine")}, {Key: "presets.dev.env.TOKEN", Value: new("secret")},
	}})
	if left, _ := os.ReadDir(temp); err != nil || len(preview.Problems) > 0 || len(left) > 0 {
		t.Errorf("got %v, %v, and the files %v", preview.Problems, err, left)
	}
}
