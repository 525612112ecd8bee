package pty

import (
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/unpaint"
)

// Quirks are the ways in which a terminal changes what programs print and read.
type Quirks struct {
	// Repaints is set for a console whose output has to be unpainted.
	Repaints *unpaint.Console

	// These are what is left after that.
	turn.Quirks
}

// The first builds of Windows with each generation of the console, after that of Windows 10.
const (
	BuildServer2022 = 20348 // Windows 11 is later
	Build24H2       = 26100
)

// SystemQuirks returns those of the console that comes with a build of Windows.
func SystemQuirks(build uint32) Quirks {
	return Quirks{
		Repaints: &unpaint.Console{Before24H2: build < Build24H2, HardWraps: build < BuildServer2022},
		Quirks:   turn.Quirks{PlacedMarks: build < Build24H2},
	}
}
