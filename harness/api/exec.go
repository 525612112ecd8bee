package api

import (
	"time"

	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/spawn"
)

// The operations on one-shot commands and jobs. Those that are not tools write the
// output to the request's Output and Stderr, if it has them.
const (
	Exec      Op[ExecInput, Ran]      = "exec"
	ShellTool Op[ShellToolInput, Ran] = "shell"
	JobRead   Op[JobReadInput, Ran]   = "job_read"
	JobOutput Op[JobReadInput, Ran]   = "job_output"
	JobKill   Op[JobInput, Ran]       = "job_kill"
	JobEnd    Op[JobInput, Ran]       = "job_end"
	JobList   Op[struct{}, Jobs]      = "job_list"

	JobListAll Op[struct{}, Jobs] = "job_list_all" // every owner's
)

// MaxStdin bounds the input that travels with a request.
const MaxStdin = 1 << 20

// FlagJustification is the justification for a sandbox mode that was named on the
// command line.
const FlagJustification = "asked for with --sandbox"

// ShellToolInput is a command, and how to run it.
type ShellToolInput struct {
	Command       Text   `json:"command" jsonschema:"the command to run"`
	Description   string `json:"description,omitempty" jsonschema:"what it does, in a few words"`
	Shell         string `json:"shell,omitempty"`
	Workdir       Text   `json:"workdir,omitempty" jsonschema:"folder to run in"`
	Cwd           Text   `json:"cwd,omitempty" jsonschema:"the same"`
	Distro        string `json:"distro,omitempty" jsonschema:"for wsl"`
	User          string `json:"user,omitempty" jsonschema:"for wsl"`
	TimeoutMs     int64  `json:"timeoutMs,omitempty"`
	Background    bool   `json:"run_in_background,omitempty" jsonschema:"return a job id at once; a job has no deadline"`
	Promote       bool   `json:"promote_on_timeout,omitempty" jsonschema:"on timeout, go on as a job"`
	Session       string `json:"session,omitempty" jsonschema:"run in a kept shell of this name, whose folder and variables persist"`
	SessionReset  bool   `json:"session_reset,omitempty" jsonschema:"start that shell afresh"`
	Send          []Text `json:"send,omitempty" jsonschema:"run on a terminal, and type one of these answers at each question"`
	Sandbox       string `json:"sandbox_permissions,omitempty" jsonschema:"only after a sandbox denial: workspace-write or danger-full-access, which the user must approve"`
	Justification string `json:"justification,omitempty" jsonschema:"one sentence for the user on why the command needs that"`
	Limit
}

// ExecInput adds the command line's choices to ShellToolInput.
type ExecInput struct {
	ShellToolInput
	Env     map[string]Text `json:"env,omitempty"`
	Login   bool            `json:"login,omitempty"`
	Stdin   Text            `json:"stdin,omitempty"`   // where the request cannot have a reader
	Combine bool            `json:"combine,omitempty"` // stdout and stderr lead to one place, so keep their order

	Encoding string `json:"encoding,omitempty"` // in place of the preset's

	SSH launchers.SSH `json:"ssh,omitzero"`

	Unattended bool `json:"-"` // for a model: the command's variables say that an agent runs it
}

// JobInput names a job.
type JobInput struct {
	ID string `json:"id" jsonschema:"job id"`
}

// JobReadInput says which job to read, and how long to wait for its end first.
type JobReadInput struct {
	JobInput
	TimeoutMs int64  `json:"timeoutMs,omitempty" jsonschema:"wait up to this long for the job to end; default no wait"`
	Since     string `json:"since,omitempty" jsonschema:"read again from this cursor; 0 is the start"`
}

// Ran is a command's output, and how it ended. Without Since, reads of a job return each byte once.
type Ran struct {
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`

	ExitCode  *int   `json:"exitCode"` // 128+N after signal N; null while a job runs, and if a kept shell stayed busy
	Signal    string `json:"signal,omitempty"`
	TimedOut  bool   `json:"timedOut"`
	TimeoutMs int64  `json:"timeoutMs,omitempty"` // the time that ran out
	Cancelled bool   `json:"cancelled,omitempty"`

	Truncated bool  `json:"truncated"`
	Omitted   int64 `json:"omittedBytes,omitempty"` // how much of the two streams was left out
	Spill     Spill `json:"spill,omitzero"`

	JobID   string `json:"jobId,omitempty"`
	Running bool   `json:"running,omitempty"`

	// Where a job's output in this result starts and ends, as "STDOUT,STDERR" in bytes.
	From   string `json:"from,omitempty"`
	Cursor string `json:"cursor,omitempty"`
	More   bool   `json:"more,omitempty"` // a read with Since stopped at its limit

	Strays     bool `json:"endedBackground,omitempty"` // it left processes behind, which were ended
	Unanswered bool `json:"unanswered,omitempty"`      // it was ended at a question for which no answer was left

	Shell   Shell   `json:"shell"`
	Sandbox Sandbox `json:"sandbox"`

	Notes []string `json:"notes,omitempty"` // such as that a new host key was recorded
}

// Spill has the files with the streams that were truncated.
type Spill struct {
	Stdout     string `json:"stdout,omitempty"`
	Stderr     string `json:"stderr,omitempty"`
	Incomplete bool   `json:"incomplete,omitempty"` // some output is neither there nor in the result
}

// Shell says what ran a command.
type Shell struct {
	Preset     string `json:"preset"`
	Executable string `json:"executable"`
	Cwd        string `json:"cwd"`             // for a kept shell, where a fresh one starts
	Fresh      bool   `json:"fresh,omitempty"` // a kept shell was started for the command
	Ended      bool   `json:"ended,omitempty"` // a kept shell did not outlive it
}

// Sandbox says how a command or a session is confined.
type Sandbox struct {
	Mode        spawn.Mode        `json:"mode"`
	Enforcement spawn.Enforcement `json:"enforcement"`
	Denied      bool              `json:"denied"` // the command failed, and its output suggests that the sandbox denied it
}

// Unconfined reports whether a sandbox was asked for and not enforced.
func (s Sandbox) Unconfined() bool {
	return s.Mode != spawn.FullAccess && s.Enforcement == spawn.Unenforced
}

// WiderMode returns the mode to ask for after a denial.
func WiderMode(mode spawn.Mode) spawn.Mode {
	if mode == spawn.ReadOnly {
		return spawn.WorkspaceWrite
	}
	return spawn.FullAccess
}

// Jobs lists an owner's jobs, oldest first.
type Jobs struct {
	Jobs []Job `json:"jobs"`
}

// Job describes a job.
type Job struct {
	JobID       string    `json:"jobId"`
	Owner       string    `json:"owner"`
	Command     string    `json:"command"`
	Description string    `json:"description,omitempty"`
	Started     time.Time `json:"started"`
	Running     bool      `json:"running"`
	ExitCode    *int      `json:"exitCode"`
	Signal      string    `json:"signal,omitempty"`
	Note        string    `json:"note,omitempty"` // as that its command has exited, though it runs
}
