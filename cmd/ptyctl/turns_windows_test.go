package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

func TestWindowsShellsKeepStateInTheirFolder(t *testing.T) {
	for preset, tc := range map[string]struct{ command, want string }{
		"msys2:mingw64": {`echo "[$MSYSTEM ${PWD##*/}]"`, "[MINGW64 my project]"},
		"cmd":           {`for %d in (.) do @echo [%~nxd]`, "[my project]"},
		"pwsh":          {`"[$(Split-Path -Leaf $PWD)]"`, "[my project]"},
	} {
		t.Run(preset, func(t *testing.T) {
			u := newUser(t)
			u.env = append(u.env, "PATH="+os.Getenv("PATH")+`;C:\pwsh`)
			if err := os.Mkdir(filepath.Join(u.dir, "my project"), 0o700); err != nil {
				t.Fatal(err)
			}
			if report, _, _ := u.try("doctor", preset, "--json"); strings.Contains(report, "NOT_INSTALLED") {
				testenv.Missing(t, preset+" is not installed")
			} else if !strings.Contains(report, `"ok":true`) {
				t.Errorf("doctor: %s", report)
			}
			id := u.run("open", preset, "--clean", "--cwd", "my project")
			u.try("send", id, tc.command, "--until", `\[(MINGW64 )?my project\]`, "--timeout=1m")
			if got := u.run("tail", id); !strings.Contains(got, tc.want) {
				t.Errorf("want %s in\n%s", tc.want, got)
			}
		})
	}
}
