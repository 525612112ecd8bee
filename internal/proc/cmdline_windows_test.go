package proc

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/windows"

	"github.com/ptyctl/ptyctl/spawn"
)

func TestCommandLineIsParsedBackToItsArguments(t *testing.T) {
	args := []string{"", "a b", `"`, `\"`, `c:\a b\`, "%PATH%", "中 文", "a\nb"}
	_, line, err := CommandLine(spawn.Spec{Executable: "C:/Program Files/a.exe", Args: args})
	if err != nil {
		t.Fatal(err)
	}
	got, err := windows.DecomposeCommandLine(line)
	if want := append([]string{`C:\Program Files\a.exe`}, args...); !slices.Equal(got, want) {
		t.Errorf("%s is parsed as %q (%v), want %q", line, got, err, want)
	}
}

func TestCommandLineLeavesRawArgsAlone(t *testing.T) {
	raw := `/s /c "dir "C:\Program Files" /b"`
	_, line, err := CommandLine(spawn.Spec{Executable: `C:\cmd.exe`, Args: []string{"unused"}, RawArgs: raw})
	if want := `C:\cmd.exe ` + raw; line != want {
		t.Errorf("line = %s (%v), want %s", line, err, want)
	}
}

func TestCommandLineRefusesWhatWouldNotArrive(t *testing.T) {
	for _, c := range []struct{ program, arg, want string }{
		{`C:\a.bat`, `"&calc`, `'"'`},
		{`C:\a.CMD`, "%PATH%", "'%'"},
		{`C:\a.cmd. .`, "a\nb", `'\n'`},
		{`C:\%TEMP%\a.bat`, "", "'%'"},
		{`C:\a.exe`, "a\x00b", "NUL"},
		{`C:\a.exe`, strings.Repeat("x", maxCommandLine), "32766"},
	} {
		_, _, err := CommandLine(spawn.Spec{Executable: c.program, Args: []string{c.arg}})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %.20q gave %v, want an error with %s", c.program, c.arg, err, c.want)
		}
	}
}
