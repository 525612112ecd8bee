package main

import (
	"errors"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/launchers"
)

// sshFlags declares the flags of ssh:HOST.
func sshFlags(flags *pflag.FlagSet, ssh *launchers.SSH) {
	flags.Func("port", "for ssh: connect to the port `N`", func(text string) error {
		port, err := strconv.ParseUint(text, 10, 16)
		if ssh.Port = int(port); err != nil || port == 0 {
			return errors.New("want a number from 1 to 65535")
		}
		return nil
	})
	flags.StringVar(&ssh.Jump, "jump", "", "for ssh: go through the `HOSTS`, as ssh -J does")
	flags.StringArrayVar(&ssh.Identities, "identity", nil, "for ssh: offer the key in `FILE`; may be repeated")
	flags.StringVar(&ssh.Shell, "remote-shell", "", "for ssh or a container: use `SHELL` there; none for a router")
	flags.StringArrayVarP(&ssh.Options, "option", "o", nil, "for ssh: set the option `KEY=VALUE`; may be repeated")
	flags.StringVar(&ssh.ConfigFile, "ssh-config", "", "for ssh: read `FILE` in place of your ssh config")
}

// noteAll passes on a result's notes.
func (c *cli) noteAll(notes []string) {
	for _, note := range notes {
		c.note("%s", note)
	}
}
