package api

import (
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
)

// The operations that the web page uses. They reach the sessions of any owner.
const (
	// Strokes types keys, text and pastes into a session, and returns when its
	// terminal has taken them all.
	Strokes Op[StrokesInput, struct{}] = "strokes"

	// Transcript returns a page of a session's transcript, and Search its lines that have
	// some text. They read kept transcripts too, and move no reader's cursor.
	Transcript Op[TranscriptInput, Excerpt] = "transcript"
	Search     Op[SearchInput, Matches]     = "transcript_search"

	// FindPresets is Surfaces for a config that may have problems, whose good keys it uses.
	FindPresets Op[struct{}, Findings] = "find_presets"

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

// A Stroke is a key press, typed text, a paste or a use of the mouse. Only one field is set.
type Stroke struct {
	Key   string `json:"key,omitempty"` // as tmux names it
	Text  string `json:"text,omitempty"`
	Paste string `json:"paste,omitempty"`

	Mouse *ptycore.MouseEvent `json:"mouse,omitempty"`
}

// TranscriptInput asks for Lines lines: the first from Since, or else the last before
// Before or the end.
type TranscriptInput struct {
	ID      string                `json:"id"`
	Lines   int                   `json:"lines"`
	Since   *int64                `json:"since,omitempty"`
	Before  *int64                `json:"before,omitempty"`
	Command ptycore.CommandNumber `json:"command,omitempty"` // if set, only its output
}

// An Excerpt is the text of a transcript between two cursors.
type Excerpt struct {
	Text    string `json:"text"`
	From    int64  `json:"from"`
	To      int64  `json:"to"`
	Earlier bool   `json:"earlier"`           // the transcript has earlier text
	Later   int64  `json:"later,omitempty"`   // if Lines cut it short, the bytes of the log after To
	Dropped bool   `json:"dropped,omitempty"` // what came just before From has left the log
}

// SearchInput is text to look for, in either case, from a cursor on.
type SearchInput struct {
	ID    string `json:"id"`
	Text  string `json:"text"`
	Since int64  `json:"since,omitempty"`
}

// Matches is a page of a search. If there is More, the search goes on from Cursor.
type Matches struct {
	Matches []Match `json:"matches"`
	Cursor  int64   `json:"cursor"`
	More    bool    `json:"more"`
	Dropped bool    `json:"dropped,omitempty"` // some output had left the log
}

// A Match is a line that was found. Of a long one, Text is the part around the match.
type Match struct {
	ptycore.Match
	Text string `json:"text"`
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
