package presets

// A Hook names the script that makes a shell report where each command ends,
// with its exit code and folder. The zero Hook is none.
type Hook string

// The hooks, each named for the shell that it fits.
const (
	HookBash       Hook = "bash"
	HookZsh        Hook = "zsh"
	HookFish       Hook = "fish"
	HookPowerShell Hook = "pwsh"
	HookNu         Hook = "nu"
	HookCmd        Hook = "cmd"
	HookSh         Hook = "sh" // any POSIX shell that reads $ENV

	// HookWSL fits wsl.exe. It stands for the hook of whichever shell that starts.
	HookWSL Hook = "wsl"

	// HookPlain marks a shell that has no script. Its prompt is recognised by
	// other evidence, and gives no exit code.
	HookPlain Hook = "plain"
)
