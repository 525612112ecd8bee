package pty

import (
	"golang.org/x/sys/windows"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/wine"
)

// orderedBuild is Windows 11 24H2. The console of an earlier one may pass a mark
// on at once and paint the text before it later (microsoft/terminal#8698).
const orderedBuild = 26100

func (*conPTY) Quirks() turn.Quirks {
	return turn.Quirks{MarksArriveEarly: windows.RtlGetVersion().BuildNumber < orderedBuild, HardWraps: wine.Running(), NumbersRows: true}
}
