package harness

import (
	"context"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

func whichConsole(context.Context, call, struct{}) (console api.Console, _ error) {
	console.Name, console.Reason = ptycore.Console()
	return console, nil
}
