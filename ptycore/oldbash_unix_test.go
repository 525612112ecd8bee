//go:build unix

package ptycore

import (
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// macOS has bash 3.2, with no PS0, no bracketed paste and no array of prompt commands. These
// tests run on that if it is the bash on PATH, and otherwise on a later one that does without.
const asOldBash = "__ptyctl_version=302; bind 'set enable-bracketed-paste off'\n"

func needNewBash(t *testing.T, reason string) {
	t.Helper()
	if testenv.OldBash() {
		t.Skip("in bash 3.2, " + reason)
	}
}

func TestTheHookWithOnlyWhatOldBashHas(t *testing.T) {
	t.Parallel()
	d := withRC(t, "bash", asOldBash+"PROMPT_COMMAND='echo noise'")
	d.run("cat <<E\na\tb!!\nE\n(exit 3)", "a\tb!!\n", 3)
	d.run(`PROMPT_COMMAND="$PROMPT_COMMAND; PS1='new> '"`, "", 0)
	d.run("echo "+strings.Repeat("漢", 200), strings.Repeat("漢", 200)+"\n", 0)
	d.run("echo "+strings.Repeat("x\t", 1000)+"| wc -w | tr -d ' '", "1000\n", 0)
}

func TestOldBashGivesTwoForASyntaxError(t *testing.T) {
	t.Parallel()
	d := withRC(t, "bash", asOldBash)
	for _, before := range []string{"true", "PROMPT_COMMAND=:"} { // Then the prompt has the status.
		d.run(before, "", 0)
		d.run("echo )", "bash: syntax error near unexpected token `)'\n", 2)
	}
	d.run("__ptyctl_say 258 ''", "", 2) // what it has in $? then
}

func TestOldBashKeepsItsHookWhenThePromptCommandIsReplaced(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"PROMPT_COMMAND=true", "unset PROMPT_COMMAND", "export PROMPT_COMMAND='history -a'"} {
		d := stage{shell: "bash", files: map[string]string{".bashrc": asOldBash + "set -u"}, noProbe: true}.open(t)
		d.run("echo a", "a\n", 0)
		d.run(command+"; (exit 3)", "", 3)
		d.run("echo b; (exit 4)", "b\n", 4)
		if got := d.commandTexts(); len(got) != 3 {
			t.Errorf("after %s, the history is %q", command, got)
		}
	}
}

func TestOldBashGetsTextAsItWasSent(t *testing.T) {
	t.Parallel()
	d := withRC(t, "bash", asOldBash)
	d.is(d.send("cat <<E"), Input)
	d.is(d.send("a\tb"), Input)
	d.run("E", "a\tb\n", 0)

	d.keys("Escape")
	d.run("echo one", "one\n", 0)

	d.is(d.send(`printf '\033[c'; sleep 0.2`), Prompt) // Nobody reads the answer but the editor.
	d.run("echo two", "two\n", 0)
}

func TestOldBashWithEchoOffLosesNoOutput(t *testing.T) {
	t.Parallel()
	d := withRC(t, "bash", asOldBash)
	d.run("stty -echo", "", 0)
	d.run("echo free", "free\n", 0)
	d.run("echo; echo echo", "\necho\n", 0)
}

func TestOldBashShowsNoEchoOfALineTypedAhead(t *testing.T) {
	t.Parallel()
	d := withRC(t, "bash", asOldBash)
	d.run("mkfifo gate", "", 0)
	d.sendUntil("echo started; cat gate", "started\n")
	from := d.Info().Cursor
	d.start("echo two; (exit 3)")
	d.release()
	d.shows(from, ";D;3;")
	d.finished(d.wait(WaitOptions{}), "two\n", 3)
}

func TestOldBashsPromptCommandMayAsk(t *testing.T) {
	needProbe(t)
	t.Parallel()
	d := withRC(t, "bash", asOldBash+`PROMPT_COMMAND='if [ -e locked ]; then rm locked; echo "Type a word."; read a; fi'`)
	d.is(d.send("touch locked"), Input)
	d.is(d.send("word"), Prompt)
	d.run("echo $a", "word\n", 0)
}
