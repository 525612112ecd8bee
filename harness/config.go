package harness

import (
	"context"
	"errors"
	"fmt"

	"github.com/ptyctl/ptyctl/internal/api"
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

// configEdit works on a config that has problems too, so that it can mend them.
func configEdit(_ context.Context, c call, in api.ConfigEdits) (api.Config, error) {
	path := c.configPath()
	doc, err := presets.ReadDocument(path)
	if err != nil {
		return api.Config{}, err
	}
	if in.Version != "" && in.Version != doc.Version() {
		return api.Config{}, fmt.Errorf("%s: %w; nothing was written, so read it again", path, presets.ErrConfigChanged)
	}
	for _, edit := range in.Edits {
		err = errors.Join(err, stage(doc, edit))
	}
	if err == nil {
		err = doc.Save()
	}
	return api.Config{Path: path, Version: doc.Version(), Settings: doc.Settings()}, err
}

func stage(doc *presets.Document, edit api.Edit) error {
	if edit.Value == nil {
		return doc.Unset(edit.Key)
	}
	return doc.Set(edit.Key, *edit.Value)
}
