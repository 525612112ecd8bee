package turncheck

import (
	"regexp"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
)

func TestEveryShellHasEveryStepOrAReason(t *testing.T) {
	for _, shell := range shells {
		for _, s := range steps() {
			if s.skip.in(shell.hook) != "" {
				continue
			}
			if strings.Contains(s.prepare.in(shell.hook), scratch) != strings.Contains(s.remove.in(shell.hook), scratch) {
				t.Errorf("%s, %s: what is made and what is removed differ", shell.hook, s.name)
			}
			for i, e := range s.exchanges {
				if _, err := regexp.Compile(e.pattern); err != nil || e.key+e.send.in(shell.hook) == "" {
					t.Errorf("%s, %s: exchange %d sends nothing, or has a bad pattern: %v", shell.hook, s.name, i, err)
				}
			}
		}
	}
}

func TestJudge(t *testing.T) {
	certain := ptycore.Status{Kind: ptycore.Prompt, Certain: true, Rule: "mark"}
	guess := ptycore.Status{Kind: ptycore.Prompt, Prompt: "$ ", Rule: "look"}
	with := func(code int) ptycore.Status {
		return ptycore.Status{Kind: ptycore.Prompt, Certain: true, ExitCode: &code}
	}
	passed, guessed := api.CheckedStep{Result: api.StepPassed}, api.CheckedStep{Result: api.StepGuessed, Reason: "look"}
	long := strings.Repeat("a", 200)

	for name, tc := range map[string]struct {
		shell  presets.Hook
		want   exchange
		status ptycore.Status
		output string
		row    api.CheckedStep
	}{
		"right":                  {bash, echo("hi"), with(0), "hi\n", passed},
		"an unmarked prompt":     {bash, echo("hi"), guess, "hi\n$", guessed},
		"lost output":            {bash, echo("hi"), certain, "", failed(`"hi\n"`, `""`, true)},
		"lost output, guessed":   {bash, echo("hi"), guess, "", failed(`"hi\n"`, `""`, false)},
		"an old screen":          {bash, echo("new"), certain, "old\nnew\n", failed(`"new\n"`, `"old\nnew\n"`, true)},
		"an empty line":          {bash, echo("hi"), certain, "hi\n\n", failed(`"hi\n"`, `"hi\n\n"`, true)},
		"cmd's empty line":       {cmd, echo("hi"), certain, "hi\n\n", passed},
		"cmd with no empty line": {cmd, exchange{pattern: `hi\n`}, certain, "hi\n", passed},
		"a stale code":           {bash, echo("hi"), with(3), "hi\n", failed("exit code 0", "exit code 3", true)},
		"no code":                {bash, failWith3, certain, "", failed("exit code 3", "prompt (mark) with no exit code", false)},
		"no code in cmd":         {cmd, failWith3, certain, "\n", passed},
		"a prompt in mid-batch":  {cmd, exchange{pattern: "two"}, certain, "one\n", failed("a match of two", `"one\n"`, true)},
		"a prompt for a secret":  {bash, exchange{kind: ptycore.Secret}, certain, "", failed("secret", `prompt (mark) after ""`, true)},
		"a command that is busy": {bash, echo("hi"), ptycore.Status{Kind: ptycore.Running, Certain: true}, "", failed("prompt", `running after ""`, false)},
		"a split line": {bash, echo(long), certain, long[:120] + "\n" + long[120:] + "\n", failed(
			`..."`+long[:80]+`"...`, `..."`+long[:20]+`\n`+long[:59]+`"...`, true)},
	} {
		r := run{shell: shellFor(tc.shell)}
		if row := r.judge(tc.want, ptycore.Reply{Status: tc.status, Output: tc.output}); row != tc.row {
			t.Errorf("%s:\n got %+v\nwant %+v", name, row, tc.row)
		}
	}
}

func TestPrivateNamesAreHidden(t *testing.T) {
	names := privateNames{}
	names.addEnv([]string{"USER=ming", "HOME=/srv/ming", "GH_TOKEN=ghp_12345", "KEYTIMEOUT=1", "EDITOR=nano"})
	for text, want := range map[string]string{
		"/srv/ming/a ming ghp_12345 nano 1": "<HOME>/a <USER> <GH_TOKEN> nano 1",
		"ann@db.example:/home/ann/src$":     "<USER>@<HOST>:/home/<USER>/src$",
		`PS C:\Users\小明\src>`:               `PS C:\Users\<USER>\src>`,
	} {
		if got := names.hide(text); got != want {
			t.Errorf("hide(%q) = %q, want %q", text, got, want)
		}
	}
}
