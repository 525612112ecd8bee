package main

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/shquote"
)

func closeCommand() command {
	return command{
		name:    "close",
		usage:   "(ID... | --all)",
		summary: "Close sessions, and end everything that runs in them",
		details: "It returns when the processes are gone. Closing a session that is not there is no error.",
		example: "ptyctl close $id",
		maxArgs: unlimitedArgs,
		define: func(flags *pflag.FlagSet) action {
			all := flags.Bool("all", false, "close all of this owner's sessions, jobs and kept shells")

			return func(c *cli, ids []string) (err error) {
				var result api.Closed
				switch {
				case *all == (len(ids) > 0):
					return usageError("close: give either ids or --all")
				case *all:
					result, err = call(c, api.CloseAll, struct{}{})
				default:
					result, err = c.closeEach(ids)
				}
				if err != nil {
					return err
				}
				return c.print(result, "")
			}
		},
	}
}

// closeEach closes sessions side by side, since each may take its grace period.
func (c *cli) closeEach(ids []string) (api.Closed, error) {
	results, errs := make([]api.Closed, len(ids)), make([]error, len(ids))
	var closing sync.WaitGroup
	for i, id := range ids {
		closing.Go(func() { results[i], errs[i] = call(c, api.Close, api.CloseInput{ID: id}) })
	}
	closing.Wait()
	for i, id := range ids {
		if errs[i] == nil && !results[i].Closed {
			c.note("there was no session %q%s", id, c.describeOwnerOf(id))
		}
	}
	return api.Closed{Closed: slices.Contains(results, api.Closed{Closed: true})}, errors.Join(errs...)
}

// describeOwnerOf says who else has a session of a name, if anybody has.
func (c *cli) describeOwnerOf(name string) string {
	list, _ := call(c, api.ListAll, struct{}{}) // It is only a hint.
	var flags []string
	for _, s := range list.Sessions {
		if s.Name == name {
			flags = append(flags, "--owner "+shquote.IfNeeded(printable(s.Owner)))
		}
	}
	if len(flags) == 0 {
		return ""
	}
	return " of your own; for another owner's, add " + strings.Join(flags, " or ")
}
