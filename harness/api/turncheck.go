package api

// CheckTurns plays short steps in a session of a preset's shell, and closes that again.
const CheckTurns Op[CheckTurnsInput, TurnCheck] = "check_turns"

// CheckTurnsInput names the preset to check. Empty means the default shell.
type CheckTurnsInput struct {
	Preset    string `json:"preset,omitempty"`
	TimeoutMs int64  `json:"timeoutMs,omitempty"` // for each reply
}

// A TurnCheck says how each step went. It is for a bug report, so it has placeholders
// for the names of the user, the machines and their folders.
type TurnCheck struct {
	OK     bool          `json:"ok"` // no step has failed
	Preset string        `json:"preset"`
	Shell  string        `json:"shell,omitempty"` // its name and version, as it gave them
	Steps  []CheckedStep `json:"steps"`

	// Notes are for the user alone, such as that a host's key was recorded.
	Notes []string `json:"-"`
}

// A StepResult says how a step went.
type StepResult string

// The results of a step.
const (
	StepPassed  StepResult = "pass"
	StepGuessed StepResult = "guess" // right, but not certain
	StepFailed  StepResult = "fail"
	StepSkipped StepResult = "skip"
)

// A CheckedStep is a row of a TurnCheck.
type CheckedStep struct {
	Name       string     `json:"name"`
	Result     StepResult `json:"result"`
	DurationMs int64      `json:"durationMs"`

	// Reason says why it was skipped, or names the rule that guessed.
	Reason string `json:"reason,omitempty"`

	// A failure has the rest. WrongButCertain says that the reply claimed to be certain.
	Wanted          string `json:"wanted,omitempty"`
	Got             string `json:"got,omitempty"`
	WrongButCertain bool   `json:"wrongButCertain,omitempty"`
}
