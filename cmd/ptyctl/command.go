package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
)

// A command is a row of the table in main.go.
type command struct {
	name    string
	usage   string // what follows the name
	summary string // one line, for the list of commands
	details string // for its own help
	example string
	hint    string // the likely fix for an unknown flag or an extra argument

	minArgs, maxArgs int

	// define declares the command's flags, and returns what to do once they are
	// parsed.
	define func(flags *pflag.FlagSet) action
}

// An action carries out a command. An error is ptyctl's own failure; any other
// exit status is set in c.status.
type action func(c *cli, args []string) error

// unlimitedArgs is the maxArgs of a command that takes a list.
const unlimitedArgs = math.MaxInt

// noFlags is the define of a command that has none of its own.
func noFlags(act action) func(*pflag.FlagSet) action {
	return func(*pflag.FlagSet) action { return act }
}

// globals are the flags that go before or after any command.
type globals struct {
	json  bool
	owner string
	help  bool
}

// flagSet returns a new set that has the global flags, at their present values.
func (g *globals) flagSet() *pflag.FlagSet {
	flags := pflag.NewFlagSet("ptyctl", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	flags.BoolVar(&g.json, "json", g.json, "print the result, or the error, as JSON")
	flags.StringVar(&g.owner, "owner", g.owner, "act as the owner `NAME` (default $PTYCTL_OWNER, or \"default\")")
	flags.BoolVarP(&g.help, "help", "h", g.help, "show help")
	return flags
}

// run carries out a command line.
func (c *cli) run(args []string) error {
	flags := c.flagSet()
	flags.SetInterspersed(false)
	showVersion := flags.Bool("version", false, "")
	if err := c.parse(flags, args); err != nil {
		return usageError("%v; a command's own flags go after its name", err)
	}
	switch {
	case *showVersion:
		return c.runCommand(versionCommand(), nil)
	case flags.NArg() == 0 && c.help:
		return c.printOverview()
	case flags.NArg() == 0:
		return usageError("no command; start with `ptyctl open`, or see `ptyctl --help`")
	}
	cmd, err := findCommand(flags.Arg(0))
	args = flags.Args()[1:]
	if flags.ArgsLenAtDash() == 0 {
		args = slices.Insert(args, 0, "--")
	}
	if err != nil {
		c.json = c.json || asksForJSON(args)
		return err
	}
	return c.runCommand(cmd, args)
}

func (c *cli) runCommand(cmd command, args []string) error {
	flags := c.flagSet()
	act := cmd.define(flags)
	err := c.parse(flags, args)
	_, unknownFlag := errors.AsType[*pflag.NotExistError](err)
	switch {
	case unknownFlag:
		return cmd.usageError(err.Error(), cmd.hint)
	case err != nil:
		return cmd.usageError(err.Error(), "")
	case c.help && cmd.hint != "" && flags.NArg() >= cmd.maxArgs: // as in: send ID df -h
		return cmd.usageError("-h asks for ptyctl's help", cmd.hint)
	case c.help:
		return c.printHelp(cmd)
	case flags.NArg() < cmd.minArgs:
		return cmd.usageError("too few arguments", "")
	case flags.NArg() > cmd.maxArgs:
		return cmd.usageError("too many arguments", cmd.hint)
	}
	c.owner = cmp.Or(c.owner, os.Getenv("PTYCTL_OWNER"))
	if !utf8.ValidString(c.owner) {
		return api.ErrNotUTF8
	}
	return act(c, flags.Args())
}

// parse parses flags, and honours a --json that comes after a bad one.
func (c *cli) parse(flags *pflag.FlagSet, args []string) error {
	err := flags.Parse(args)
	if err != nil && asksForJSON(args) {
		c.json = true
	}
	return err
}

func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}

func findCommand(name string) (command, error) {
	table := commands()
	if i := slices.IndexFunc(table, func(cmd command) bool { return cmd.name == name }); i >= 0 {
		return table[i], nil
	}
	if meant := likelyCommand(name, table); meant != "" {
		return command{}, usageError("unknown command %q; did you mean %q?", name, meant)
	}
	return command{}, usageError("unknown command %q; `ptyctl --help` lists the commands", name)
}

// usageError reports a problem with the command's arguments, followed by hint or
// else by the usage line.
func (cmd command) usageError(problem, hint string) error {
	hint = cmp.Or(hint, strings.TrimSpace("usage: ptyctl "+cmd.name+" "+cmd.usage))
	return usageError("%s: %s; %s", cmd.name, problem, hint)
}

func usageError(format string, args ...any) error {
	return &harness.Error{Code: api.CodeInvalidArgs, Message: fmt.Sprintf(format, args...)}
}
