package main

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/harness/api"
)

// durationFlag declares a flag that reads a duration into milliseconds.
func durationFlag(flags *pflag.FlagSet, ms *int64, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		d, err := time.ParseDuration(text)
		if err != nil || d <= 0 {
			return errors.New("want a duration above zero, with a unit, such as 500ms, 30s or 2m")
		}
		*ms = max(1, d.Milliseconds())
		return nil
	})
}

// textFlag declares a flag whose bytes arrive exactly, such as a path.
func textFlag(flags *pflag.FlagSet, text *api.Text, name, usage string) {
	flags.StringVar((*string)(text), name, "", usage)
}

// encodingFlag declares --encoding.
func encodingFlag(flags *pflag.FlagSet, name *string) {
	flags.StringVar(name, "encoding", "", "the `ENCODING` that the program reads and writes, such as gbk (default: the preset's, or utf-8)")
}

// envFlag declares --env.
func envFlag(flags *pflag.FlagSet, env *map[string]api.Text) {
	flags.Func("env", "set the variable `KEY=VALUE`; may be repeated", func(text string) error {
		key, value, ok := strings.Cut(text, "=")
		if !ok || key == "" {
			return errors.New("want KEY=VALUE")
		}
		if *env == nil {
			*env = map[string]api.Text{}
		}
		(*env)[key] = api.Text(value)
		return nil
	})
}
