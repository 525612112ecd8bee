package launchers_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
)

func TestCmdGetsItsCommandAsTyped(t *testing.T) {
	m := here(t, "cmd")
	m.Env = append(m.Env, "NAME=value")
	write(t, filepath.Join(m.Dir, "a b", "inside.txt"), "")
	for command, want := range map[string]string{
		`echo "a  b" ^& %NAME% hi!`:          `"a  b" & value hi!`,
		`dir "a b" /b`:                       "inside.txt",
		`echo one>"o t.txt"& type "o t.txt"`: "one",
		`echo piped| findstr pipe`:           "piped",
		`echo !NAME! ^^ (a) "b&echo c`:       `!NAME! ^ (a) "b&echo c`,
	} {
		if out, _ := run(t, m, oneShot("cmd", command), ""); strings.TrimSpace(out) != want {
			t.Errorf("%s: got %q, want %q", command, out, want)
		}
	}
}

func TestBatchFileArgumentsStayText(t *testing.T) {
	m := here(t, "cmd")
	write(t, filepath.Join(m.Dir, "my tool.cmd"), "@echo [%1] [%2]\r\n")
	out, _ := run(t, m, launchers.Request{Program: []string{`.\my tool`, "a&echo b", "c"}}, "")
	if want := `["a&echo b"] [c]`; strings.TrimSpace(out) != want {
		t.Errorf("got %q, want %q", out, want)
	}
}

func TestMSYS2CommandKeepsItsFolderAndSubsystem(t *testing.T) {
	req := oneShot("msys2:clang64", `echo "$MSYSTEM ${PWD##*/}"; [[ $PATH == /clang64/bin:* ]]`)
	m := here(t, req.Preset)
	req.Cwd = "项目 one"
	write(t, filepath.Join(m.Dir, req.Cwd, "file"), "")
	if out, code := run(t, m, req, ""); out != "CLANG64 项目 one\n" || code != 0 {
		t.Errorf("got %q and status %d", out, code)
	}
}

func TestMSYS2TakesALongCommandWhole(t *testing.T) {
	command := "s='" + strings.Repeat("x", 20_000) + "'; echo ${#s}"
	if out, _ := run(t, here(t, "msys2"), oneShot("msys2", command), ""); out != "20000\n" {
		t.Errorf("got %q, want 20000", out)
	}
}

func TestCScriptRunsCodeFromAFileThatIsThenRemoved(t *testing.T) {
	m := here(t, "cscript")
	req := oneShot("cscript", "var s = \"中文\";\nWScript.Quit(s.length + 1)")
	if _, code := run(t, m, req, ""); code != 3 {
		t.Errorf("got status %d, want 3", code)
	}
	l, err := m.Resolve(presets.Config{}, req)
	if err != nil {
		t.Fatal(err)
	}
	l.Release()
	if _, err := os.Stat(l.TempFile); l.TempFile == "" || err == nil {
		t.Errorf("%q is still there", l.TempFile)
	}
}
