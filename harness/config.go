package harness

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/presets"
)

func configShow(_ context.Context, c call, _ struct{}) (api.Config, error) {
	path := c.configPath()
	doc, err := presets.ReadDocument(path)
	if err != nil {
		return api.Config{}, err
	}
	if _, err := doc.Config(); err != nil {
		return api.Config{}, err
	}
	return api.Config{Path: path, Version: doc.Version(), Settings: doc.Settings()}, nil
}

// configEdit works on a config that has problems too, so that it can fix them.
func configEdit(_ context.Context, c call, in api.ConfigEdits) (api.Config, error) {
	path := c.configPath()
	doc, err := presets.ReadDocument(path)
	if err != nil {
		return api.Config{}, err
	}
	if in.Version != "" && in.Version != doc.Version() {
		return api.Config{}, fmt.Errorf("%s: %w; nothing was written, so read it again", path, presets.ErrConfigChanged)
	}
	before, _ := doc.Config()
	for _, edit := range in.Edits {
		err = errors.Join(err, stageEdit(doc, edit))
	}
	if err == nil {
		after, _ := doc.Config() // Save reports its problems
		err = c.checkPresets(before, after)
	}
	if err == nil {
		err = doc.Save()
	}
	return api.Config{Path: path, Version: doc.Version(), Settings: doc.Settings()}, err
}

// checkPresets refuses a change after which a preset's own keys would contradict each
// other. A missing program or folder is accepted, since it may be created later.
func (c call) checkPresets(before, after presets.Config) error {
	for _, preset := range configuredPresets(after) {
		_, err := c.resolveOnly(after, preset)
		if !errors.Is(err, presets.ErrInvalidConfig) {
			continue
		}
		if _, old := c.resolveOnly(before, preset); old == nil || old.Error() != err.Error() {
			return fmt.Errorf("not saved, because of what the change would leave: %w", err)
		}
	}
	return nil
}

// configuredPresets names the config's own presets, and then the default one.
func configuredPresets(config presets.Config) []string {
	return append(slices.Sorted(maps.Keys(config.Presets)), "")
}

func stageEdit(doc *presets.Document, edit api.Edit) error {
	if edit.Value == nil {
		return doc.Unset(edit.Key)
	}
	return doc.Set(edit.Key, *edit.Value)
}
