//go:build unix

package ptycore

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/presets"
)

func (d *driver) history() []Command {
	d.t.Helper()
	history, err := d.History(0)
	if err != nil {
		d.t.Fatal(err)
	}
	return history
}

func (d *driver) commandTexts() (texts []string) {
	d.t.Helper()
	for _, command := range d.history() {
		texts = append(texts, command.Text)
	}
	return texts
}

// typeKeys types as a person does: each stroke once the one before has been taken.
func (d *driver) typeKeys(strokes ...string) {
	d.t.Helper()
	for _, stroke := range strokes {
		d.waitUntilReading(d.t.Context(), patience)
		if err := d.Type(d.t.Context(), []byte(stroke)); err != nil {
			d.t.Fatal(err)
		}
	}
}

// ran waits, by looking only, until so many commands have ended and the prompt is back.
func (d *driver) ran(count int) {
	d.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Millisecond) {
		if history := d.history(); len(history) >= count && !history[count-1].Running && d.Info().Status.Kind == Prompt {
			return
		} else if time.Now().After(deadline) {
			d.t.Fatalf("the history is %+v, at %+v", history, d.Info().Status)
		}
	}
}

func TestHistoryHasWhatWasSentAndWhatAPersonTyped(t *testing.T) {
	t.Parallel()
	for _, shell := range scenarioShells {
		t.Run(shell, func(t *testing.T) {
			const sent, typed = "sh -c 'echo 中文; exit 3'", "sh -c 'echo typed; exit 4'"
			d, began := drive(t, cleanShell(t, shell)), time.Now()
			d.is(d.wait(WaitOptions{}), Prompt)
			if reply := d.send(sent); reply.Command != 1 {
				t.Errorf("the reply ends command %d", reply.Command)
			}
			if reply := d.send(""); reply.Command != 0 {
				t.Errorf("an empty line ends command %d", reply.Command)
			}
			d.run("cd /", "", 0)
			d.typeKeys("sh -c 'echo typ", "X", "\x7f", "ed; exit 4'", "\r")
			d.ran(3)

			want := []Command{{Text: sent, Cwd: d.identity.dir, By: "send"}, {Text: "cd /", Cwd: d.identity.dir, By: "send"}, {Text: typed, Cwd: "/", By: "person"}}
			history := d.history()
			for i, output := range []string{"中文\n", "", "typed\n"} {
				got, code := history[i], []int{3, 0, 4}[i]
				if got.Number != CommandNumber(i+1) || got.Text != want[i].Text || got.Cwd != want[i].Cwd || got.By != want[i].By || *got.ExitCode != code ||
					got.Started.Before(began) || got.DurationMs < 0 || got.Cursor > got.EndCursor || len(history) != 3 {
					t.Errorf("of %d commands, got %+v, want %+v", len(history), got, want[i])
				}
				d.finished(d.tail(TailOptions{Command: CommandNumber(i - 3)}), output, code)
			}
			reply := d.wait(WaitOptions{})
			if d.finished(reply, "typed\n", 4); reply.Command != 3 || d.wait(WaitOptions{}).Command != 0 {
				t.Errorf("the first wait ends command %d, and the next should end none", reply.Command)
			}
		})
	}
}

func TestHistoryHasALineAsItWasAfterEditing(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish", "fish4", "pwsh", "nu", "busybox"} {
		t.Run(shell, func(t *testing.T) {
			d := drive(t, cleanShell(t, shell))
			d.is(d.wait(WaitOptions{}), Prompt)
			d.typeKeys("ho 'a;b%41'", "\x01", "ec", "\r")
			d.ran(1)
			d.typeKeys("never", d.key(discardKey(shell)))
			d.is(d.wait(WaitOptions{}), Prompt)
			d.run("echo next", "next\n", 0)
			if got := d.commandTexts(); !slices.Equal(got, []string{"echo 'a;b%41'", "echo next"}) {
				t.Errorf("got %q", got)
			}
			d.finished(d.tail(TailOptions{Command: 1}), "a;b%41\n", 0)
		})
	}
}

func TestHistoryOfLongerAndOdderCommands(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "dash"} {
		t.Run(shell, func(t *testing.T) {
			d := drive(t, cleanShell(t, shell))
			const document = "cat <<E\na\tb\n\nE"
			d.run(document, "a\tb\n\n", 0)
			d.is(d.send("if true; then"), Input)
			d.run("echo in; fi", "in\n", 0)
			wrong := d.send("echo )")
			d.is(d.send("exit 7"), Exited)
			if got, want := d.commandTexts(), []string{document, "if true; then\necho in; fi", "echo )", "exit 7"}; !slices.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
			d.finished(d.tail(TailOptions{Command: 2}), "in\n", 0)
			d.finished(d.tail(TailOptions{Command: 3}), wrong.Output, *wrong.Status.ExitCode)
			if last := d.tail(TailOptions{Command: -1}); last.Status.Kind != Exited || *d.history()[3].ExitCode != 7 {
				t.Errorf("the last is %+v", last)
			}
		})
	}
}

func TestNoAnswerIsInTheHistory(t *testing.T) {
	t.Parallel()
	needProbe(t)
	for _, shell := range []string{"bash", "zsh", "dash"} {
		t.Run(shell, func(t *testing.T) {
			const ask = "sh -c 'stty -echo; read a; stty echo; read b; echo ${#a}'"
			d := drive(t, cleanShell(t, shell))
			d.is(d.send(ask), Secret)
			if running := d.history()[0]; !running.Running || running.ExitCode != nil || d.tail(TailOptions{Command: 1}).Status.Kind != Secret {
				t.Errorf("while it asks: %+v", running)
			}
			d.is(d.send("hunter2"), Input)
			d.run("plain", "7\n", 0)
			d.typeKeys(ask, "\r", "hunter", "2", "\r", "plain", "\r")
			d.ran(2)
			if got := d.commandTexts(); !slices.Equal(got, []string{ask, ask}) {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestAShellWithoutMarksHasAHistoryWithoutExitCodes(t *testing.T) {
	t.Parallel()
	opts := cleanShell(t, "bash")
	opts.Hook = presets.HookPlain
	d := drive(t, opts)
	d.send("echo sent")
	d.typeKeys("echo ty", "ped", "\r")
	d.ran(2)
	for i, word := range []string{"sent", "typed"} {
		got, output := d.history()[i], d.tail(TailOptions{Command: CommandNumber(i + 1)})
		if got.Text != "echo "+word || got.ExitCode != nil || output.Output != word+"\n" || output.Status.Kind != Prompt || output.Status.Certain {
			t.Errorf("got %+v with %+v", got, output)
		}
	}
}

func TestTailOfACommandCombinesAndMovesNoReader(t *testing.T) {
	d := drive(t, cleanShell(t, "bash"))
	d.run("echo error 0", "error 0\n", 0)
	d.start("mkfifo gate; seq 20 | sed s/^1[05]/error/; cat gate; echo last")
	d.shows(0, "\r\n20\r\n")
	found, err := d.Search(TailOptions{Command: 2, Grep: regexp.MustCompile("error"), Context: 1})
	if err != nil || len(found.Matches) != 2 || found.Status.Kind != Running {
		t.Fatalf("got %+v, %v", found, err)
	}
	first, second := found.Matches[0], found.Matches[1]
	if want := fmt.Sprintf("[match at cursor %d, in command 2]\n9\nerror\n11\n[match at cursor %d, in command 2]\n14\nerror\n16\n", first.Cursor, second.Cursor); found.Output != want {
		t.Errorf("got %q, want %q", found.Output, want)
	}
	if got := d.tail(TailOptions{Command: 2, Since: &second.Cursor, MaxLines: 2}); got.Output != "error\n16\n" || !got.More {
		t.Errorf("from the second match: %+v", got)
	}

	var followed strings.Builder
	for reply, err := range d.Follow(t.Context(), TailOptions{Command: -1, Last: 1}) {
		if followed.WriteString(d.must(reply, err).Output); followed.String() == "20\n" {
			d.release()
		}
	}
	if reply := d.wait(WaitOptions{}); followed.String() != "20\nlast\n" || !strings.HasPrefix(reply.Output, "1\n2\n") {
		t.Errorf("followed %q, and then the reply was %q", followed.String(), reply.Output)
	}
	for number, cause := range map[CommandNumber]string{3: "has 1 to 2", -3: "no command -3"} {
		if _, err := d.Tail(TailOptions{Command: number}); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("command %d: %v", number, err)
		}
	}
}

func TestAnAnswerTypedAheadIsNotTakenForTheNextCommand(t *testing.T) {
	d := drive(t, cleanShell(t, "dash"))
	d.run("mkfifo gate", "", 0)
	d.sendUntil("echo started; cat gate; read password", "started\n")
	d.start("hunter2")
	d.start("echo next")
	d.release()
	if d.finished(d.wait(WaitOptions{}), "next\n", 0); slices.Contains(d.commandTexts(), "hunter2") {
		t.Errorf("got %q", d.commandTexts())
	}
}

func TestHistoryHasWhatKeysRecalled(t *testing.T) {
	t.Parallel()
	needProbe(t)
	for name, test := range map[string]struct {
		shell string
		keys  []string
		want  string
	}{
		"a search":             {"bash", []string{"C-r", "a", "l", "Enter"}, "alpha"},
		"a search and more":    {"bash", []string{"C-r", "a", "l", "End", "x", "Enter"}, "alphax"},
		"a cleared screen":     {"bash", []string{"Up", "C-l", "Enter"}, "beta"},
		"a prompt drawn again": {"busybox", []string{"Up", "Enter"}, "beta"},
		"no marks":             {"tcsh", []string{"Up", "Enter"}, "beta"},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "a search" {
				needNewBash(t, "its Readline leaves the line undrawn after a search")
			}
			d := drive(t, cleanShell(t, test.shell))
			d.send("echo alpha")
			d.send("echo beta")
			if reply := d.keys(test.keys...); reply.Output != test.want+"\n" || reply.Command != 3 {
				t.Errorf("got %+v", reply)
			}
			if got := d.commandTexts(); len(got) != 3 || got[2] != "echo "+test.want {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestASecretThatReachesTheShellIsInNoHistory(t *testing.T) {
	t.Parallel()
	needProbe(t)
	for _, shell := range []string{"bash", "zsh", "fish", "dash"} {
		t.Run(shell, func(t *testing.T) {
			d := drive(t, cleanShell(t, shell))
			d.is(d.send("sh -c 'stty -echo; read a; stty echo'"), Secret)
			d.is(d.send("hunter2\nhunter3"), Prompt)
			d.run("echo next", "next\n", 0)
			if got := d.commandTexts(); !slices.Equal(got[1:], []string{"", "echo next"}) {
				t.Errorf("got %q", got)
			}
		})
	}
}
