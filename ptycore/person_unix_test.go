//go:build unix

package ptycore

import (
	"errors"
	"strings"
	"testing"
)

func (d *driver) refuses(text string) {
	d.t.Helper()
	if reply, err := d.Send(d.t.Context(), text, SendOptions{}); !errors.Is(err, ErrPersonTyping) {
		d.t.Fatalf("got %+v, %v; want a refusal", reply, err)
	}
}

func TestASendIsNotJoinedToAPersonsLine(t *testing.T) {
	t.Parallel()
	for _, shell := range scenarioShells {
		t.Run(shell, func(t *testing.T) {
			d := drive(t, cleanShell(t, shell))
			d.is(d.wait(WaitOptions{}), Prompt)
			d.typeKeys("ab")
			d.refuses("echo agent")
			d.refuses("")
			d.typeKeys("\x7f", "\x7f")
			d.run("echo erased", "erased\n", 0)

			d.typeKeys("echo half")
			d.refuses("echo agent")
			d.finished(d.keys("Enter"), "half\n", 0)

			d.typeKeys("given up")
			d.refuses("echo agent")
			d.is(d.keys(discardKey(shell)), Prompt)
			d.run("echo free", "free\n", 0)
		})
	}
}

func TestAPersonsLineElsewhereThanAtAFreshPrompt(t *testing.T) {
	t.Parallel()
	needProbe(t)
	for name, test := range map[string]struct {
		before  string
		strokes []string
		refused bool
	}{
		"recalled from the history": {"true", []string{"\x1b[A"}, true},
		"a search of the history":   {"true", []string{"\x12"}, true},
		"an unfinished command":     {"true", []string{"for i in 1; do", "\r"}, true},
		"a paste":                   {"true", []string{"\x1b[200~a\rb\r\x1b[201~"}, true},
		"half a password":           {"read -sp 'Password: '", []string{"hun"}, true},
		"half an answer":            {"read -ep 'Name: '", []string{"ad"}, true},
		"a line killed":             {"true", []string{"abc def", "\x17", "\x17"}, false},
		"a cursor key":              {"true", []string{"\x1b[D"}, false},
		"a key that a program took": {"read -rsn1", []string{"q"}, false},
		"keys in a full screen":     {"tput smcup; read -rsn9", []string{"jj"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			d := drive(t, cleanShell(t, "bash"))
			d.send(test.before)
			d.typeKeys(test.strokes...)
			d.waitUntilReading(t.Context(), patience)
			if _, err := d.Send(t.Context(), "true", SendOptions{}); errors.Is(err, ErrPersonTyping) != test.refused {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestWhatAPersonTypesAheadIsTheirs(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "dash"} {
		t.Run(shell, func(t *testing.T) {
			d := drive(t, cleanShell(t, shell))
			d.run("mkfifo gate", "", 0)
			first := d.sendAside("sh -c 'echo started; cat gate; exit 3'")
			if err := d.Type(t.Context(), []byte("sh -c 'exit 4'\recho ha")); err != nil {
				t.Fatal(err)
			}
			if _, err := d.Send(t.Context(), "true", SendOptions{WaitOptions: WaitOptions{NoWait: true}}); !errors.Is(err, ErrPersonTyping) {
				t.Errorf("typing ahead gave %v", err)
			}
			d.release()
			if reply := <-first; *reply.Status.ExitCode != 3 || reply.Command != 2 {
				t.Errorf("got %+v", reply)
			}
			d.ran(3)
			d.refuses("echo agent")
			d.typeKeys("lf\r")
			d.ran(4)
			if history := d.history(); history[2].Text != "sh -c 'exit 4'" || history[2].By != "person" || history[3].Text != "echo half" {
				t.Errorf("got %+v", history)
			}
		})
	}
}

func TestAPersonsLineInShellsThatTellLess(t *testing.T) {
	t.Parallel()
	needProbe(t)
	for name, test := range map[string]struct {
		shell, before string
		strokes       []string
	}{
		"no marks":                     {"tcsh", "true", []string{"echo half"}},
		"no marks, recalled":           {"tcsh", "true", []string{"\x1b[A"}},
		"marks in a redrawn prompt":    {"busybox", "true", []string{"\x1b[A"}},
		"a nested shell":               {"bash", "bash --norc", []string{"echo half"}},
		"a search in a nested shell":   {"bash", "bash --norc", []string{"\x12"}},
		"an editor that does not echo": {"bash", "stty -echo", []string{"echo half"}},
	} {
		t.Run(name, func(t *testing.T) {
			d := drive(t, cleanShell(t, test.shell))
			d.send(test.before)
			d.typeKeys(test.strokes...)
			d.refuses("echo agent")
			d.keys("C-c")
			if reply := d.send("echo free"); !strings.HasPrefix(reply.Output, "free\n") {
				t.Errorf("after Ctrl-C: %+v", reply)
			}
		})
	}
}

// discardKey returns a key that gives up a shell's line. fish 3 can miss a Ctrl-C that
// comes while it colours the line.
func discardKey(shell string) string {
	if shell == "fish" {
		return "C-u"
	}
	return "C-c"
}
