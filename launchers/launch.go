package launchers

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

// A Launch is a resolved Request.
type Launch struct {
	Spec    spawn.Spec      // what to start
	Hook    presets.Hook    // the hook that fits an Interactive Spec, which does not have it yet
	Dialect presets.Dialect // empty for a program that ptyctl knows nothing about

	Preset   string   // the one that runs, so never "auto" for a known shell; empty for a program
	Cwd      string   // the folder as the program sees it; empty for a container's own
	Probed   []string // the places tried, in order; the last is the executable
	Source   string   // "builtin" or "custom"; empty for a program
	Overrode bool     // a custom preset replaced a built-in one that is installed

	// Encoding is the one to run it with: the request's, or else the preset's. It is empty
	// for PowerShell on pipes, which is made to speak UTF-8.
	Encoding string

	// Confinable is false if the work happens out of a local sandbox's reach.
	Confinable bool

	// Remote, if not nil, is what runs, and Spec only describes it.
	Remote *Remote

	// Daemon, if not nil, is the session that a daemon on the far side is to hold, in Cwd.
	// Spec, or Remote, then only reaches that side: Spec starts a sh there that reads a pipe.
	Daemon *Daemon

	// Container, if not nil, tells more about the container in which Spec works.
	Container *Container

	// Stdin must be written to the process before any other input.
	Stdin string
	// Cleanup, if not nil, must be run once the process has ended or been
	// killed. It removes the container, and may fail if that is gone already.
	Cleanup *spawn.Spec
	// TempFile, if not empty, holds the command or a container's variables.
	// Release removes it.
	TempFile string
}

// Release removes the launch's temporary file, if it has one. Call it once the
// process has ended.
func (l Launch) Release() {
	if l.TempFile != "" {
		_ = os.Remove(l.TempFile) // at worst it stays in the temporary folder
	}
}

// writeTemp gives a launch its temporary file, in the caller's folder for those.
func (m Machine) writeTemp(l *Launch, pattern string, data []byte) error {
	dir := m.getenv("TMPDIR")
	if m.windows() {
		dir = cmp.Or(m.getenv("TEMP"), m.getenv("TMP"))
	}
	if dir != "" && !filepath.IsAbs(dir) {
		dir = filepath.Join(m.Dir, dir)
	}
	f, err := os.CreateTemp(dir, pattern)
	if err == nil {
		l.TempFile = f.Name()
		_, err = f.Write(data)
		err = cmp.Or(err, f.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot write a temporary file for %s: %w", l.Preset, err)
	}
	return nil
}
