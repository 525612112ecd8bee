package presets

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

const sample = `# mine
default_shell = "工作"
timeout = "90s"
msys_subsystem = "mingw64"

[presets."工作"]
base = "msys2"
executable = 'D:\开发\bash.exe'
args = []
env = { LANG = "zh_CN.UTF-8", JOBS = 4 }

[presets.prod]
host = "prod"
port = 2222
options.Compression = "yes"
`

func configFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func utf16(s string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
	return encoded
}

func TestConfigReadsAlikeHoweverItWasSaved(t *testing.T) {
	want := DefaultConfig()
	want.DefaultShell, want.Timeout, want.MSYSSubsystem = "工作", 90*time.Second, "MINGW64"
	want.Presets = map[string]Custom{
		"工作":   {Base: "msys2", Executable: []string{`D:\开发\bash.exe`}, Args: []string{}, Env: map[string]string{"LANG": "zh_CN.UTF-8", "JOBS": "4"}},
		"prod": {Host: "prod", Port: 2222, Options: map[string]string{"Compression": "yes"}},
	}
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	for name, content := range map[string]string{"plain": sample, "CRLF": crlf, "BOM": "\ufeff" + crlf, "UTF-16": utf16(crlf)} {
		want.Path = configFile(t, content)
		if got, err := LoadConfig(want.Path); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestMissingConfigIsTheDefaults(t *testing.T) {
	if cfg, err := LoadConfig(filepath.Join(t.TempDir(), "none", "config.toml")); err != nil || cfg.MaxSessions != 8 {
		t.Errorf("got %+v, %v", cfg, err)
	}
}

func TestBadConfigNamesTheFileTheKeyAndTheFix(t *testing.T) {
	for content, want := range map[string]string{
		"\nmax_sesions = 3":                        ":2: max_sesions: unknown key; did you mean max_sessions?",
		"colour = 1":                               "use one of default_shell, max_sessions",
		"max_sessions = 0":                         "max_sessions: want a whole number from 1",
		`max_sessions = "3"`:                       "write 3 without quotes",
		"timeout = 30":                             `timeout: want a duration above zero with its unit, such as "500ms"`,
		"timeout = 30s":                            `text needs quotes, as in timeout = "30s"`,
		`allow_background = "no"`:                  "want true or false",
		`sandbox = "on"`:                           "want one of read-only",
		`wsl_mount_root = "mnt"`:                   "absolute Linux path",
		`default_shell = "bsh"`:                    "did you mean bash?",
		`default_shell = “bash”`:                   "curly quotes",
		`msys_root = "C:\msys64"`:                  "single quotes",
		`msys_root = "C:\tools\new"`:               "msys_root: the value has a control character; a backslash",
		`presets.sh.env.A = "C:\temp"`:             "single quotes",
		"# \xd6\xd0\xce\xc4":                       "save it as UTF-8",
		"grace = '1s'\ngrace = '2s'":               "keep only one",
		"# a\rgrace = '1s'\r":                      "bare CR",
		"[preset.x]\nbase = 'sh'":                  "did you mean presets?",
		`presets.sh.args = ["--in=D:\new"]`:        "single quotes",
		`presets.sh.path_prefix = "$HOME/bin"`:     "write ${HOME}",
		`presets.sh.executable = '%APPDATA%\sh'`:   "write ${APPDATA}",
		"[presets.工作]\nbase = 'sh'":                "not ASCII needs quotes",
		"[presets.py3.12]\nbase = 'python'":        `presets."py3.12"`,
		"allow_background = True":                  "write true in lower case",
		"grace = # later":                          "the value is missing",
		"[[presets]]\nname = 'x'":                  "[presets.NAME], not double brackets",
		"[presets.x]\nbase = 'sh'\ntimeout = '1s'": ":3: presets.x.timeout: this key belongs at the top",
		"[presets.x]\nexecute_able = 'sh'":         "did you mean executable?",
		"[presets.x]\ncwd = '/'":                   "presets.x: a preset needs a base",
		"[presets.sh]\nargs = '-l -i'":             "one item for each argument",
		"[presets.sh]\nenv = ['A=1']":              `{ NAME = "value" }`,
		"[presets.x]\nbase = 'x'":                  "based on itself",
		"[presets.'a:b']\nbase = 'sh'":             "a name cannot",
	} {
		path := configFile(t, content)
		_, err := LoadConfig(path)
		if !errors.Is(err, ErrInvalidConfig) || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "\n") {
			t.Errorf("%.40q: got %v, want one problem with %q", content, err, want)
		}
	}
}

func TestConfigTakesEachLimitAndNoMore(t *testing.T) {
	number := func(key string) func(int64) string {
		return func(n int64) string { return fmt.Sprint(key, " = ", n) }
	}
	keys := func(n int64) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, "presets.sh.env.K%d = 1\n", i)
		}
		return text.String()
	}
	for _, tc := range []struct {
		content  func(int64) string
		at, past int64
		says     string
	}{
		{func(n int64) string { return strings.Repeat("#", int(n)) }, 256 << 10, 256<<10 + 1, "at most 256 KiB"},
		{keys, 4096, 4097, "at most 4096 keys"},
		{number("max_sessions"), 100_000, 100_001, "from 1 to 100000"},
		{number("tail_lines"), 1<<31 - 1, 1 << 31, "from 1 to 2147483647"},
		{number("max_output_bytes"), 1<<31 - 1, 1 << 31, "from 1 to 2147483647"},
		{number("max_spill_bytes"), 1, 0, "from 1 to"},
		{number("presets.sh.port"), 65535, 65536, "from 1 to 65535"},
		{func(n int64) string { return fmt.Sprintf("grace = '%dns'", n) }, 1, 0, "above zero"},
	} {
		if _, err := LoadConfig(configFile(t, tc.content(tc.at))); err != nil {
			t.Errorf("at the limit: %v", err)
		}
		if _, err := LoadConfig(configFile(t, tc.content(tc.past))); !errors.Is(err, ErrInvalidConfig) || !strings.Contains(err.Error(), tc.says) {
			t.Errorf("past the limit: got %v, want %q", err, tc.says)
		}
	}
}

func TestBadConfigStillGivesItsGoodSettings(t *testing.T) {
	if cfg, err := LoadConfig(configFile(t, "nope = 1\ngrace = '1s'")); err == nil || cfg.Grace != time.Second || cfg.MaxSessions != 8 {
		t.Errorf("got %+v, %v", cfg, err)
	}
}

func TestConfigPathFollowsTheCallersEnvironment(t *testing.T) {
	for _, tc := range []struct{ goos, env, want string }{
		{"linux", "HOME=/h XDG_CONFIG_HOME=/x PTYCTL_HOME=/p", "/p/config.toml"},
		{"linux", "HOME=/h XDG_CONFIG_HOME=/x PTYCTL_HOME=", "/x/ptyctl/config.toml"},
		{"darwin", "HOME=/h", "/h/.config/ptyctl/config.toml"},
		{"windows", "HOME=/h AppData=/a", "/a/ptyctl/config.toml"},
		{"linux", "", ""},
	} {
		if got := filepath.ToSlash(configPath(tc.goos, strings.Fields(tc.env))); got != tc.want {
			t.Errorf("%s with %s: got %s, want %s", tc.goos, tc.env, got, tc.want)
		}
	}
}
