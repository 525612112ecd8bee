// Package presets describes what ptyctl can start: the built-in shells,
// interpreters, containers and terminal programs, the hooks that make a shell
// report its commands, and the user's config file, which adds to all of these.
//
// It knows nothing of the machine. Package launchers turns a description into a
// command that runs here.
package presets

import (
	_ "embed"
	"slices"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

// Auto is the name that stands for the user's own shell.
const Auto = "auto"

// A Dialect is a way of handing a command to a program. It follows from what
// the program is, not from the platform.
type Dialect string

// The dialects. Those that have no constant here, such as "fish" or "node",
// take a command as one plain argument.
const (
	POSIX      Dialect = "posix"
	CShell     Dialect = "csh"
	PowerShell Dialect = "powershell"
	Cmd        Dialect = "cmd"
	Python     Dialect = "python"
	CScript    Dialect = "cscript"
	WSL        Dialect = "wsl"
	Container  Dialect = "container"
)

// A Descriptor says how one program is found and started. Its command line is
// Lead, then Login and Clean where they apply, then one of Open, Run and Pipe.
// A nil Login, Run or Pipe means that the program has no such mode.
type Descriptor struct {
	Name    string  `toml:"name"`    // as a user types it
	Summary string  `toml:"summary"` // a few words for a person
	Group   string  `toml:"group"`   // shell, interpreter, wsl, container or reported
	Dialect Dialect `toml:"dialect"` // how it takes a command
	Hook    Hook    `toml:"hook"`    // none for what is not a shell

	Places

	// StandIns are the presets that provide this one on Windows, best first.
	StandIns []string `toml:"stand_ins"`
	// Marker is a path, from the executable's folder, that must exist. It tells
	// one product's bash.exe from another's.
	Marker string `toml:"marker"`

	Lead    []string `toml:"lead"`    // selects the shell in a program that has several uses
	Login   []string `toml:"login"`   // makes it a login shell
	Clean   []string `toml:"clean"`   // skips start-up files; a command gets it unless it asks for login
	Open    []string `toml:"open"`    // on a terminal
	Run     []string `toml:"run"`     // followed by one command
	Pipe    []string `toml:"pipe"`    // reads commands from a pipe
	Version []string `toml:"version"` // the whole command line that prints its version
	Remove  []string `toml:"remove"`  // followed by a container's name; nil for a preset that enters a running one

	// LoginAlone is set where Login works only as the sole argument.
	LoginAlone bool `toml:"login_alone"`
	// Cygwin marks a program on the Cygwin runtime, as those of MSYS2 and Git
	// Bash are. It needs /etc/profile, and splits its command line its own way.
	Cygwin bool `toml:"cygwin"`
	// Unconfinable is set where the work happens out of a local sandbox's reach.
	Unconfinable bool `toml:"unconfinable"`

	// Env is set whenever the program starts.
	Env map[string]string `toml:"env"`
	// CleanEnv goes with Clean. An empty value removes the variable.
	CleanEnv map[string]string `toml:"clean_env"`

	// Subsystems maps each value of MSYSTEM to its PATH prefix, from the root.
	Subsystems map[string][]string `toml:"subsystems"`
	// Shells are the presets that may be installed inside this environment.
	Shells []string `toml:"shells"`

	// Test is a command that prints "ptyctl-ok". Empty means that echo does.
	Test string `toml:"test"`
	// NoOpen says why the program cannot be opened on a terminal.
	NoOpen string `toml:"no_open"`
}

// Places lists where a program may be, best first. A bare name is looked up in
// PATH. A path may start with ~ or with one of
//
//	${NAME}               an environment variable
//	${which:NAME}         the folder of each NAME on PATH
//	${registry:KEY\VALUE} a value in the Windows registry
//	${uninstall:NAME}     the folder of each installed product whose name starts so
type Places struct {
	Unix    []string `toml:"unix"`    // empty if it does not run there
	Windows []string `toml:"windows"` // likewise
}

// On returns the places for an operating system, named as by runtime.GOOS.
func (p Places) On(goos string) []string {
	if goos == "windows" {
		return p.Windows
	}
	return p.Unix
}

// A Terminal is a program that can show a command in a window or tab.
type Terminal struct {
	Name    string `toml:"name"`    // as a user types it
	Summary string `toml:"summary"` // a few words for a person

	Places

	// Args come before the command and its arguments.
	Args []string `toml:"args"`
	// Syntax names the way in which the program reads those again: "wt", "tmux",
	// "tabby" or "cygwin". Empty means that it takes them as they are.
	Syntax string `toml:"syntax"`
	// Needs lists variables of which one must be set on X11 and Wayland systems.
	Needs []string `toml:"needs"`
	// Inside is a variable that is set in the program's own windows.
	Inside string `toml:"inside"`
}

//go:embed builtin.toml
var builtinTOML []byte

type table struct {
	Presets   []Descriptor `toml:"preset"`
	Terminals []Terminal   `toml:"terminal"`
}

var builtin = sync.OnceValue(func() (t table) {
	if err := toml.Unmarshal(builtinTOML, &t); err != nil {
		panic("presets: builtin.toml: " + err.Error())
	}
	return t
})

// Builtin returns the built-in presets. The slices and maps inside them are
// shared, and must not be changed.
func Builtin() []Descriptor { return slices.Clone(builtin().Presets) }

// Terminals returns the built-in terminal programs, best first, on the same
// terms as Builtin.
func Terminals() []Terminal { return slices.Clone(builtin().Terminals) }

// Lookup returns the built-in preset of that name, on the same terms as Builtin.
func Lookup(name string) (Descriptor, bool) {
	for _, d := range builtin().Presets {
		if d.Name == name {
			return d, true
		}
	}
	return Descriptor{}, false
}
