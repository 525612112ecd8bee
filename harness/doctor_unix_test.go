//go:build unix

package harness_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

func TestDoctorOpensThePreset(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "bash")
	a := newAgent(t)
	a.write("config.toml", `max_sessions = 1
keep_transcripts = "1h"
default_shell = "`+a.Dir+`/broken/bash"
presets.odd = { base = "bash", args = ["--no-such-option"] }
presets.brief = { base = "bash", args = ["-c", "echo bye"] }
presets.script = { executable = "true" }
presets.plain = { executable = "cat", login = true }`)
	if err := os.Mkdir(filepath.Join(a.Dir, "broken"), 0o700); err != nil {
		t.Fatal(err)
	}
	a.write("broken/bash", "#!/bin/sh\nexit 9\n")
	a.call("open", `{"program": ["cat"]}`)
	for preset, problem := range map[string]string{
		"bash": "", "script": "", "odd": "--no-such-option", "brief": "bye", "plain": "no login mode", a.Dir + "/broken/bash": "exit status 9",
	} {
		result, err := a.try("doctor", `{"preset": "`+preset+`"}`)
		if err != nil {
			t.Fatal(err)
		}
		if got := result.Value.(api.Diagnosis).Presets[0]; got.OK != (problem == "") || !strings.Contains(got.Problem, problem) {
			t.Errorf("%s: got %+v", preset, got)
		}
	}
	kept, err := a.try("list_closed", `{"all": true}`)
	if _, held := a.host.Usage(); err != nil || held != 1 || len(kept.Value.(api.ClosedSessions).Sessions) != 0 {
		t.Errorf("%d sessions are held, and these kept: %+v, %v", held, kept.Value, err)
	}
}

func TestPathPrefixOutlastsLoginFiles(t *testing.T) {
	for shell, profile := range map[string]string{"bash": ".bash_profile", "dash": ".profile", "zsh": ".zprofile", "fish": "fish/config.fish"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			a := newAgent(t)
			a.Env = append(a.Env, "SHELL="+testenv.Need(t, shell), "XDG_CONFIG_HOME="+a.Dir)
			for _, dir := range []string{"fish", "my bin"} {
				if err := os.Mkdir(filepath.Join(a.Dir, dir), 0o700); err != nil {
					t.Fatal(err)
				}
			}
			a.write(profile, "export PATH=/usr/bin:/bin\n")
			// The shell's own preset holds beside auto's.
			a.write("config.toml", "presets.auto.login = true\npresets."+shell+".path_prefix = '~/my bin'\n")
			a.call("open", `{"name": "s"}`)
			a.want("pty_send", `{"id": "s", "data": "printenv PATH PTYCTL_PATH_PREFIX"}`, a.Dir+"/my bin:/usr/bin:/bin\n[exit code: 1]")
		})
	}
}
