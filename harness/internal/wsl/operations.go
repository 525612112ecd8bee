package wsl

import (
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/harness/internal/wslpath"
)

// The operations with which an agent inside WSL reaches the Windows host.
const (
	WinList   api.Op[WinListInput, WinListing]   = "win_ls"
	WinRead   api.Op[WinReadInput, WinText]      = "win_read"
	WinWrite  api.Op[WinWriteInput, WinWritten]  = "win_write"
	WinRun    api.Op[WinRunInput, api.Ran]       = "win_run"
	WinOpen   api.Op[WinOpenInput, api.Ran]      = "win_open"
	WinPath   api.Op[WinPathInput, wslpath.Path] = "win_path"
	WinDrives api.Op[struct{}, Drives]           = "win_drives"
)

// WinPathInput is a path in either form.
type WinPathInput struct {
	Path string `json:"path"`
}

// Escalation asks for a wider sandbox, for one call.
type Escalation struct {
	Sandbox       string `json:"sandbox_permissions,omitempty" jsonschema:"after a denial: a wider mode, which the user must approve"`
	Justification string `json:"justification,omitempty" jsonschema:"why, for the user"`
}

// WinListInput is a folder, and how many of its entries to skip.
type WinListInput struct {
	WinPathInput
	Offset int `json:"offset,omitempty"`
}

// WinListing is a page of a folder's entries, by name.
type WinListing struct {
	Path    wslpath.Path `json:"path"`
	Entries []WinEntry   `json:"entries"`
	Next    int          `json:"next,omitempty"` // the next page's offset, if there is one
}

// WinEntry is a file or a folder. Windows hides the details of some.
type WinEntry struct {
	Name     string    `json:"name"`
	Dir      bool      `json:"dir"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified,omitzero"`
}

// WinReadInput is a file, and how many bytes of its text to skip.
type WinReadInput struct {
	WinPathInput
	Offset int `json:"offset,omitempty"`
}

// WinText is a page of a file.
type WinText struct {
	Path    wslpath.Path `json:"path"`
	Content string       `json:"content"`
	Next    int          `json:"next,omitempty"` // the next page's offset, if there is one
}

// WinWriteInput is a file's new content.
type WinWriteInput struct {
	WinPathInput
	Content *string `json:"content"`
	Append  bool    `json:"append,omitempty"`
	Escalation
}

// WinWritten says what was written.
type WinWritten struct {
	Path  wslpath.Path `json:"path"`
	Bytes int          `json:"bytes"`
}

// WinRunInput is a command for Windows.
type WinRunInput struct {
	Command   string   `json:"command"`
	Shell     string   `json:"shell,omitempty" jsonschema:"default cmd, as a batch file; direct runs the program in command with args"`
	Args      []string `json:"args,omitempty"`
	Workdir   string   `json:"workdir,omitempty" jsonschema:"default your folder; for cmd, C: if that is on no drive"`
	TimeoutMs int64    `json:"timeoutMs,omitempty"`
	Escalation
}

// WinOpenInput is a file, a folder or a URL.
type WinOpenInput struct {
	WinPathInput
	Escalation
}

// Drives lists the drives that are mounted.
type Drives struct {
	Drives []wslpath.Path `json:"drives"`
}
