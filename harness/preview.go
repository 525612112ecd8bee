package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
)

func configPreview(_ context.Context, c call, in api.ConfigEdits) (api.Preview, error) {
	doc, err := presets.ReadDocument(c.configPath())
	if err != nil {
		return api.Preview{}, err
	}
	out := api.Preview{Defaults: new(presets.Document).Settings(), Problems: []api.Problem{}, Presets: []launchers.Finding{}}
	config, _ := doc.Config() // its problems are listed below
	d := draft{call: c, edits: in.Edits, steps: []presets.Config{config}}
	old, uneditable := doc.Problems(), false
	for _, edit := range in.Edits {
		switch p, refused := errors.AsType[*presets.ConfigError](stageEdit(doc, edit)); {
		case refused && len(old) > 0 && *p == *old[0]: // The file is not TOML, which is no fault of the edit's.
			uneditable = true
		case refused:
			out.Problems = append(out.Problems, api.Problem{Key: edit.Key, Message: p.Message, Blocks: true})
		}
		config, _ = doc.Config()
		d.steps = append(d.steps, config)
	}
	for _, p := range doc.Problems() {
		isOld := slices.ContainsFunc(old, func(o *presets.ConfigError) bool { return o.Key == p.Key && o.Message == p.Message })
		out.Problems = append(out.Problems, api.Problem{Key: p.Key, Line: p.Line, Message: p.Message, Blocks: uneditable || !isOld})
	}
	if !slices.ContainsFunc(out.Problems, func(p api.Problem) bool { return p.Blocks }) { // Otherwise a preset might fail only for an edit that was left out.
		out.Problems = append(out.Problems, d.brokenPresets()...)
	}
	if config.Timeout > config.MaxTimeout {
		out.Problems = append(out.Problems, api.Problem{
			Key: "timeout", Message: fmt.Sprintf("this is above the longest timeout, so commands get only %v", config.MaxTimeout),
		})
	}

	out.Config = api.Config{Path: config.Path, Version: doc.Version(), Settings: doc.Settings()}
	out.Default, _ = d.opening(config, "")
	out.Auto, _ = d.opening(config, presets.Auto)
	for _, f := range c.machine().Find(config) {
		if f.Group == "custom" {
			out.Presets = append(out.Presets, f)
		}
	}
	return out, nil
}

// A draft holds the config at each step of a list of edits.
type draft struct {
	call  call
	edits []api.Edit
	steps []presets.Config // before each edit, and after the last
}

// opening returns what a preset would start, or else why it would not.
func (d draft) opening(config presets.Config, preset string) (_ api.Opening, refusal string) {
	launch, err := d.call.resolveOnly(config, preset)
	if err != nil && !errors.Is(err, launchers.ErrUnknownPreset) { // The config has checked its names.
		return api.Opening{}, err.Error()
	}
	return api.Opening{Preset: launch.Preset, Executable: launch.Spec.Executable}, ""
}

// brokenPresets finds what the edits would keep from opening, and blames the
// edit that brought the refusal.
func (d draft) brokenPresets() (problems []api.Problem) {
	final := d.steps[len(d.edits)]
	for _, preset := range configuredPresets(final) {
		_, refusal := d.opening(final, preset)
		if _, old := d.opening(d.steps[0], preset); refusal == "" || refusal == old {
			continue
		}
		for i, edit := range slices.Backward(d.edits) {
			if _, before := d.opening(d.steps[i], preset); before != refusal {
				problems = append(problems, api.Problem{Key: edit.Key, Message: refusal, Blocks: true})
				break
			}
		}
	}
	return problems
}
