package main

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/daemon"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

// completeTimeout is as long as a Tab may wait for the daemon.
const completeTimeout = 2 * time.Second

// A choice is one way to finish a word.
type choice struct{ value, about string }

// complete returns what may stand for word after the words before it, or says
// that a file may. It goes by the placeholders in each command's help, such as
// ID and PRESET, so a new command or flag needs nothing here.
func (c *cli) complete(before []string, word string) (choices []choice, files bool) {
	var typed globals
	flags := typed.flagSet()
	flags.SetInterspersed(false)
	_ = flags.Parse(before) // an unfinished line need not be right
	cmd, err := findCommand(flags.Arg(0))
	if err == nil {
		before = flags.Args()[1:]
		flags = typed.flagSet()
		cmd.define(flags)
		_ = flags.Parse(before)
	}
	c.owner = cmp.Or(typed.owner, os.Getenv("PTYCTL_OWNER"))

	name, _, joined := strings.Cut(word, "=")
	switch pending := flagWithValue(flags, before); {
	case flags.ArgsLenAtDash() >= 0:
		return nil, true
	case pending != nil:
		return c.flagChoices(pending, "")
	case joined && flagWithValue(flags, []string{name}) != nil:
		return c.flagChoices(flagWithValue(flags, []string{name}), name+"=")
	case strings.HasPrefix(word, "-"):
		flags.VisitAll(func(flag *pflag.Flag) {
			_, about := pflag.UnquoteUsage(flag)
			choices = append(choices, choice{"--" + flag.Name, about})
		})
		return choices, false
	case err != nil && flags.NArg() == 0, cmd.name == "help" && flags.NArg() == 0:
		for _, cmd := range commands() {
			choices = append(choices, choice{cmd.name, cmd.summary})
		}
		return choices, false
	}
	return c.argumentChoices(cmd, flags.Args()), false
}

// flagWithValue returns the flag that the last word names, if it takes a value.
func flagWithValue(flags *pflag.FlagSet, words []string) *pflag.Flag {
	if len(words) == 0 {
		return nil
	}
	name, isFlag := strings.CutPrefix(words[len(words)-1], "--")
	if flag := flags.Lookup(name); isFlag && flag != nil && flag.NoOptDefVal == "" {
		return flag
	}
	return nil
}

func (c *cli) flagChoices(flag *pflag.Flag, prefix string) (choices []choice, files bool) {
	placeholder, _ := pflag.UnquoteUsage(flag)
	for _, choice := range c.choicesFor(placeholder) {
		choice.value = prefix + choice.value
		choices = append(choices, choice)
	}
	return choices, placeholder == "DIR" || strings.HasPrefix(placeholder, "FILE")
}

// argumentChoices matches the arguments so far against each form in a usage
// such as "(set KEY VALUE | unset KEY)" or "ID...".
func (c *cli) argumentChoices(cmd command, args []string) (choices []choice) {
	for form := range strings.SplitSeq(cmd.usage, "|") {
		words := strings.FieldsFunc(form, func(r rune) bool { return strings.ContainsRune(" ()[]", r) })
		if len(words) == 0 || strings.HasPrefix(words[0], "-") {
			continue
		}
		isVerb, at := unicode.IsLower(rune(words[0][0])), min(len(args), len(words)-1)
		placeholder, repeats := strings.CutSuffix(words[at], "...")
		switch {
		case isVerb && len(args) == 0:
			choices = append(choices, choice{value: words[0]})
		case isVerb && args[0] != words[0]:
		case placeholder == "KEY" && cmd.name != "config":
		case placeholder == "VALUE" && len(args) == 2 && (args[1] == "default_shell" || strings.HasSuffix(args[1], ".base")):
			choices = append(choices, c.choicesFor("PRESET")...)
		case placeholder == "VALUE" && len(args) == 2 && strings.HasSuffix(args[1], ".encoding"):
			choices = append(choices, c.choicesFor("ENCODING")...)
		case at == len(args) || repeats:
			choices = append(choices, c.choicesFor(placeholder)...)
		}
	}
	return choices
}

func (c *cli) choicesFor(placeholder string) (choices []choice) {
	path := presets.ConfigPath(os.Environ())
	switch placeholder {
	case "ID":
		return c.sessionChoices()
	case "MODE":
		return []choice{{value: string(spawn.ReadOnly)}, {value: string(spawn.WorkspaceWrite)}, {value: string(spawn.FullAccess)}}
	case "FORMAT":
		return []choice{{value: "text"}, {value: "ansi"}, {value: "svg"}}
	case "ENCODING":
		for _, name := range []string{"utf-8", "gbk", "gb18030", "big5", "shift_jis", "euc-jp", "euc-kr", "latin1", "windows-1252", "cp437", "cp850"} {
			choices = append(choices, choice{value: name})
		}
	case "SIGNAL":
		for _, name := range []string{"INT", "TERM", "KILL", "HUP", "QUIT", "TSTP", "CONT"} {
			choices = append(choices, choice{value: name})
		}
	case "PRESET", "HOST":
		config, _ := presets.LoadConfig(path) // the valid part of a broken config is enough
		for _, f := range launchers.Local(nil, "").Find(config) {
			if f.Usable && (f.Group == "terminal") == (placeholder == "HOST") {
				choices = append(choices, choice{f.Name, f.Summary})
			}
		}
	case "GROUP":
		config, _ := presets.LoadConfig(path)
		for _, name := range slices.Sorted(maps.Keys(config.Groups)) {
			choices = append(choices, choice{value: name})
		}
	case "KEY":
		if doc, err := presets.ReadDocument(path); err == nil {
			for _, setting := range doc.Settings() {
				choices = append(choices, choice{value: setting.Key})
			}
		}
	}
	return choices
}

// sessionChoices asks a daemon that is running, and never starts one.
func (c *cli) sessionChoices() (choices []choice) {
	ctx, cancel := context.WithTimeout(c.ctx, completeTimeout)
	defer cancel()
	home, err := daemon.FindHome()
	if err != nil {
		return nil
	}
	if status, err := (daemon.Client{Home: home}).Status(ctx); err != nil || !status.Running {
		return nil
	}
	limited := *c
	limited.ctx = ctx
	list, _ := call(&limited, api.List, struct{}{})
	for _, s := range list.Sessions {
		about := cmp.Or(s.Label, strings.Join(s.Command, " "))
		if choices = append(choices, choice{s.SessionID, about}); s.Name != "" {
			choices = append(choices, choice{s.Name, about})
		}
	}
	return choices
}
