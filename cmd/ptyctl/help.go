package main

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

func helpCommand() command {
	return command{
		name:    "help",
		usage:   "[COMMAND]",
		summary: "Explain a command",
		example: "ptyctl help send",
		maxArgs: 1,
		define: noFlags(func(c *cli, args []string) error {
			if len(args) == 0 {
				return c.printOverview()
			}
			cmd, err := findCommand(args[0])
			if err != nil {
				return err
			}
			return c.printHelp(cmd)
		}),
	}
}

const (
	overviewExample = `id=$(ptyctl open bash)
ptyctl send $id 'cd /tmp && seq 3'
ptyctl tail $id
ptyctl close $id`

	overviewDetails = `ID is a session's id or its --name. "--" ends the flags.
Exit status: the command's own, 124 when time ran out, 125 for ptyctl's own errors.
"ptyctl COMMAND --help" explains a command.`
)

func (c *cli) printOverview() error {
	var rows [][]string
	for _, cmd := range commands() {
		rows = append(rows, []string{cmd.name, cmd.summary})
	}
	return c.printSections(
		"ptyctl keeps terminals open, and says whose turn it is.",
		section("Usage", "ptyctl COMMAND [ARG]..."),
		section("Commands", table(rows)),
		flagSection("Global flags", new(globals).flagSet()),
		section("Example", overviewExample),
		overviewDetails,
	)
}

func (c *cli) printHelp(cmd command) error {
	flags := pflag.NewFlagSet(cmd.name, pflag.ContinueOnError)
	flags.SortFlags = false
	cmd.define(flags)
	return c.printSections(
		cmd.summary+".",
		section("Usage", "ptyctl "+cmd.name+" "+cmd.usage),
		cmd.details,
		flagSection("Flags", flags),
		flagSection("Global flags", new(globals).flagSet()),
		section("Example", cmd.example),
	)
}

func (c *cli) printSections(sections ...string) error {
	var text strings.Builder
	for _, section := range sections {
		if section != "" {
			fmt.Fprintf(&text, "%s\n\n", strings.TrimSpace(section))
		}
	}
	help := strings.TrimSpace(text.String())
	return c.print(struct {
		Help string `json:"help"`
	}{help}, help)
}

func section(title, body string) string {
	return title + ":\n  " + strings.ReplaceAll(body, "\n", "\n  ")
}

func flagSection(title string, flags *pflag.FlagSet) string {
	if !flags.HasFlags() {
		return ""
	}
	var rows [][]string
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "    --" + flag.Name
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", --" + flag.Name
		}
		value, usage := pflag.UnquoteUsage(flag)
		if flag.NoOptDefVal == "" {
			name += " " + value
		}
		rows = append(rows, []string{name, usage})
	})
	return section(title, table(rows))
}
