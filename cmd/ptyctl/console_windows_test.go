package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/term"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
)

// With the arguments "asker HOW PROMPT", the test binary asks a question.
func init() {
	if len(os.Args) != 4 || os.Args[1] != "asker" {
		return
	}
	fmt.Print(os.Args[3] + ": ")
	var answer []byte
	switch os.Args[2] {
	case "hidden":
		var mode uint32
		_ = windows.GetConsoleMode(windows.Stdin, &mode)
		_ = windows.SetConsoleMode(windows.Stdin, mode&^windows.ENABLE_ECHO_INPUT)
		_, _ = fmt.Scanln(&answer)
		_ = windows.SetConsoleMode(windows.Stdin, mode)
	case "keys": // It switches line input off too.
		answer, _ = term.ReadPassword(int(windows.Stdin))
	case "echoed":
		_, _ = fmt.Scanln(&answer)
	case "getch":
		for getch := windows.NewLazySystemDLL("msvcrt.dll").NewProc("_getch"); ; {
			key, _, _ := getch.Call()
			if byte(key) == '\r' {
				break
			}
			answer = append(answer, byte(key))
		}
	case "leaves":
		_ = windows.SetConsoleMode(windows.Stdin, windows.ENABLE_PROCESSED_INPUT|windows.ENABLE_LINE_INPUT)
		fmt.Println()
		os.Exit(0)
	case "sleeps":
		_ = windows.SetConsoleMode(windows.Stdin, windows.ENABLE_PROCESSED_INPUT|windows.ENABLE_LINE_INPUT)
		time.Sleep(time.Hour)
	}
	fmt.Printf("\nlength=%d\n", len(answer))
	os.Exit(0)
}

func askerCommand(t *testing.T, how, prompt string) string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf(`"%s" asker %s %s`, self, how, prompt)
}

// awaitPrompt returns the status once the session waits at a line that has the prompt.
func (u user) awaitPrompt(id, prompt string) ptycore.Status {
	u.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; {
		status := runJSON[ptycore.Reply](u, "tail", id).Status
		if strings.Contains(status.Prompt, prompt) {
			return status
		} else if time.Now().After(deadline) {
			u.t.Fatalf("no prompt %q: %+v\n%s", prompt, status, u.run("tail", id))
		}
		u.try("wait", id, "--timeout=200ms") // The turn may have come since the look.
	}
}

func TestAWindowsPasswordIsKnownByTheConsolesMode(t *testing.T) {
	const answer = "hunter2"
	for _, tc := range []struct {
		how, prompt string
		want        ptycore.Kind
	}{
		{"hidden", "Colour", ptycore.Secret},
		{"hidden", "Password", ptycore.Secret},
		{"keys", "Colour", ptycore.Input},
		{"keys", "Password", ptycore.Secret},
		{"echoed", "Colour", ptycore.Input},
		{"getch", "Colour", ptycore.Input},
		{"getch", "Password", ptycore.Secret},
		{"secure", "Colour", ptycore.Input},
		{"secure", "Password", ptycore.Secret},
	} {
		t.Run(tc.how+" "+tc.prompt, func(t *testing.T) {
			u := newUser(t)
			command := askerCommand(t, tc.how, tc.prompt)
			if tc.how == "secure" {
				command = fmt.Sprintf(`"%s" -NoProfile -Command "'length=' + (Read-Host %s -AsSecureString).Length"`, testenv.Need(t, "pwsh"), tc.prompt)
			}
			id := u.run("open", "cmd", "--clean", "--size=300x24")
			u.try("send", id, command)
			if status := u.awaitPrompt(id, tc.prompt+":"); status.Kind != tc.want || status.Certain {
				t.Errorf("status = %+v, want an uncertain %s", status, tc.want)
			}
			u.run("send", id, answer, "--until", "length=7", "--timeout=1m")
			if status := u.awaitPrompt(id, ">"); status.Kind != ptycore.Prompt {
				t.Errorf("afterwards, status = %+v", status)
			}
			if shown := u.run("tail", id) + u.run("history", id, "--json"); tc.how != "echoed" && strings.Contains(shown, answer) {
				t.Errorf("the answer shows in %s", shown)
			}
		})
	}
}

func TestAModeThatNobodyReadsInIsNoCertainQuestion(t *testing.T) {
	for how, prompt := range map[string]string{"sleeps": "Working:", "leaves": ">"} {
		t.Run(how, func(t *testing.T) {
			u := newUser(t)
			id := u.run("open", "cmd", "--clean", "--size=300x24")
			u.run("send", id, askerCommand(t, how, "Working"), "--until", "Working:", "--timeout=1m")
			if status := u.awaitPrompt(id, prompt); status.Certain && status.Kind != ptycore.Prompt {
				t.Errorf("status = %+v", status)
			}
		})
	}
}

func TestVersionAndDoctorNameTheConsoleOfTheRunningDaemon(t *testing.T) {
	u := newUser(t)
	check := func(reason string) {
		t.Helper()
		for _, args := range [][]string{{"version"}, {"doctor", "cmd"}} {
			if got := runJSON[api.Console](u, args...); got.Name != "system" || !strings.Contains(got.Reason, reason) {
				t.Errorf("%s: %+v, want the reason %s", args, got, reason)
			}
			if text, notes, _ := u.try(args...); !strings.HasSuffix(text, "\nconsole: system\n") || !strings.Contains(notes, reason) {
				t.Errorf("%s printed %q and noted %q", args, text, notes)
			}
		}
	}
	check("conpty.dll is missing")
	if status := u.run("daemon", "status"); status != "not running" {
		t.Errorf("the daemon is %s", status)
	}

	other := u
	other.program = filepath.Join(u.dir, "ptyctl.exe")
	path, err := exec.LookPath("ptyctl")
	if err != nil {
		t.Fatal(err)
	}
	program, err := os.ReadFile(path)
	for file, content := range map[string][]byte{"ptyctl.exe": program, "conpty.dll": nil} {
		if err == nil {
			err = os.WriteFile(filepath.Join(u.dir, file), content, 0o700)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	other.run("open", "cmd", "--clean")
	check("OpenConsole.exe is missing")
}
