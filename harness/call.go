package harness

import (
	"cmp"
	"io"
	"math"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/harness/internal/link"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
)

// A call is what a handler is given besides its input.
type call struct {
	Caller
	host   *Host
	output io.Writer // nil unless the caller streams
	stderr io.Writer // likewise
	stdin  io.Reader
	inbox  *inbox // nil unless a model calls

	configure func(*presets.Config) // Settings.Configure of the tool's mount, or nil

	// These are for a call that has come over a link, or goes to one.
	forwarded *link.Incoming
	settings  *farSettings  // in place of the config
	waited    time.Duration // the part of its timeout that has passed
	onlyNews  bool          // it is what is left of a wait for several sessions
}

// session returns the caller's own session.
func (c call) session(id string) (*ptycore.Session, error) {
	if id == "" {
		return nil, invalid("id is missing: give a session's id or name")
	}
	return c.host.sessions.Get(c.Owner, id)
}

// machine is this computer as the caller sees it.
func (c call) machine() launchers.Machine { return launchers.Local(c.Env, c.Dir) }

// getenv returns one of the caller's variables, by its exact name.
func (c call) getenv(key string) (value string) {
	for _, entry := range c.machine().Env {
		if v, ok := strings.CutPrefix(entry, key+"="); ok {
			value = v
		}
	}
	return value
}

// tempDir is the caller's temporary folder. Empty means this process's, on Windows.
func (c call) tempDir() string {
	dir := cmp.Or(c.getenv("TMPDIR"), "/tmp")
	if runtime.GOOS == "windows" {
		dir = cmp.Or(c.getenv("TEMP"), c.getenv("TMP"))
	}
	if dir != "" {
		return c.path(dir)
	}
	return ""
}

// withinPatience caps a default timeout at Caller.Patience, if that is set.
func (c call) withinPatience(timeout time.Duration) time.Duration {
	if c.Patience > 0 {
		return min(timeout, c.Patience)
	}
	return timeout
}

// outputLimit returns how many bytes of output a tool's result may have: no more than the
// model has asked for, if it has, nor than its host and the config allow.
func (c call) outputLimit(asked int) int {
	return min(c.configOrDefaults().MaxOutputBytes, cmp.Or(c.totalLimit(asked), math.MaxInt))
}

// totalLimit is outputLimit for a command's two streams together, which the config bounds
// one by one. Zero is no limit.
func (c call) totalLimit(asked int) int {
	if asked != 0 && c.MaxOutput > 0 {
		return min(asked, c.MaxOutput)
	}
	return cmp.Or(asked, max(c.MaxOutput, 0))
}

// config reads the caller's config. With an error it still returns the settings
// that were good, over the defaults.
func (c call) config() (presets.Config, error) {
	if c.settings != nil {
		return c.settings.config(), nil
	}
	config, err := presets.LoadConfig(c.configPath())
	if c.configure != nil {
		c.configure(&config)
	}
	return config, err
}

func (c call) configPath() string {
	if path := presets.ConfigPath(c.machine().Env); path != "" {
		return c.path(path)
	}
	return ""
}

// configOrDefaults is config without its error. A broken config must not lock
// anyone out of a running session, so only calls that start something report it.
func (c call) configOrDefaults() presets.Config {
	config, _ := c.config()
	return config
}

// path resolves a path from the caller's folder.
func (c call) path(name string) string {
	switch {
	case filepath.IsAbs(name):
		return name
	case strings.HasPrefix(filepath.ToSlash(name), "/"): // on Windows, the root of the caller's drive
		return filepath.VolumeName(c.Dir) + name
	}
	return filepath.Join(c.Dir, name)
}
