package testenv

import "testing"

func TestStrictRequiresEverythingOrWhatItLists(t *testing.T) {
	for _, c := range []struct {
		strict, reason string
		want           bool
	}{
		{"", "zsh is not installed", false},
		{"1", "zsh is not installed", true},
		{"cmd,pwsh", "zsh is not installed", false},
		{"cmd,pwsh", "pwsh.exe is not installed", true},
		{"msys64", `C:\msys64\usr\bin\bash.exe is not installed`, true},
		{"fish", "fish4 is not installed", false},
	} {
		if got := required(c.strict, c.reason); got != c.want {
			t.Errorf("required(%q, %q) = %v", c.strict, c.reason, got)
		}
	}
}
