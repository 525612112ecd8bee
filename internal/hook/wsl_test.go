package hook

import (
	"slices"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

func TestWSLGetsAHookOnlyWhereItChangesNothingElse(t *testing.T) {
	for _, test := range []struct {
		args, wslenv string
		hooked       bool
	}{
		{"-d Debian -u me --cd ~", "", true},
		{"--cd / -e zsh -i", "ZDOTDIR/w:A/p", true},
		{"--cd / -e zsh -i", "ZDOTDIR/p", false},
		{"--cd / -e bash script.sh", "", false},
		{"--cd / -e tcsh", "", false},
		{"ls -l", "", false},
		{"--list", "", false},
		{"-e", "", false},
	} {
		spec := spawn.Spec{Args: strings.Fields(test.args), Env: []string{"WSLENV=" + test.wslenv, `ZDOTDIR=C:\zsh`, `A=C:\`}}
		installed, got, err := Install(presets.HookWSL, spec)
		if err != nil || (installed != nil) != test.hooked || slices.Equal(got.Args, spec.Args) == test.hooked {
			t.Errorf("%+v: got %.80q, %v", test, got.Args, err)
		}
		// Windows takes 32,767 characters, and quoting adds to them.
		if line := strings.Join(got.Args, " "); len(line)+strings.Count(line, `"`)+strings.Count(line, `\`) > 30_000 {
			t.Errorf("%+v: the command line has %d bytes", test, len(line))
		}
	}
}
