package presets

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

var (
	// ErrInvalidConfig is matched by every error about a config's content.
	ErrInvalidConfig = errors.New("invalid config")
	// ErrConfigChanged means that the file is no longer the one that was read.
	ErrConfigChanged = errors.New("the config changed since it was read")
)

// A Config is the user's config file, with defaults for what it leaves out.
// Paths are as written: ~ is expanded for each caller when they are used.
type Config struct {
	Path string // the file, which need not exist

	DefaultShell     string        // a preset, or the path of a shell
	MaxSessions      int           // live sessions for each owner
	TailLines        int           // that pty_tail gives a model by default
	Timeout          time.Duration // of a one-shot command
	MaxTimeout       time.Duration // the longest that a caller may ask for
	MaxOutputBytes   int           // in one result for a model
	MaxSpillBytes    int           // of a one-shot command's output, kept in a file
	Grace            time.Duration // for processes to end before they are killed
	KeepTranscripts  time.Duration // after a session's end; zero means that none is kept
	RemoteDaemonKeep time.Duration // how long a remote daemon keeps its sessions with no link
	NotifyCommand    []string      // a program and its arguments, run when a session comes to want input
	Sandbox          string        // read-only, workspace-write or danger-full-access
	AllowUnconfined  bool          // run anyway where the sandbox cannot be enforced
	AllowShellChoice bool          // a model may choose a one-shot command's shell
	AllowBackground  bool          // one-shot commands may become jobs
	MSYSRoot         string        // empty means that MSYS2 is searched for
	MSYSSubsystem    string        // a value of MSYSTEM
	WSLDistro        string        // empty means WSL's default
	WSLMountRoot     string        // where WSL mounts Windows drives

	Presets   map[string]Custom         // by name; nil if there are none
	Terminals map[string]CustomTerminal // likewise
	Groups    map[string][]GroupMember  // likewise; the members are in the file's order
}

// A GroupMember is a session that is opened with its group.
type GroupMember struct {
	Name   string
	Preset string // empty for the default shell
	Cwd    string
	Run    string // a command to send once it has opened
}

// A Custom is a preset from the config.
type Custom struct {
	// Base is the preset that this one starts from, with or without a target.
	// Empty means the built-in one of the same name, or else the one that the
	// executable's name belongs to.
	Base       string
	Executable []string          // candidates, as in Places
	Args       []string          // replace Descriptor.Open unless nil; for a container, options of "run" or "exec"
	Env        map[string]string // over the caller's variables
	PathPrefix []string          // folders for the front of PATH, written as in Places
	Cwd        string            // unless the request names a folder
	Login      bool              // open it as a login shell
	Encoding   string            // what its programs read and write, unless the request names another

	Shell        string // for a container: the shell inside it, by name or path
	RemoteDaemon bool   // have a daemon on the far side hold its sessions

	// For ssh, as on its command line. A zero field leaves the ssh config's setting.
	Host    string
	Port    int
	Jump    string
	Options map[string]string
}

// A CustomTerminal is a terminal program from the config. One that is named
// after a built-in Terminal changes it.
type CustomTerminal struct {
	Executable []string // candidates, as in Places
	Args       []string // come before the command
}

// DefaultConfig returns the config of a user who has no config file.
func DefaultConfig() Config {
	return Config{
		DefaultShell:     Auto,
		MaxSessions:      8,
		TailLines:        200,
		Timeout:          2 * time.Minute,
		MaxTimeout:       10 * time.Minute,
		MaxOutputBytes:   64 << 10,
		MaxSpillBytes:    64 << 20,
		Grace:            3 * time.Second,
		RemoteDaemonKeep: 7 * 24 * time.Hour,
		Sandbox:          "danger-full-access",
		AllowShellChoice: true,
		AllowBackground:  true,
		MSYSSubsystem:    "UCRT64",
		WSLMountRoot:     "/mnt",
	}
}

// LoadConfig reads a config file. A missing file gives the defaults. With an
// error it still returns every setting that was good, over the defaults, for
// callers that must carry on.
func LoadConfig(path string) (Config, error) {
	doc, err := ReadDocument(path)
	if err != nil {
		cfg := DefaultConfig()
		cfg.Path = path
		return cfg, err
	}
	return doc.Config()
}

// ConfigPath returns where the config file is for a caller with this
// environment: in PTYCTL_HOME, or else where the platform keeps such files. It
// is empty if the environment names no home at all.
func ConfigPath(env []string) string { return configPath(runtime.GOOS, env) }

func configPath(goos string, env []string) string {
	homes := [][2]string{{"PTYCTL_HOME", ""}, {"XDG_CONFIG_HOME", "ptyctl"}, {"HOME", ".config/ptyctl"}}
	if goos == "windows" {
		homes = [][2]string{{"PTYCTL_HOME", ""}, {"APPDATA", "ptyctl"}, {"USERPROFILE", "AppData/Roaming/ptyctl"}}
	}
	for _, home := range homes {
		dir := ""
		for _, entry := range env {
			key, value, _ := strings.Cut(entry, "=")
			if key == home[0] || goos == "windows" && strings.EqualFold(key, home[0]) {
				dir = value
			}
		}
		if dir != "" {
			return filepath.Join(dir, home[1], "config.toml")
		}
	}
	return ""
}

// A ConfigError is one thing wrong with a config. It matches ErrInvalidConfig.
type ConfigError struct {
	Path    string // of the file
	Line    int    // 0 if it is on no line of the file
	Key     string // empty if it concerns no one key
	Message string // the cause, and the likely fix
}

// Error returns PATH:LINE: KEY: MESSAGE, less the parts that are missing.
func (e *ConfigError) Error() string {
	where := e.Path
	if e.Line > 0 {
		where += fmt.Sprintf(":%d", e.Line)
	}
	if e.Key != "" {
		where += ": " + e.Key
	}
	return strings.TrimPrefix(where+": "+e.Message, ": ")
}

// Unwrap returns ErrInvalidConfig.
func (e *ConfigError) Unwrap() error { return ErrInvalidConfig }
