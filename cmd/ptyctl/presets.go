package main

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/harness/api"
)

func presetsCommand() command {
	return command{
		name:    "presets",
		summary: "List what can be opened here, and where it was found",
		details: "A * marks the preset that opens when you name none.",
		example: "ptyctl presets --all",
		define: func(flags *pflag.FlagSet) action {
			var in api.SurfacesInput
			flags.BoolVarP(&in.All, "all", "a", false, "also list what is missing")
			flags.BoolVar(&in.Refresh, "refresh", false, "look anew, as every call does")

			return func(c *cli, _ []string) error {
				c.host = localHost()
				found, err := call(c, api.Surfaces, in)
				if err != nil {
					return err
				}
				return c.print(found, findingsTable(found))
			}
		},
	}
}

func findingsTable(found api.Findings) string {
	var sections []string
	for _, group := range []struct{ name, title string }{
		{"custom", "From your config"},
		{"shell", "Shells"},
		{"wsl", "WSL"},
		{"interpreter", "Interpreters"},
		{"container", "Containers"},
		{"ssh", "Hosts in your ssh config"},
		{"reported", "Not opened by name"},
		{"terminal", "Terminal programs"},
	} {
		var rows [][]string
		for _, f := range slices.Concat(found.Presets, found.Terminals) {
			if f.Group != group.name {
				continue
			}
			name, place, remark := "  "+f.Name, f.Executable, "("+f.FoundIn+")"
			if f.Name == found.Default {
				name = "* " + f.Name
			}
			if f.Overrode {
				remark += " replaces the built-in one"
			}
			switch {
			case place != "":
				remark += " " + f.Note
			case len(f.Probed) > 0 && f.Source != "custom":
				place, remark = "missing", "looked for "+strings.Join(f.Probed, ", ")
			default:
				place, remark = "missing", f.Note
			}
			rows = append(rows, []string{name, place, remark})
		}
		if len(rows) > 0 {
			sections = append(sections, group.title+"\n"+table(rows))
		}
	}
	return strings.Join(sections, "\n")
}
