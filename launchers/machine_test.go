package launchers_test

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
)

const (
	wslExe   = `C:\Windows\System32\wsl.exe`
	cmdExe   = `C:\Windows\System32\cmd.exe`
	msysBash = `C:\msys64\usr\bin\bash.exe`
	pwshExe  = `C:\Program Files\PowerShell\7\pwsh.exe`
)

// windows describes a Windows machine that has these files.
func windows(files ...string) launchers.Machine {
	return launchers.Machine{
		OS: "windows", Dir: `C:\Users\张 三\src`,
		Env: []string{
			`Path=C:\Windows\System32`, `PATHEXT=.COM;.EXE;.BAT;.CMD;.JS`, `SystemRoot=C:\Windows`, `ProgramFiles=C:\Program Files`,
			`USERPROFILE=C:\Users\张 三`, `LOCALAPPDATA=C:\Users\张 三\AppData\Local`,
		},
	}.WithDisk(disk(append(files, `C:\Users\张 三\src\file`), func(p string) string {
		return strings.Trim(strings.ToLower(strings.ReplaceAll(p, `\`, "/")), "/")
	}))
}

// linux describes a Linux machine that has these files.
func linux(files ...string) launchers.Machine {
	return launchers.Machine{
		OS: "linux", Dir: "/home/me/src", Env: []string{"PATH=/usr/bin:/bin", "HOME=/home/me"},
	}.WithDisk(disk(append(files, "/home/me/src/file"), func(p string) string { return strings.TrimPrefix(p, "/") }))
}

func disk(files []string, key func(string) string) func(string) (fs.FileInfo, error) {
	tree := fstest.MapFS{}
	for _, file := range files {
		tree[key(file)] = &fstest.MapFile{Mode: 0o755}
	}
	return func(p string) (fs.FileInfo, error) { return tree.Stat(key(p)) }
}

func withEnv(m launchers.Machine, env ...string) launchers.Machine {
	m.Env = slices.Concat(m.Env, env)
	return m
}

// A registry maps KEY\NAME to a value.
type registry map[string]string

func (r registry) Value(key, name string) string { return r[key+`\`+name] }

func (r registry) Subkeys(key string) (names []string) {
	for path := range r {
		if rest, ok := strings.CutPrefix(path, key+`\`); ok {
			names = append(names, strings.Split(rest, `\`)[0])
		}
	}
	return names
}

func custom(name string, c presets.Custom) presets.Config {
	return presets.Config{Path: "config.toml", Presets: map[string]presets.Custom{name: c}}
}

func resolve(t *testing.T, m launchers.Machine, cfg presets.Config, req launchers.Request) launchers.Launch {
	t.Helper()
	l, err := m.Resolve(cfg, req)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func getenv(l launchers.Launch, key string) (value string) {
	for _, entry := range l.Spec.Env {
		if k, v, _ := strings.Cut(entry, "="); strings.EqualFold(k, key) {
			value = v
		}
	}
	return value
}

func args(l launchers.Launch) string { return strings.Join(l.Spec.Args, " ") }
