package harness

import (
	"context"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

func history(_ context.Context, c call, in api.HistoryInput) (api.Commands, error) {
	session, err := c.session(in.ID)
	last := 0
	switch {
	case err != nil:
		return api.Commands{}, err
	case in.Last != nil && *in.Last == 0:
		return api.Commands{Commands: []ptycore.Command{}}, nil
	case in.Last != nil:
		last = *in.Last
	}
	commands, err := session.History(last)
	return api.Commands{Commands: commands}, err
}
