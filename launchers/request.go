package launchers

// A Mode is what a preset is started for.
type Mode int

// The modes.
const (
	Interactive Mode = iota // on a terminal
	OneShot                 // to run Request.Command, over pipes
	Pipe                    // to read one command after another from a pipe
	Version                 // to print its version
)

// A Request asks for a preset or a program. The zero Request is the user's
// default shell, on a terminal, in the caller's folder.
type Request struct {
	Preset  string   // NAME or FAMILY:TARGET
	Program []string // in place of a preset: a program and its arguments, run as they are

	Mode    Mode   // Interactive unless set
	Command string // for OneShot

	// OnTerminal says that a OneShot command will get a terminal in place of pipes.
	OnTerminal bool
	// AsSession says that a OneShot command is opened as a session, as Interactive always is.
	AsSession bool

	// RemoteDaemon asks that a daemon on the far side hold the session: see Launch.Daemon.
	// It has no effect on what is not a session.
	RemoteDaemon bool

	Cwd   string   // relative to the caller's folder
	Env   []string // KEY=VALUE, over the caller's and the preset's
	Clean bool     // skip the user's start-up files; only Interactive reads them unasked
	Login bool     // start a login shell

	// Encoding names what the program reads and writes, such as "gbk", in place of the
	// preset's. Command is UTF-8, and is converted where the program takes it as bytes.
	Encoding string

	Distro string // for wsl
	User   string // for wsl
	SSH    SSH    // for ssh:HOST; its Shell is for containers too

	// Admit, if set, may refuse the request, and its error is returned as it is.
	// It is the place for a sandbox's check: after the options, and before the
	// folder and the executable.
	Admit func(preset string, confinable bool) error
}
