package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/presets"
)

func configCommand() command {
	cmd := command{
		name:    "config",
		usage:   "(path | show | set KEY VALUE | unset KEY)",
		summary: "Show or change the config file",
		details: `A VALUE needs no quotes of its own, and a list is written as in TOML.
A change keeps your comments, and applies from the next command on.`,
		example: `ptyctl config set default_shell zsh
ptyctl config set presets.work.base bash
ptyctl config set presets.work.args '["-o", "vi"]'
ptyctl config unset presets.work`,
		hint:    "give one VALUE, in quotes if it has spaces, and after -- if it starts with a dash",
		minArgs: 1,
		maxArgs: 3,
	}
	cmd.define = noFlags(func(c *cli, args []string) error {
		c.host = new(harness.Host)
		switch verb, n := args[0], len(args)-1; {
		case verb == "path" && n == 0:
			return c.configPath()
		case verb == "show" && n == 0:
			return c.configShow()
		case verb == "set" && n == 2:
			return c.configEdit(api.Edit{Key: args[1], Value: &args[2]})
		case verb == "unset" && n == 1:
			return c.configEdit(api.Edit{Key: args[1]})
		}
		return cmd.usageError("cannot "+printable(strings.Join(args, " ")), "")
	})
	return cmd
}

// configPath does not read the file, so it works when the config is broken.
func (c *cli) configPath() error {
	path := presets.ConfigPath(os.Environ())
	if path == "" {
		return usageError("there is no place for a config; set PTYCTL_HOME or HOME")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	return c.print(struct {
		Path string `json:"path"`
	}{path}, path)
}

// configShow prints the settings as a config file that would have them all.
func (c *cli) configShow() error {
	config, err := call(c, api.ConfigShow, struct{}{})
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, setting := range config.Settings {
		text.WriteString(setting.Key + " = " + setting.TOML)
		if setting.Default {
			text.WriteString(" # default")
		}
		text.WriteByte('\n')
	}
	return c.print(config, text.String())
}

func (c *cli) configEdit(edit api.Edit) error {
	config, err := call(c, api.ConfigEdit, api.ConfigEdits{Edits: []api.Edit{edit}})
	if err != nil {
		return err
	}
	if _, err := presets.LoadConfig(config.Path); err != nil {
		c.note("saved, but there is more to mend: %v", err)
	}
	return c.print(config, "")
}
