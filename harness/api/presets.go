package api

import (
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
)

// The operations on presets and the config. They touch no session.
const (
	Surfaces   Op[SurfacesInput, Findings] = "shell_surfaces"
	Doctor     Op[DoctorInput, Diagnosis]  = "doctor"
	ConfigShow Op[struct{}, Config]        = "config_show"
	ConfigEdit Op[ConfigEdits, Config]     = "config_edit"
)

// SurfacesInput asks what can be opened.
type SurfacesInput struct {
	All     bool `json:"all,omitempty" jsonschema:"also list what is not installed"`
	Refresh bool `json:"refresh,omitempty" jsonschema:"never needed: every call looks anew"`
}

// Findings lists the presets and terminal programs of a machine.
type Findings struct {
	Default   string              `json:"default"` // the preset that opens when none is named
	Presets   []launchers.Finding `json:"presets"`
	Terminals []launchers.Finding `json:"terminals"`
}

// DoctorInput names the preset to check. Empty means all that are installed.
type DoctorInput struct {
	Preset string `json:"preset,omitempty"`

	// LocalOnly skips a named preset that does not run directly on this machine, so
	// that no ssh host is dialled, and no container or WSL booted, unasked. It also opens no
	// session, which would run the user's start-up files.
	LocalOnly bool `json:"localOnly,omitempty"`
}

// A Diagnosis has a report for each preset that was checked.
type Diagnosis struct {
	OK      bool               `json:"ok"`
	Presets []launchers.Report `json:"presets"`
}

// Config is the config in force.
type Config struct {
	Path     string            `json:"path"`
	Version  string            `json:"version"`
	Settings []presets.Setting `json:"settings"`
}

// ConfigEdits are saved together or not at all.
type ConfigEdits struct {
	Version string `json:"version,omitempty"` // if given, the edits are refused unless the file still has this version
	Edits   []Edit `json:"edits"`
}

// An Edit sets a key or, with no value, unsets it.
type Edit struct {
	Key   string  `json:"key"`
	Value *string `json:"value,omitempty"`
}
