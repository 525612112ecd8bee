package launchers_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
)

type request = launchers.Request

func TestPresetIsFoundWhereItIsInstalled(t *testing.T) {
	const (
		uninstall = `HKCU\SOFTWARE\Microsoft\Windows\CurrentVersion\Uninstall\{1}\`
		scoop     = `C:\Users\张 三\scoop\apps\`
		wslBash   = `C:\Windows\System32\bash.exe`
	)
	git := func(root string, more ...string) launchers.Machine {
		return windows(append(more, root+`\cmd\git.exe`, root+`\bin\bash.exe`, root+`\usr\bin\bash.exe`, root+`\git-bash.exe`, wslBash)...)
	}
	for name, tc := range map[string]struct {
		machine      launchers.Machine
		cfg          presets.Config
		preset, want string
	}{
		"MSYS2 from Scoop": {
			machine: windows(scoop + `msys2\current\usr\bin\bash.exe`), preset: "msys2",
			want: scoop + `msys2\current\usr\bin\bash.exe`,
		},
		"MSYS2 from Chocolatey": {
			machine: windows(`C:\tools\msys64\usr\bin\bash.exe`), preset: "msys2",
			want: `C:\tools\msys64\usr\bin\bash.exe`,
		},
		"a moved MSYS2, by the registry": {
			preset: "msys2", want: `D:\开发 工具\msys\usr\bin\bash.exe`,
			machine: windows(`D:\开发 工具\msys\usr\bin\bash.exe`).WithRegistry(registry{uninstall + "DisplayName": "MSYS2 64bit", uninstall + "InstallLocation": `D:\开发 工具\msys\`}),
		},
		"msys_root before the usual place": {
			machine: windows(msysBash, `D:\m\usr\bin\bash.exe`), cfg: presets.Config{MSYSRoot: "d:/m/"},
			preset: "msys2", want: `d:\m\usr\bin\bash.exe`,
		},
		"a shell inside MSYS2": {
			machine: windows(msysBash, `C:\msys64\usr\bin\zsh.exe`), preset: "msys2:mingw64/zsh",
			want: `C:\msys64\usr\bin\zsh.exe`,
		},
		"Git Bash behind the WSL launcher": {
			machine: withEnv(git(`D:\My Git`), `PATH=C:\Windows\System32;"D:\My Git\cmd"`),
			preset:  "git-bash", want: `D:\My Git\bin\bash.exe`,
		},
		"Git Bash from its mingw64 git": {
			machine: withEnv(git(`D:\Git`, `D:\Git\mingw64\bin\git.exe`), `PATH=D:\Git\mingw64\bin`),
			preset:  "git-bash", want: `D:\Git\bin\bash.exe`,
		},
		"Git Bash behind MSYS2's git": {
			machine: withEnv(git(`C:\Program Files\Git`, msysBash, `C:\msys64\usr\bin\git.exe`), `PATH=C:\msys64\usr\bin`),
			preset:  "git-bash", want: `C:\Program Files\Git\bin\bash.exe`,
		},
		"Git Bash from Scoop":            {machine: git(scoop + `git\current`), preset: "git-bash", want: scoop + `git\current\bin\bash.exe`},
		"bash on Windows is never WSL's": {machine: windows(wslBash, msysBash), preset: "bash", want: msysBash},
		"Cygwin by the registry": {
			preset: "cygwin", want: `E:\cyg\bin\bash.exe`,
			machine: windows(`E:\cyg\bin\bash.exe`, `E:\cyg\bin\cygwin1.dll`).WithRegistry(registry{`HKLM\SOFTWARE\Cygwin\setup\rootdir`: `E:\cyg`}),
		},
		"pwsh in Program Files before PATH": {machine: windows(pwshExe, `C:\Windows\System32\pwsh.exe`), preset: "pwsh", want: pwshExe},
		"a script in PATHEXT is no program": {
			machine: windows(`C:\Windows\System32\node.js`, `C:\Program Files\nodejs\node.exe`), preset: "node",
			want: `C:\Program Files\nodejs\node.exe`,
		},
		"a relative PATH entry is passed over": {machine: withEnv(linux("/home/me/src/bash", "/bin/bash"), "PATH=.::/bin"), preset: "bash", want: "/bin/bash"},
		"the first candidate that exists": {
			machine: linux("/home/me/b/zsh", "/bin/zsh"), preset: "zsh", want: "/home/me/b/zsh",
			cfg: custom("zsh", presets.Custom{Executable: []string{"/a/zsh", "~/b/zsh"}}),
		},
		"path_prefix before PATH": {
			machine: linux("/venv/bin/python3", "/bin/python3"), preset: "venv", want: "/venv/bin/python3",
			cfg: custom("venv", presets.Custom{Base: "python", PathPrefix: []string{"/venv/bin"}}),
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := resolve(t, tc.machine, tc.cfg, request{Preset: tc.preset})
			if l.Spec.Executable != tc.want || l.Probed[len(l.Probed)-1] != tc.want {
				t.Errorf("got %s after %q, want %s", l.Spec.Executable, l.Probed, tc.want)
			}
		})
	}
}

func TestAutoIsTheUsersOwnShell(t *testing.T) {
	unix := linux("/bin/bash", "/opt/fish", "/opt/odd", "/sbin/nologin")
	for name, tc := range map[string]struct {
		machine launchers.Machine
		cfg     presets.Config
		want    string // preset, executable and hook
	}{
		"SHELL":                  {machine: withEnv(unix, "SHELL=/opt/fish"), want: "fish /opt/fish fish"},
		"an unknown SHELL":       {machine: withEnv(unix, "SHELL=/opt/odd"), want: "auto /opt/odd plain"},
		"a SHELL that is none":   {machine: withEnv(unix, "SHELL=/sbin/nologin"), want: "bash /bin/bash bash"},
		"a SHELL that is gone":   {machine: withEnv(unix, "SHELL=/bin/zsh"), want: "bash /bin/bash bash"},
		"only sh":                {machine: linux("/bin/sh"), want: "sh /bin/sh sh"},
		"a configured default":   {machine: withEnv(unix, "SHELL=/opt/fish"), cfg: presets.Config{DefaultShell: "bash"}, want: "bash /bin/bash bash"},
		"a path as the default":  {machine: unix, cfg: presets.Config{DefaultShell: "/opt/fish"}, want: "fish /opt/fish fish"},
		"an executable for auto": {machine: unix, cfg: custom("auto", presets.Custom{Executable: []string{"/opt/fish"}}), want: "fish /opt/fish fish"},
		"Windows":                {machine: windows(cmdExe, pwshExe), want: "pwsh " + pwshExe + " pwsh"},
		"Windows with only cmd":  {machine: windows(cmdExe), want: "cmd " + cmdExe + " cmd"},
		"a pwsh that only the config knows": {
			machine: windows(cmdExe, `D:\pwsh.exe`), want: `pwsh D:\pwsh.exe pwsh`,
			cfg: custom("pwsh", presets.Custom{Executable: []string{`D:\pwsh.exe`}}),
		},
		"inside MSYS2": {machine: withEnv(windows(pwshExe, msysBash), "SHELL="+msysBash), want: "msys2 " + msysBash + " bash"},
		"inside Git Bash": {
			want:    `git-bash C:\Git\bin\bash.exe bash`,
			machine: withEnv(windows(pwshExe, `C:\Git\bin\bash.exe`, `C:\Git\cmd\git.exe`), `SHELL=C:\Git\usr\bin\bash.exe`),
		},
	} {
		l := resolve(t, tc.machine, tc.cfg, request{})
		if got := l.Preset + " " + l.Spec.Executable + " " + string(l.Hook); got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}

func TestAutoGetsTheSettingsOfThePresetThatItPicks(t *testing.T) {
	cfg := custom("bash", presets.Custom{Env: map[string]string{"A": "1"}})
	if l := resolve(t, withEnv(linux("/opt/bash"), "SHELL=/opt/bash"), cfg, request{}); getenv(l, "A") != "1" || l.Spec.Executable != "/opt/bash" {
		t.Errorf("got %+v", l)
	}
}

func TestArguments(t *testing.T) {
	unix := linux("/bin/bash", "/bin/busybox", "/bin/tcsh", "/bin/pwsh", "/bin/vim")
	win := windows(msysBash, cmdExe, wslExe, `C:\msys64\usr\bin\zsh.exe`)
	for _, tc := range []struct {
		machine launchers.Machine
		req     request
		want    string
	}{
		{unix, request{Preset: "bash"}, "-i"},
		{unix, request{Preset: "bash", Login: true}, "--login -i"},
		{unix, request{Preset: "bash", Clean: true}, "--noprofile --norc -i"},
		{unix, request{Preset: "busybox", Login: true}, "sh -l -i"},
		{unix, request{Preset: "tcsh", Login: true}, "-l"},
		{unix, request{Preset: "pwsh", Login: true, Clean: true}, "-Login -NoProfile -NoLogo"},
		{unix, request{Program: []string{"vim", "-u", "NONE"}, Clean: true}, "-u NONE"},
		{win, request{Preset: "msys2"}, "--login -i"},
		{win, request{Preset: "msys2", Clean: true}, "--login --norc -i"},
		{win, request{Preset: "msys2:zsh"}, "-l -i"},
		{win, oneShot("msys2", "pwd"), "--norc -c . /etc/profile; pwd"},
		{win, request{Preset: "cmd", Clean: true}, "/d"},
		{win, request{Preset: "wsl", Cwd: "~"}, "--cd ~"},
		{win, request{Preset: "wsl:Debian/zsh", User: "root", Cwd: "/srv"}, "-d Debian -u root --cd /srv -e zsh -i"},
		{win, oneShot("wsl", "pwd"), "--cd /mnt/c/Users/张 三/src -e bash"},
		{win, request{Preset: "wsl", Cwd: `\\wsl.localhost\Arch\home\me`}, "-d Arch --cd /home/me"},
	} {
		if got := args(resolve(t, tc.machine, presets.Config{}, tc.req)); got != tc.want {
			t.Errorf("%+v: got %q, want %q", tc.req, got, tc.want)
		}
	}
}

func TestFoldersAreTranslated(t *testing.T) {
	win := windows(msysBash, pwshExe, wslExe, `D:\项目 一\file`, `\\nas\share\dir\file`)
	for _, tc := range []struct{ preset, cwd, want string }{
		{"msys2", `D:\项目 一`, `D:\项目 一`},
		{"msys2", `/d/项目 一/`, `D:\项目 一`},
		{"pwsh", `/cygdrive/d`, `D:\`},
		{"pwsh", `..`, `C:\Users\张 三`},
		{"pwsh", `~/src`, `C:\Users\张 三\src`},
		{"pwsh", `\Users`, `C:\Users`},
		{"pwsh", `\\nas\share\dir`, `\\nas\share\dir`},
		{"wsl", `D:\项目 一`, "/win/d/项目 一"},
		{"wsl", `..`, "/win/c/Users/张 三"},
		{"wsl", `/only/there`, "/only/there"},
		{"wsl:debian", `\\wsl$\Debian\home\me`, "/home/me"},
		{"wsl", `\\WSL.localhost\Debian`, "/"},
	} {
		if l := resolve(t, win, presets.Config{WSLMountRoot: "/win/"}, request{Preset: tc.preset, Cwd: tc.cwd}); l.Cwd != tc.want {
			t.Errorf("%s in %s: got %s, want %s", tc.preset, tc.cwd, l.Cwd, tc.want)
		}
	}
}

func TestRefusalsNameTheCauseAndTheWayOut(t *testing.T) {
	unix := linux("/bin/bash", "/bin/tcsh", "/bin/rbash", "/bin/podman", "/bin/pwsh")
	win := windows(msysBash, cmdExe, wslExe, pwshExe, `\\nas\share\file`, `C:\Windows\System32\npm.cmd`)
	executable := func(preset, path string) presets.Config {
		return custom(preset, presets.Custom{Executable: []string{path}})
	}
	var (
		none    presets.Config
		unknown = launchers.ErrUnknownPreset
		invalid = launchers.ErrInvalidRequest
		missing = launchers.ErrNotInstalled
	)
	for _, tc := range []struct {
		machine launchers.Machine
		cfg     presets.Config
		req     request
		kind    error
		says    string
	}{
		{unix, none, request{Preset: "bsh"}, unknown, "these work here: auto, bash, tcsh, pwsh, podman:IMAGE, podman-exec:NAME;"},
		{unix, none, request{Preset: "python3"}, unknown, "did you mean python?"},
		{unix, custom("bash", presets.Custom{Cwd: "/gone"}), request{Preset: "bash"}, invalid, "the cwd of bash in config.toml"},
		{unix, none, request{Preset: "xterm"}, unknown, "--terminal xterm"},
		{unix, none, request{Preset: "bash:x"}, unknown, "takes no target"},
		{unix, none, request{Preset: ":x"}, unknown, "these work here"},
		{win, none, request{Preset: "msys2:ucrt"}, unknown, "ucrt64"},
		{win, none, request{Preset: "wsl:Debian/rm"}, unknown, "bash, zsh"},

		{win, none, request{Preset: "cmd", Login: true}, invalid, "no login mode"},
		{unix, none, request{Preset: "tcsh", Login: true, Clean: true}, invalid, "--clean"},
		{unix, none, request{Preset: "bash", User: "root"}, invalid, "only to wsl"},
		{win, none, request{Preset: "wsl", User: "-u"}, invalid, "not a user name"},
		{win, none, request{Preset: "wsl", User: "a b"}, invalid, "not a user name"},
		{win, none, request{Preset: "wsl", User: "a;b"}, invalid, "not a user name"},
		{win, none, request{Preset: "wsl:A", Distro: "B"}, invalid, "choose one"},
		{win, presets.Config{WSLMountRoot: "mnt"}, request{Preset: "wsl"}, invalid, "absolute Linux path"},
		{unix, none, request{Preset: "rbash"}, invalid, "refuses cd"},
		{unix, none, request{Preset: "podman"}, invalid, "podman:alpine"},
		{unix, none, request{Preset: "podman:--privileged"}, invalid, "not an image"},
		{unix, none, request{Env: []string{"A"}}, invalid, "KEY=VALUE"},
		{unix, none, oneShot("bash", "a\x00b"), invalid, "NUL"},
		{win, none, oneShot("cmd", "echo a\necho b"), invalid, "only the first line"},
		{win, none, request{Program: []string{"npm", `"&calc`}}, invalid, "batch file"},

		{unix, none, request{Cwd: "nope"}, invalid, "/home/me/src/nope does not exist"},
		{unix, none, request{Cwd: "file"}, invalid, "not a folder"},
		{win, none, request{Preset: "msys2", Cwd: "/usr/bin"}, invalid, "/c/dir"},
		{win, none, request{Preset: "pwsh", Cwd: "D:x"}, invalid, `D:\x`},
		{win, none, request{Preset: "cmd", Cwd: `\\nas\share`}, invalid, "network folder"},
		{win, none, request{Preset: "wsl", Cwd: `\\nas\share`}, invalid, "network folder"},
		{win, none, request{Preset: "wsl", Cwd: `D:\nope`}, invalid, "does not exist"},
		{win, none, request{Preset: "wsl:Arch", Cwd: `\\wsl$\Debian\home`}, invalid, "use wsl:Debian"},
		{unix, none, request{Preset: "podman:alpine", Cwd: "src"}, invalid, "absolute Linux path"},

		{unix, none, request{Preset: "zsh"}, missing, "zsh on PATH, /bin/zsh, /usr/local/bin/zsh, /opt/homebrew/bin/zsh (PATH is /usr/bin:/bin)"},
		{unix, none, request{Preset: "cmd"}, missing, "only on Windows"},
		{unix, none, request{Program: []string{"vim"}}, missing, "vim on PATH"},
		{windows(), none, request{Preset: "msys2"}, missing, `C:\msys64\usr\bin\bash.exe, the registry's uninstall keys, C:\Users\张 三\scoop`},
		{windows(`C:\Windows\System32\bash.exe`), none, request{Preset: "git-bash"}, missing, `C:\Program Files\Git\bin\bash.exe`},
		{win, none, request{Preset: "msys2:fish"}, missing, "pacman -S fish"},
		{win, presets.Config{MSYSRoot: `D:\gone`}, request{Preset: "msys2"}, missing, `D:\gone\usr\bin\bash.exe`},
		{unix, executable("bash", "/opt/bash"), request{Preset: "bash"}, missing, "/opt/bash; correct it in config.toml"},

		{win, executable("zsh", pwshExe), request{Preset: "zsh"}, presets.ErrInvalidConfig, "is pwsh and not zsh"},
		{win, executable("git-bash", `C:\Windows\System32\BASH.EXE`), request{Preset: "git-bash"}, presets.ErrInvalidConfig, "only starts WSL"},
		{win, executable("git-bash", `C:\Git\git-bash.exe`), request{Preset: "git-bash"}, presets.ErrInvalidConfig, "opens a window"},
	} {
		if _, err := tc.machine.Resolve(tc.cfg, tc.req); !errors.Is(err, tc.kind) || !strings.Contains(err.Error(), tc.says) {
			t.Errorf("got %v; want %v with %q", err, tc.kind, tc.says)
		}
	}
}

func TestACommandMayBeAsLongAsTheSystemAllows(t *testing.T) {
	win := windows(cmdExe, msysBash, `C:\msys64\usr\bin\fish.exe`, `C:\Windows\System32\node.exe`)
	for _, tc := range []struct {
		machine      launchers.Machine
		preset, unit string
		most         int
		says         string
	}{
		{linux("/bin/bash"), "bash", "x", 128<<10 - 1, "131072 bytes, where Linux takes 131071"},
		{win, "node", "中", 32000 - len("-e "), "32001 characters, where Windows takes 32000"},
		{win, "cmd", "中", 8100 - len(`/d /s /c ""`), "8101 characters, where cmd takes 8100"},
		{win, "msys2:fish", "x", 8000, "at most 8000 bytes"},
	} {
		command := strings.Repeat(tc.unit, tc.most)
		resolve(t, tc.machine, presets.Config{}, oneShot(tc.preset, command))
		_, err := tc.machine.Resolve(presets.Config{}, oneShot(tc.preset, command+tc.unit))
		if !errors.Is(err, launchers.ErrInvalidRequest) || !strings.Contains(err.Error(), tc.says+"; put it in a file") {
			t.Errorf("%s: got %v, want %q", tc.preset, err, tc.says)
		}
	}
}

func TestRefusalsComeInOrder(t *testing.T) {
	req := request{Preset: "nope", Login: true, Cwd: "gone", Admit: func(string, bool) error { return errors.New("no sandbox") }}
	for _, step := range []struct {
		says string
		mend func()
	}{
		{"unknown preset", func() { req.Preset = "cmd" }},
		{"no login mode", func() { req.Login = false }},
		{"no sandbox", func() { req.Admit = nil }},
		{"does not exist", func() { req.Cwd = "" }},
		{"not installed", func() {}},
	} {
		if _, err := windows().Resolve(presets.Config{}, req); err == nil || !strings.Contains(err.Error(), step.says) {
			t.Fatalf("got %v, want %q", err, step.says)
		}
		step.mend()
	}
}

func TestCustomPresetBuildsOnItsBases(t *testing.T) {
	cfg := presets.Config{Presets: map[string]presets.Custom{
		"bash": {Executable: []string{"/opt/my-shell"}, Env: map[string]string{"A": "base", "B": "base", "C": "base"}, Cwd: "/opt"},
		"work": {Base: "bash", Args: []string{"-o", "vi"}, Env: map[string]string{"B": "~/work", "C": "work"}, PathPrefix: []string{"~/bin"}},
	}}
	l := resolve(t, linux("/opt/my-shell"), cfg, request{Preset: "work", Env: []string{"C=call"}})
	got := []string{l.Preset, l.Source, string(l.Hook), l.Spec.Executable, args(l), l.Spec.Dir, getenv(l, "A"), getenv(l, "B"), getenv(l, "C"), getenv(l, "PATH")}
	want := []string{"work", "custom", "bash", "/opt/my-shell", "-o vi", "/opt", "base", "/home/me/work", "call", "/home/me/bin:/usr/bin:/bin"}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestOverrodeMeansThatTheBuiltinIsInstalled(t *testing.T) {
	cfg := custom("zsh", presets.Custom{Base: "bash"})
	if resolve(t, linux("/bin/bash"), cfg, request{Preset: "zsh"}).Overrode {
		t.Error("overrode a zsh that is not installed")
	}
	if l := resolve(t, linux("/bin/bash", "/bin/zsh"), cfg, request{Preset: "zsh"}); !l.Overrode || l.Spec.Executable != "/bin/bash" {
		t.Errorf("got %+v", l)
	}
}

func TestEnvironments(t *testing.T) {
	win := withEnv(windows(msysBash, wslExe), "MSYSTEM=MSYS", "WSLENV=OLD/p")
	l := resolve(t, win, presets.Config{MSYSSubsystem: "CLANG64"}, request{Preset: "msys2"})
	if getenv(l, "MSYSTEM") != "CLANG64" || getenv(l, "CHERE_INVOKING") != "1" ||
		getenv(l, "PATH") != `C:\msys64\clang64\bin;C:\msys64\usr\local\bin;C:\msys64\usr\bin;C:\Windows\System32` {
		t.Errorf("msys2 has %q", l.Spec.Env)
	}
	l = resolve(t, win, presets.Config{}, request{Preset: "wsl", Env: []string{"A=1"}})
	if getenv(l, "WSLENV") != "A:OLD/p" || getenv(l, "A") != "1" || getenv(l, "WSL_UTF8") != "1" || l.Confinable {
		t.Errorf("wsl has %q", l.Spec.Env)
	}
	l = resolve(t, withEnv(linux("/bin/sh"), "ENV=/rc"), presets.Config{}, request{Preset: "sh", Clean: true})
	if getenv(l, "ENV") != "" {
		t.Errorf("a clean sh has %q", l.Spec.Env)
	}
}

func TestContainerCanBeRemovedAndKeepsItsVariablesToItself(t *testing.T) {
	cfg := custom("dev", presets.Custom{Base: "podman:host:5000/dev:1", Args: []string{"--network=none"}, Env: map[string]string{"TOKEN": "a\nb"}})
	m := linux("/bin/podman")
	l := resolve(t, m, cfg, request{Preset: "dev", Cwd: "/src", Env: []string{"TOKEN=secret", "CONTAINER_HOST=inner", "LINES2=a\nb"}})
	defer l.Release()
	name := l.Cleanup.Args[len(l.Cleanup.Args)-1]
	want := "run --rm --name " + name + " --entrypoint= -i -t --detach-keys= -w /src -e LINES2=a\nb --env-file " + l.TempFile + " --network=none host:5000/dev:1 sh -c " + l.Container.Setup + `exec "$@"`
	if args(l) != want {
		t.Errorf("got  %s\nwant %s", args(l), want)
	}
	if file, err := os.ReadFile(l.TempFile); string(file) != "TOKEN=secret\nCONTAINER_HOST=inner\n" || !slices.Equal(l.Spec.Env, m.Env) {
		t.Errorf("the file has %q (%v), and podman %q", file, err, l.Spec.Env)
	}
}

func TestASessionIsNotToldOfTheCallersTerminal(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	m := launchers.Local([]string{"TERM=dumb", "COLUMNS=20", "KEPT=1"}, t.TempDir())
	launch, err := m.Resolve(presets.Config{}, request{Program: []string{self}, Env: []string{"LINES=9"}})
	env := slices.DeleteFunc(launch.Spec.Env, func(entry string) bool { return strings.HasPrefix(entry, "PWD=") })
	if want := []string{"KEPT=1", "LINES=9"}; err != nil || !slices.Equal(env, want) {
		t.Errorf("got %q, %v; want %q", env, err, want)
	}
}
