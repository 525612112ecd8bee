package pty

import (
	"golang.org/x/sys/windows"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/wine"
)

func (t *conPTY) Quirks() Quirks {
	switch {
	case t.api.bundled:
		return Quirks{}
	case wine.Running():
		return Quirks{Quirks: turn.Quirks{HardWraps: true, NumbersRows: true}}
	}
	return SystemQuirks(windows.RtlGetVersion().BuildNumber)
}

// BreaksLongMarks reports whether this machine's console may need hook.ShortMarks.
func BreaksLongMarks() bool { return windows.RtlGetVersion().BuildNumber < BuildServer2022 }
