//go:build unix

package harness_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

func (a agent) exec(input string) api.Ran {
	a.t.Helper()
	result, err := a.try("exec", input)
	if err != nil {
		a.t.Fatalf("exec %s: %v", input, err)
	}
	return result.Value.(api.Ran)
}

func TestEveryKindOfCommandIsConvertedBothWays(t *testing.T) {
	testenv.Large(t)
	a, _ := withHost(t)
	env := strings.ReplaceAll("env."+strings.Join(testenv.GBKLocale(t), "'\nenv.")+"'\n", "=", " = '")
	a.write("config.toml", "[presets.here]\nbase = 'bash'\nencoding = 'gbk'\n"+env+
		"[presets.there]\nhost = 'prod'\nexecutable = '"+testenv.Need(t, "bash")+"'\nencoding = 'gbk'\n"+env+
		"[presets.plain]\nhost = 'prod'\nencoding = 'gbk'\n")
	const hex = ` | od -An -tx1 | tr -d ' '`

	for _, shell := range []string{"here", "there"} {
		for _, test := range []struct{ input, stdout, stderr string }{
			{`"command": "x=你誠; echo ${#x} $x; echo 好 >&2; printf '\\304'"`, "2 你誠\n\ufffd", "好\n"},
			{`"command": "cat` + hex + `", "stdin": "你好"`, "c4e3bac3\n", ""},
			{`"command": "printf 你` + hex + `", "encoding": "utf-8"`, "e4bda0\n", ""},
			{`"command": "x=你誠; echo ${#x} $x; printf '\\304'", "session": "k"`, "2 你誠\n\ufffd", ""},
			{`"command": "read -p 名: x; echo ${#x}", "send": ["你好"]`, "名:你好\n2\n", ""},
		} {
			if ran := a.exec(`{"shell": "` + shell + `", ` + test.input + `}`); ran.Stdout != test.stdout || ran.Stderr != test.stderr {
				t.Errorf("%s: %s = %q and %q", shell, test.input, ran.Stdout, ran.Stderr)
			}
		}
		job := a.exec(`{"shell": "` + shell + `", "command": "echo 你好", "run_in_background": true}`).JobID
		if got := a.call("job_output", `{"id": "`+job+`", "timeoutMs": 60000}`); !strings.HasPrefix(got, "你好\n") {
			t.Errorf("%s: the job printed %q", shell, got)
		}
		a.call("shell_open", `{"preset": "`+shell+`", "name": "`+shell+`"}`)
		a.want("pty_send", `{"id": "`+shell+`", "data": "x=你好; echo ${#x} $x"}`, "2 你好\n[exit code: 0]")
	}

	if err := os.Mkdir(filepath.Join(a.Dir, "\xc4\xe3"), 0o700); err != nil {
		t.Fatal(err)
	}
	if ran := a.exec(`{"shell": "plain", "workdir": "` + a.Dir + `/你", "command": "basename $PWD; printf 好` + hex + `"}`); ran.Stdout != "你\nbac3\n" {
		t.Errorf("in a remote folder: %+v", ran)
	}
}

func TestASpillFileIsDecoded(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.Env = append(a.Env, "TMPDIR="+a.Dir)
	ran := a.exec(`{"shell": "sh", "encoding": "gbk", "command": "yes 你好 | head -n 20000"}`)
	if spilled, err := os.ReadFile(ran.Spill.Stdout); string(spilled) != strings.Repeat("你好\n", 20000) {
		t.Errorf("the file has %d bytes, %.20q: %v", len(spilled), spilled, err)
	}
}

func TestACommandThatCannotBeEncodedDoesNotRun(t *testing.T) {
	a, _ := withHost(t)
	touch := `"encoding": "gbk", "command": "touch ` + filepath.Join(a.Dir, "ran")
	for _, shell := range []string{`{"shell": "sh", `, `{"shell": "ssh:prod", `} {
		for _, rest := range []string{` 😀"}`, ` 😀", "session": "k"}`, `", "stdin": "😀"}`, `", "send": ["😀"]}`} {
			a.wantRefusal("exec", shell+touch+rest, "INVALID_ARGS", "😀")
		}
		a.wantRefusal("exec", shell+`"command": "true", "encoding": "utf-16"}`, "INVALID_ARGS", "utf-16")
	}
	a.wantRefusal("open", `{"preset": "sh", "encoding": "klingon"}`, "INVALID_ARGS", "unknown encoding")

	_, err := a.host.Call(t.Context(), harness.Request{
		Caller: a.Caller, Operation: "exec", Stdin: strings.NewReader("😀"),
		Input: json.RawMessage(`{"shell": "sh", "encoding": "gbk", "command": "cat && touch ran"}`),
	})
	if err == nil || !strings.Contains(err.Error(), "😀") {
		t.Errorf("with streamed input, error = %v", err)
	}
	if _, err := os.Stat(filepath.Join(a.Dir, "ran")); err == nil {
		t.Error("a command ran to its end")
	}

	a.write("config.toml", "[presets.sh]\nencoding = 'klingon'\n")
	a.wantRefusal("open", `{"preset": "sh"}`, "INVALID_CONFIG", ":2: presets.sh.encoding: unknown encoding")
}

func TestPowerShellIsNotDecodedTwice(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "pwsh")
	ran := newAgent(t).exec(`{"shell": "pwsh", "encoding": "gbk", "command": "'你好😀'"}`)
	if ran.Stdout != "你好😀\n" || len(ran.Notes) != 1 || !strings.Contains(ran.Notes[0], "not applied") {
		t.Errorf("got %+v", ran)
	}
}

func TestLimitsCountDecodedBytes(t *testing.T) {
	a := withBash(t)
	a.write("config.toml", "max_output_bytes = 1024")
	if ran := a.exec(`{"encoding": "gbk", "command": "printf 你%.0s $(seq 500)"}`); ran.Stdout != strings.Repeat("你", 341) || ran.Omitted != 3*159 {
		t.Errorf("got %d bytes, with %d omitted", len(ran.Stdout), ran.Omitted)
	}
}

func TestFolderAndVariablesAreEncodedOnlyOverSSHAndInAKeptShell(t *testing.T) {
	a, _ := withHost(t)
	for name, content := range map[string]string{"\xc4\xe3": "gbk", "你": "utf-8"} {
		if err := os.Mkdir(filepath.Join(a.Dir, name), 0o700); err != nil {
			t.Fatal(err)
		}
		a.write(filepath.Join(name, "which"), content)
	}
	for start, want := range map[string]string{`"sh"`: "utf-8e4bda0", `"sh", "session": "k"`: "gbkc4e3", `"ssh:prod"`: "gbkc4e3"} {
		ran := a.exec(`{"shell": ` + start + `, "encoding": "gbk", "workdir": "` + a.Dir + `/你", "env": {"V": "你"}, "command": "cat which; printf $V | od -An -tx1"}`)
		if got := strings.Join(strings.Fields(ran.Stdout), ""); got != want {
			t.Errorf("%s: got %+v", start, ran)
		}
	}
}
