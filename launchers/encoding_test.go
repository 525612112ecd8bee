package launchers_test

import (
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
)

func TestACommandIsEncodedOnlyWhereItIsTakenAsBytes(t *testing.T) {
	for preset, tc := range map[string]struct {
		machine        launchers.Machine
		encoding, want string
	}{
		"bash": {linux("/bin/bash"), "gbk", "echo \xc4\xe3"},
		"cmd":  {windows(cmdExe), "gbk", "echo 你"},
		"wsl":  {windows(wslExe), "gbk", "echo 你"},
		"pwsh": {windows(pwshExe), "", "echo 你"},
	} {
		cfg := custom("mine", presets.Custom{Base: preset, Encoding: "gbk"})
		l := resolve(t, tc.machine, cfg, oneShot("mine", "echo 你"))
		if got := args(l) + l.Stdin; l.Encoding != tc.encoding || !strings.Contains(got, tc.want) {
			t.Errorf("%s: encoding %q, command %q", preset, l.Encoding, got)
		}
	}
}

func TestAContainersEncodedCommandSurvivesJSON(t *testing.T) {
	req := oneShot("podman:alpine", `printf '%s\n' '你誠'`)
	req.Encoding = "gbk"
	l := resolve(t, linux("/usr/bin/podman"), presets.Config{}, req)
	command := l.Spec.Args[len(l.Spec.Args)-1]
	output, err := exec.Command(testenv.Need(t, "sh"), "-c", command).Output()
	if !utf8.ValidString(command) || string(output) != "\xc4\xe3\xd5\x5c\n" {
		t.Errorf("%q printed %q, %v", command, output, err)
	}
}
