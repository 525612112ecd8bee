package ptycore

import "github.com/ptyctl/ptyctl/ptycore/internal/pty"

// Console names the Windows console that a session opened now would get. It is "bundled"
// if Microsoft's conpty.dll and OpenConsole.exe lie beside this program and work, and
// otherwise "system", with the reason. On other systems both results are empty.
//
// The first call, or the first session, tries the two files, for ten seconds at most.
func Console() (name, reason string) { return pty.Console() }
