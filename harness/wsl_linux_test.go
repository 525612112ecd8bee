package harness_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/internal/wsl"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

// inWSL returns an agent whose mount root is mnt in its home, with drives C and D.
func inWSL(t *testing.T) agent {
	t.Helper()
	t.Parallel()
	a := newAgent(t)
	a.Env = append(a.Env, "WSL_DISTRO_NAME=Debian")
	a.write("config.toml", fmt.Sprintf("wsl_mount_root = %q\n", a.Dir+"/mnt"))
	for _, dir := range []string{"c/Users/小明", "d", "wslg"} {
		if err := os.MkdirAll(filepath.Join(a.Dir, "mnt", dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return a
}

func TestWSLEntryIsOfferedOnlyWhereThereAreDrives(t *testing.T) {
	a := inWSL(t)
	_, with := a.mount(nil)["win_ls"]
	_, without := a.mount(func(config *presets.Config) { config.WSLMountRoot = a.Dir })["win_ls"]
	if !with || without {
		t.Errorf("with drives: %v, without: %v", with, without)
	}
}

func TestWindowsFilesTakeEitherPath(t *testing.T) {
	a := inWSL(t)
	mnt := a.Dir + "/mnt"
	a.want("win_drives", "", `C:\ `+mnt+"/c\n"+`D:\ `+mnt+"/d")
	a.want("win_path", `{"path": "d:/a b"}`, `Windows: D:\a b`+"\nWSL: "+mnt+"/d/a b")
	a.want("win_write", `{"path": "C:\\Users\\小明\\new\\a.txt", "content": "一\r\n"}`, `[wrote 5 bytes to C:\Users\小明\new\a.txt]`)
	a.call("win_write", `{"path": "`+mnt+`/c/Users/小明/new/a.txt", "content": "二", "append": true}`)
	a.want("win_read", `{"path": "c:/Users/小明/new/a.txt"}`, "一\r\n二")
	a.want("win_ls", `{"path": "C:\\Users\\小明"}`, "new\\\n")
	if got := a.call("win_ls", `{"path": "mnt/c/Users/小明/new"}`); !strings.HasPrefix(got, "a.txt\t8\t20") {
		t.Errorf("win_ls = %q", got)
	}
}

func TestWindowsFileErrorsNameTheCauseAndChangeNothing(t *testing.T) {
	a := inWSL(t)
	a.write("mnt/d/gbk.txt", "\xc4\xe3\xba\xc3")
	a.write("mnt/d/wide.txt", "\xff\xfe\x60\x4f\x7d\x59")
	if err := syscall.Mkfifo(a.Dir+"/mnt/d/pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	a.wantRefusal("win_read", `{"path": "D:/none"}`, "NOT_FOUND", `D:\none`)
	for _, test := range [][3]string{
		{"win_read", `{"path": "D:/gbk.txt"}`, "GBK"},
		{"win_read", `{"path": "D:/pipe"}`, "not a file"},
		{"win_read", `{"path": "D:"}`, "win_ls"},
		{"win_ls", `{"path": "D:/gbk.txt"}`, "win_read"},
		{"win_write", `{"path": "E:/x", "content": ""}`, `no drive E:\`},
		{"win_write", `{"path": "D:/new/", "content": ""}`, "file's name"},
		{"win_write", `{"path": "D:/wide.txt"}`, "content is missing"},
		{"win_write", `{"path": "D:/wide.txt", "content": "x", "append": true}`, "UTF-16"},
	} {
		a.wantRefusal(test[0], test[1], "INVALID_ARGS", test[2])
	}
	a.want("win_read", `{"path": "D:/wide.txt"}`, "你好")
}

func TestWindowsReadsAreBoundedAndPagesJoinUp(t *testing.T) {
	a := inWSL(t)
	text := strings.Repeat("长行😀", 20_000)
	a.write("mnt/d/big.txt", "\ufeff"+text)
	for i := range 1000 {
		a.write(fmt.Sprintf("mnt/c/Users/小明/%d", i), "")
	}
	page := func(tool, path string, offset int) any {
		result, err := a.try(tool, fmt.Sprintf(`{"path": %q, "offset": %d}`, path, offset))
		if value, _ := json.Marshal(result.Value); err != nil || len(result.Text) > 65<<10 || len(value) > 65<<10 {
			t.Fatalf("%s gave %d bytes of text and %d of JSON: %v", tool, len(result.Text), len(value), err)
		}
		return result.Value
	}
	read, listed := "", 0
	for next := 0; next > 0 || read == ""; {
		p := page("win_read", "D:/big.txt", next).(wsl.WinText)
		read, next = read+p.Content, p.Next
	}
	for next := 0; next > 0 || listed == 0; {
		p := page("win_ls", "C:/Users/小明", next).(wsl.WinListing)
		listed, next = listed+len(p.Entries), p.Next
	}
	if read != text || listed != 1000 {
		t.Errorf("read %d bytes of %d, and listed %d files", len(read), len(text), listed)
	}
}

func TestWindowsEffectsObeyTheSandbox(t *testing.T) {
	a := inWSL(t)
	outside := a.Dir + "/mnt/d"
	a.Dir += "/mnt/c/Users"
	if err := os.Symlink(outside, a.Dir+"/link"); err != nil {
		t.Fatal(err)
	}
	a.Sandbox = spawn.ReadOnly
	a.wantRefusal("win_write", `{"path": "C:/Users/x", "content": ""}`, "SANDBOX_DENIED", "read-only")

	a.Sandbox = spawn.WorkspaceWrite
	a.call("win_write", `{"path": "C:/Users/new/x", "content": ""}`)
	a.wantRefusal("win_write", `{"path": "D:/x", "content": ""}`, "SANDBOX_DENIED", "sandbox_permissions")
	a.wantRefusal("win_write", `{"path": "C:/Users/link/x", "content": ""}`, "SANDBOX_DENIED", "sandbox_permissions")
	if err := errors.Join(os.Symlink(outside+"/x", a.Dir+"/dangling"), os.Symlink(a.Dir+"/new", a.Dir+"/inside")); err != nil {
		t.Fatal(err)
	}
	a.wantRefusal("win_write", `{"path": "C:/Users/dangling", "content": ""}`, "SANDBOX_DENIED", "sandbox_permissions")
	a.wantRefusal("win_write", `{"path": "C:/Users/dangling/y", "content": ""}`, "SANDBOX_DENIED", "sandbox_permissions")
	a.wantRefusal("win_write", `{"path": "C:/Users/new/x/y", "content": ""}`, "FAILED", "new/x")
	a.call("win_write", `{"path": "C:/Users/inside/y", "content": ""}`)
	a.wantRefusal("win_read", `{"path": "C:/Users/new/y/z"}`, "NOT_FOUND", "win_ls")
	a.wantRefusal("win_run", `{"command": "dir"}`, "SANDBOX_UNAVAILABLE", "a Windows program")
	a.wantRefusal("win_open", `{"path": "C:/Users"}`, "SANDBOX_UNAVAILABLE", "a Windows program")
	const wider = `{"path": "D:/x", "content": "text", "sandbox_permissions": "danger-full-access", "justification": "to save it"}`
	a.wantRefusal("win_write", wider, "APPROVAL_REQUIRED", "")
	a.want("win_ls", `{"path": "D:"}`, "[empty]")

	a.host.Approver = func(_ context.Context, _ harness.Caller, q harness.Approval) (bool, error) {
		return strings.Contains(q.Command, `D:\x`) && strings.HasSuffix(q.Command, "\ntext"), nil
	}
	a.want("win_write", wider, `[wrote 4 bytes to D:\x]`)
}

// withWine returns an agent for which Wine stands in for WSL's interop: drive C
// is Wine's, and the cmd.exe on PATH runs Wine's.
func withWine(t *testing.T) agent {
	t.Helper()
	wine := os.Getenv("WINE")
	if wine == "" {
		t.Skip("WINE does not name a Wine to run cmd.exe with")
	}
	testenv.Need(t, wine)
	a := newAgent(t)
	a.write("config.toml", fmt.Sprintf("wsl_mount_root = %q\n", a.Dir))
	prefix := os.Getenv("WINEPREFIX")
	if prefix == "" {
		prefix = filepath.Join(filepath.Dir(wine), "prefix")
	}
	if err := os.Symlink(filepath.Join(prefix, "drive_c"), a.Dir+"/c"); err != nil {
		t.Fatal(err)
	}
	a.write("cmd.exe", "#!/bin/sh\nexec '"+wine+`' 'C:\windows\system32\cmd.exe' "$@"`)
	a.Env = append(a.Env, "PATH="+a.Dir+":"+os.Getenv("PATH"), "WINEPREFIX="+prefix)

	// Wine's server must be up already, or it would count as a command's own process.
	idle := exec.Command(wine, "cmd.exe")
	idle.Env = append(os.Environ(), "WINEPREFIX="+prefix)
	stdin, inErr := idle.StdinPipe()
	stdout, outErr := idle.StdoutPipe()
	if err := errors.Join(inErr, outErr, idle.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		fmt.Fprint(stdin, "exit\r\n")
		_ = idle.Wait()
	})
	if _, err := stdout.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	return a
}

func TestWindowsCommandsRunUnderWine(t *testing.T) {
	a := withWine(t)
	for input, want := range map[string]string{
		`{"command": "echo \"a  b\" ^& %OS%& cd"}`:                                           "\"a  b\" & Windows_NT\r\nC:\\\r\n[exit code: 0]",
		`{"command": "set n=5\nif %n%==5 (\n  cd\n)\ncmd /c exit 7", "workdir": "C:/users"}`: "C:\\users\r\n[exit code: 7]",
		`{"command": "cmd", "args": ["/c", "exit", "3"]}`:                                    "[exit code: 3]",
	} {
		a.want("win_run", input, want)
	}
	script := strings.TrimSuffix(a.call("win_run", `{"command": "echo %~f0"}`), "\r\n[exit code: 0]")
	a.wantRefusal("win_read", fmt.Sprintf(`{"path": %q}`, script), "NOT_FOUND", ".cmd")
}

// Wine's PowerShell needs a console, so Linux's stands in for it.
func TestPowerShellGetsTheCommandAndGivesItsExitCode(t *testing.T) {
	a := inWSL(t)
	a.write("powershell.exe", "#!/bin/sh\nexec '"+testenv.Need(t, "pwsh")+`' "$@"`)
	a.Env = append(a.Env, "PATH="+a.Dir+":"+os.Getenv("PATH"))
	a.want("win_run", `{"command": "'你好 \"x\"'; (pwd).Path\nsh -c 'exit 2'", "shell": "powershell", "workdir": "D:"}`,
		"你好 \"x\"\n"+a.Dir+"/mnt/d\n[exit code: 2]")
}

// withRecorder returns an agent whose cmd.exe prints how it was called.
func withRecorder(t *testing.T) agent {
	t.Helper()
	a := inWSL(t)
	a.write("cmd.exe", `#!/bin/sh
if [ "$2" = /u ]; then printf 'TEMP=D:\\\r\n' | iconv -t UTF-16LE; exit; fi
printf '%s\n' "$WSLENV $* $PTYCTL_LINE"
case $PTYCTL_LINE in *.cmd*) exec sleep 300 ;; esac
`)
	a.Env = append(a.Env, "PATH="+a.Dir+":"+os.Getenv("PATH"), "WSLENV=OWN/p")
	return a
}

func TestOpenedTargetReachesStartAsText(t *testing.T) {
	a := withRecorder(t)
	a.write("mnt/d/R&D %OS%.txt", "")
	for path, want := range map[string]string{
		"mnt/d/R&D %OS%.txt":                 `D:\R&D %OS%.txt`,
		`http://localhost/?a=1&b="2"&c=100%`: "http://localhost/?a=1&b=%222%22&c=100%",
	} {
		a.want("win_open", fmt.Sprintf(`{"path": %q}`, path), `PTYCTL_LINE:OWN/p /d /v:off /c %PTYCTL_LINE% start "" "`+want+"\"\n[exit code: 0]")
	}
	a.wantRefusal("win_open", `{"path": "D:/none"}`, "NOT_FOUND", "")
}

func TestWindowsCommandLineIsBounded(t *testing.T) {
	a := withRecorder(t)
	line := func(length int) string {
		return `{"command": "cmd", "args": ["` + strings.Repeat("x", length-len("cmd ")) + `"]}`
	}
	a.call("win_run", line(30_000))
	a.wantRefusal("win_run", line(30_001), "INVALID_ARGS", "put it in a file")
}

func TestApprovalShowsTheStartOfAFile(t *testing.T) {
	a := inWSL(t)
	a.Sandbox = spawn.ReadOnly
	start := strings.Repeat("长", 2000)
	a.host.Approver = func(_ context.Context, _ harness.Caller, q harness.Approval) (bool, error) {
		return strings.HasSuffix(q.Command, "\n"+start), nil
	}
	a.call("win_write", `{"path": "D:/x", "content": "`+start+`!", "sandbox_permissions": "danger-full-access", "justification": "to save it"}`)
}

func TestScriptIsRemovedAfterATimeout(t *testing.T) {
	testenv.Need(t, "iconv")
	a := withRecorder(t)
	if got := a.call("win_run", `{"command": "pause", "timeoutMs": 500}`); !strings.Contains(got, "[timed out after 500ms]") {
		t.Errorf("win_run = %q", got)
	}
	a.want("win_ls", `{"path": "D:"}`, "[empty]")
	a.wantRefusal("win_run", `{"command": "dir", "workdir": "/"}`, "INVALID_ARGS", "shell=powershell")
	a.wantRefusal("win_run", `{"command": "notepad", "shell": "direct"}`, "NOT_INSTALLED", "notepad.exe")
}
