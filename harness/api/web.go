package api

import (
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
)

// The operations that the web page uses. They reach the sessions of any owner.
const (
	// Strokes types keys, text and pastes into a session, and returns when its
	// terminal has taken them all.
	Strokes Op[StrokesInput, struct{}] = "strokes"

	// Transcript returns a session's last lines, and moves no reader's cursor.
	Transcript Op[TranscriptInput, Excerpt] = "transcript"

	CloseAny Op[CloseInput, Closed] = "close_any"

	// ConfigPreview returns the config as it would be after some edits, and saves
	// nothing. It ignores ConfigEdits.Version, and works on a config that has problems.
	ConfigPreview Op[ConfigEdits, Preview] = "config_preview"
)

// StrokesInput is what a person did at the keyboard, in order.
type StrokesInput struct {
	ID      string   `json:"id"`
	Strokes []Stroke `json:"strokes"`
}

// A Stroke is a key press, typed text or a paste. Only one field is set.
type Stroke struct {
	Key   string `json:"key,omitempty"` // as tmux names it
	Text  string `json:"text,omitempty"`
	Paste string `json:"paste,omitempty"`
}

// TranscriptInput asks for a session's last lines.
type TranscriptInput struct {
	ID    string `json:"id"`
	Lines int    `json:"lines"`
}

// An Excerpt is the end of a transcript.
type Excerpt struct {
	Text    string `json:"text"`
	Earlier bool   `json:"earlier"` // the transcript has earlier text
}

// A Preview is a config as it would be after edits. Its Version is the file's.
type Preview struct {
	Config
	Defaults []presets.Setting `json:"defaults"`
	Problems []Problem         `json:"problems"`

	Default Opening             `json:"default"`
	Auto    Opening             `json:"auto"`
	Presets []launchers.Finding `json:"presets"` // the config's own
}

// A Problem is what is wrong at a key, or in the file if Key is empty.
type Problem struct {
	Key     string `json:"key"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
	Blocks  bool   `json:"blocks"` // the edits should not be saved while it stands
}

// An Opening is what a preset's name would start. It is empty if nothing would.
type Opening struct {
	Preset     string `json:"preset"`
	Executable string `json:"executable"`
}
