package pty

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unsafe"

	"go.uber.org/goleak"
	"golang.org/x/sys/windows"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/spawn"
)

func TestConsoleLosesNothingFromAProgramThatExitsAtOnce(t *testing.T) {
	for run := range 20 {
		lines := 1 + run*run
		c := startConsole(t, childSpec(t, "console-count", strconv.Itoa(lines)))
		c.finish()
		text := c.text()
		for i := range lines {
			if !strings.Contains(text, fmt.Sprintf("<%d>", i)) {
				t.Fatalf("line %d of %d is missing from %q", i, lines, text)
			}
		}
	}
}

func TestConsoleReportsTheWholeExitCode(t *testing.T) {
	for _, code := range []uint32{0, 3, 137, 259, 0xC0000005} { // 259 is also STILL_ACTIVE
		got := startConsole(t, childSpec(t, "console-exit", fmt.Sprint(code))).finish()
		if got != (spawn.Exit{Code: int(code)}) {
			t.Errorf("exit %d was reported as %+v", code, got)
		}
	}
}

func TestConsoleRunsRealShells(t *testing.T) {
	for _, shell := range []struct {
		name, program, args, prompt, command string
	}{
		{"cmd", "cmd", "/d", ">", "echo 中^文42"},
		// PSReadLine saves history in the real profile, whatever the environment says.
		{"pwsh", "pwsh", "-NoProfile -NoExit -Command Set-PSReadLineOption -HistorySaveStyle SaveNothing", ">", `'中文' + 6*7`},
		{"msys2", `C:\msys64\usr\bin\bash.exe`, "--norc -i", "bash-", "echo 中文$((6*7))"},
	} {
		t.Run(shell.name, func(t *testing.T) {
			c := startConsole(t, spawn.Spec{
				Executable: testenv.Need(t, shell.program),
				Args:       strings.Fields(shell.args),
				Env:        testenv.Env(t.TempDir()),
			})
			c.expect(shell.prompt)
			c.send(shell.command + "\r")
			c.expect("中文42")
			c.send("exit 7\r")
			if exit := c.finish(); exit.Code != 7 {
				t.Errorf("exit = %+v, want code 7", exit)
			}
		})
	}
}

func TestConsoleCarriesChinese(t *testing.T) {
	args := []string{"你好 世界", `"引号"\`, ""}
	spec := childSpec(t, "console-report", args...)
	spec.Env = append(spec.Env, "value=旧", "VALUE=新的值")
	spec.Dir = filepath.Join(t.TempDir(), "项目 一")
	if err := os.Mkdir(spec.Dir, 0o700); err != nil {
		t.Fatal(err)
	}
	c := startConsole(t, spec)
	c.expect(fmt.Sprintf("args=%q", args))
	c.expect("value=新的值;")
	c.expect(`\项目 一;`)
}

func TestConsoleKeepsOutputFromTheHostsRedirectedStdout(t *testing.T) {
	spec := childSpec(t, "console-host")
	host := exec.Command(spec.Executable, spec.Args...)
	host.Env = spec.Env
	if output, err := host.CombinedOutput(); string(output) != "true" || err != nil {
		t.Errorf("the host printed %q (%v), want only its own \"true\"", output, err)
	}
}

func TestConsoleHangupLeavesNoGrandchild(t *testing.T) {
	for _, parent := range []string{"stay", "leave"} {
		t.Run(parent, func(t *testing.T) {
			c := startConsole(t, childSpec(t, "console-parent", parent))
			c.expect(";")
			var pid uint32
			if _, err := fmt.Sscanf(c.text(), "pid=%d;", &pid); err != nil {
				t.Fatal(err)
			}
			grandchild, err := windows.OpenProcess(windows.SYNCHRONIZE, false, pid)
			if err != nil {
				t.Fatal(err)
			}
			defer windows.CloseHandle(grandchild)
			if parent == "leave" {
				c.finish()
			}
			c.close()
			event, err := windows.WaitForSingleObject(grandchild, uint32(consolePatience.Milliseconds()))
			if event != windows.WAIT_OBJECT_0 {
				t.Errorf("the grandchild is still running (%v)", err)
			}
		})
	}
}

func TestConsoleHangupDoesNotWaitOutItsGrace(t *testing.T) {
	c := startConsole(t, childSpec(t, "console-lines"))
	c.expect("ready")
	c.grace = time.Hour
	c.close()
	if exit := c.Wait(); exit.Signal != "" {
		t.Errorf("exit = %+v, want the program to have ended by itself", exit)
	}
}

func TestConsoleClosesDuringHeavyOutput(t *testing.T) {
	for range 5 {
		c := startConsole(t, childSpec(t, "console-flood"))
		c.expect(strings.Repeat("flood", 300))
		c.close()
	}
}

func TestConsoleWriteToAProgramThatReadsNothingEndsWithItsContext(t *testing.T) {
	c := startConsole(t, childSpec(t, "console-idle"))
	c.expect("ready")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	text := bytes.Repeat([]byte("x"), 64<<20)
	if n, err := c.WriteContext(ctx, text); n == len(text) || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("WriteContext = %d, %v; want a part and the deadline", n, err)
	}
}

// A console keeps taking input for its program, so these tests play one that does not.
func TestConsoleInputWhenNobodyReads(t *testing.T) {
	text := make([]byte, 1<<20)
	open := func(t *testing.T) (*consoleInput, *os.File) {
		t.Helper()
		in, handle, err := newConsoleInput()
		if err != nil {
			t.Fatal(err)
		}
		console := os.NewFile(uintptr(handle), "console")
		t.Cleanup(func() { in.close(); console.Close() })
		return in, console
	}

	t.Run("a cancelled write counts what was taken", func(t *testing.T) {
		in, console := open(t)
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		n, err := in.write(ctx, text)
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("write = %d, %v; want the deadline", n, err)
		}
		go func() {
			_, _ = in.write(t.Context(), []byte("\n"))
		}()
		got, err := bufio.NewReader(console).ReadBytes('\n')
		if len(got) != n+1 || err != nil {
			t.Errorf("%d bytes came before the next write (%v), want %d", len(got)-1, err, n)
		}
	})

	t.Run("stopping ends a blocked write", func(t *testing.T) {
		in, console := open(t)
		go func() {
			_, _ = io.ReadFull(console, make([]byte, 1))
			in.stop()
		}()
		if _, err := in.write(t.Context(), text); !errors.Is(err, errConsoleClosed) {
			t.Errorf("write failed with %v, want %v", err, errConsoleClosed)
		}
	})
}

func TestConsoleRefusesUseAfterItsEnd(t *testing.T) {
	c := startConsole(t, childSpec(t, "console-exit", "0"))
	c.close()
	if _, err := c.WriteContext(t.Context(), []byte("x")); !errors.Is(err, errConsoleClosed) {
		t.Errorf("WriteContext failed with %v", err)
	}
	if err := c.Resize(consoleSize); !errors.Is(err, errConsoleClosed) {
		t.Errorf("Resize failed with %v", err)
	}
}

func TestConsoleSignals(t *testing.T) {
	start := func(t *testing.T, child, signal string) *consoleRig {
		t.Helper()
		c := startConsole(t, childSpec(t, child))
		c.expect("ready")
		if err := c.Signal(signal); err != nil {
			t.Fatal(err)
		}
		return c
	}
	t.Run("SIGINT and a typed Ctrl-C interrupt", func(t *testing.T) {
		// Whatever ran the tests may have told its descendants to ignore Ctrl-C.
		_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetConsoleCtrlHandler").Call(0, 0)
		bystander := startConsole(t, childSpec(t, "console-lines"))
		bystander.expect("ready")
		c := start(t, "console-interrupt", "SIGINT")
		c.expect("interrupt1")
		c.send("\x03")
		c.expect("interrupt2")
		bystander.send("a\r")
		bystander.expect("line=61;")
	})
	t.Run("SIGKILL is reported", func(t *testing.T) {
		if exit := start(t, "console-idle", "SIGKILL").finish(); exit != (spawn.Exit{Code: 137, Signal: "SIGKILL"}) {
			t.Errorf("exit = %+v", exit)
		}
	})
	for _, signal := range []string{"SIGHUP", "SIGTERM"} {
		t.Run(signal+" closes the console", func(t *testing.T) {
			if exit := start(t, "console-lines", signal).finish(); exit.Signal != "" {
				t.Errorf("exit = %+v, want the program to have ended by itself", exit)
			}
		})
	}
	t.Run("another is refused with those there are", func(t *testing.T) {
		err := startConsole(t, childSpec(t, "console-idle")).Signal("SIGUSR1")
		if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "SIGINT") {
			t.Errorf("Signal failed with %v", err)
		}
	})
}

func TestConsoleHasTheSizeAskedFor(t *testing.T) {
	c := startConsole(t, childSpec(t, "console-lines"))
	c.expect("ready")
	c.send("\r")
	c.expect("size=" + consoleSize.String())
}

func TestConsoleResizes(t *testing.T) {
	skipUnderWine(t, "a console cannot be resized")
	c := startConsole(t, childSpec(t, "console-size", "91x27"))
	c.expect("ready")
	if err := c.Resize(spawn.Size{Cols: 91, Rows: 27}); err != nil {
		t.Fatal(err)
	}
	c.expect("resized")
}

func TestConsoleCarriesArrowKeys(t *testing.T) {
	skipUnderWine(t, "arrow keys do not reach a program as escape sequences")
	c := startConsole(t, childSpec(t, "console-keys"))
	c.expect("ready")
	c.send("\x1b[A")
	c.expect("key=1b5b41;")
}

func TestConsoleGivesCtrlCToARawProgramAsAKey(t *testing.T) {
	c := startConsole(t, childSpec(t, "console-keys"))
	c.expect("ready")
	c.send("\x03ab")
	c.expect("key=036162;")
}

func TestConsoleCarriesEmoji(t *testing.T) {
	skipUnderWine(t, "a console breaks surrogate pairs")
	startConsole(t, childSpec(t, "console-report", "🙂")).expect(`args=["🙂"]`)
	c := startConsole(t, childSpec(t, "console-lines"))
	c.expect("ready")
	c.send("🙂\r")
	c.expect("line=f09f9982;")
}

func TestConsoleReleasesItsHandlesAndGoroutines(t *testing.T) {
	const rounds = 20
	spec := childSpec(t, "console-exit", "0")
	missing := spawn.Spec{Executable: filepath.Join(t.TempDir(), "missing.exe"), Env: spec.Env}
	round := func() {
		startConsole(t, spec).close()
		if _, err := Start(missing, consoleSize); !errors.Is(err, os.ErrNotExist) {
			t.Fatalf("starting a missing program failed with %v", err)
		}
	}
	round()
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	before := countHandles()
	for range rounds {
		round()
	}
	if after := countHandles(); after > before {
		t.Errorf("%d handles became %d", before, after)
	}
}

// countHandles leaves out the threads, events and timers that the Go runtime
// makes as it goes. It tries each value, as GetProcessHandleCount is a stub in Wine.
func countHandles() int {
	query := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtQueryObject")
	const objectTypeInformation = 2
	var info struct {
		name windows.NTUnicodeString
		_    [1024]byte
	}
	count := 0
	for handle := uintptr(4); handle < 1<<13; handle += 4 {
		status, _, _ := query.Call(handle, objectTypeInformation, uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(info), 0)
		if status == 0 && slices.Contains([]string{"File", "Job", "Process"}, info.name.String()) {
			count++
		}
	}
	return count
}

func TestConsoleRunsABatchFileWithItsArgumentsAsText(t *testing.T) {
	args := []string{"plain", "a b", "x&echo", "(<|>)^", "!PATH!", "a=b,c", `C:\a b\`, "", "中文"}
	spec := childSpec(t, "console-report", args...)
	script := filepath.Join(t.TempDir(), "run & report.CMD")
	if err := os.WriteFile(script, []byte("@\"%PROGRAM%\" %*\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	spec.Env = append(spec.Env, "PROGRAM="+spec.Executable)
	spec.Executable = script
	startConsole(t, spec).expect(fmt.Sprintf("args=%q", args))
}

func TestEnvironmentBlock(t *testing.T) {
	block, err := environmentBlock([]string{"z=1", "_=2", "Path=old", "A1=3", "A=4", `=C:=C:\x`, "PATH=新"})
	want := `=C:=C:\x|A=4|A1=3|PATH=新|SYSTEMROOT=` + os.Getenv("SYSTEMROOT") + "|z=1|_=2||"
	if got := strings.ReplaceAll(string(utf16.Decode(block)), "\x00", "|"); got != want || err != nil {
		t.Errorf("block = %q, %v; want %q", got, err, want)
	}
	if _, err := environmentBlock([]string{"A=1\x00B=2"}); err == nil || !strings.Contains(err.Error(), `"A"`) {
		t.Errorf("a NUL gave %v, want an error that names the variable", err)
	}
}
