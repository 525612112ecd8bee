package harness

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/api"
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
	return call{Caller: Caller{Env: []string{"PATH=" + dir, "PTYCTL_HOME=" + dir, "HOME=" + dir}, Dir: dir}}
}

func TestSurfacesAndDoctorUseTheCallersPATH(t *testing.T) {
	c := withPrograms(t, map[string]string{"node": "echo ptyctl-ok", "perl": "exit 9"})
	found, err := surfaces(t.Context(), c, api.SurfacesInput{})
	if text := findingsText(api.SurfacesInput{}, found); err != nil ||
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
	if _, err := configEdit(t.Context(), c, edits); err != nil || c.limits().MaxSessions != 3 {
		t.Fatalf("got %v and %d sessions", err, c.limits().MaxSessions)
	}
	edits.Edits[0].Value = new("4")
	if _, err := configEdit(t.Context(), c, edits); !errors.Is(err, presets.ErrConfigChanged) || c.limits().MaxSessions != 3 {
		t.Errorf("with a stale version, got %v and %d sessions", err, c.limits().MaxSessions)
	}
}
