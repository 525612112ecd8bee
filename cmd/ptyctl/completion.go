package main

import (
	"embed"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/spf13/pflag"
)

//go:embed completion
var completionScripts embed.FS

// statusFiles tells a completion script to offer files.
const statusFiles = 1

func completionCommand() command {
	cmd := command{
		name:    "completion",
		usage:   "(bash | zsh | fish | powershell)",
		summary: "Print a script that makes your shell complete commands, presets and session ids",
		example: `eval "$(ptyctl completion bash)"
ptyctl completion fish | source
ptyctl completion powershell | Out-String | Invoke-Expression`,
		minArgs: 1,
		maxArgs: unlimitedArgs,
	}
	cmd.define = func(flags *pflag.FlagSet) action {
		return func(c *cli, args []string) error {
			shell := strings.Replace(args[0], "pwsh", "powershell", 1)
			script, err := completionScripts.ReadFile("completion/" + shell)
			switch {
			case err != nil:
				return cmd.usageError(fmt.Sprintf("there is no script for %q", args[0]), "")
			case len(args) == 1:
				return c.print(struct {
					Script string `json:"script"`
				}{string(script)}, string(script))
			case flags.ArgsLenAtDash() != 1:
				return cmd.usageError("too many arguments", "")
			}
			// A script asks with: SHELL -- WORD... =UNFINISHED. Without the =, an
			// empty word would be lost on its way from PowerShell.
			last := len(args) - 1
			return c.printChoices(shell, args[1:last], strings.TrimPrefix(args[last], "="))
		}
	}
	return cmd
}

// printChoices prints each choice that continues a word, and after a tab what it is.
func (c *cli) printChoices(shell string, before []string, word string) error {
	choices, files := c.complete(before, word)
	if files {
		c.status = statusFiles
	}
	var text strings.Builder
	for _, choice := range choices {
		if !strings.HasPrefix(choice.value, word) || printable(choice.value) != choice.value {
			continue
		}
		line := strings.TrimSuffix(choice.value+"\t"+printable(choice.about), "\t")
		if shell == "powershell" {
			line = asciiJSON(line)
		}
		text.WriteString(line + "\n")
	}
	return c.print(nil, text.String())
}

// asciiJSON returns s as a JSON string that no code page can garble.
func asciiJSON(s string) string {
	var text strings.Builder
	for _, unit := range utf16.Encode([]rune(s)) {
		fmt.Fprintf(&text, `\u%04x`, unit)
	}
	return `"` + text.String() + `"`
}
