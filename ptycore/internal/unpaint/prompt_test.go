package unpaint

import (
	"regexp"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/spawn"
)

func oldConsole(cmd bool) *Filter {
	return New(Options{Size: spawn.Size{Cols: 60, Rows: 10}, Console: &Console{Before24H2: true}, Cmd: cmd})
}

func doneIn(folder string) string { return markStart + "D;0;ptyctl=N;cwd=" + folder + "\a" }

// shown leaves out what a reply does: prompts, echoes and marks.
func shown(log string) string {
	log = regexp.MustCompile(`(?s)^.*?133;C[^\a]*\a`).ReplaceAllString(log, "")
	log = regexp.MustCompile(`(?s)\x1b]133;D.*?133;C[^\a]*\a`).ReplaceAllString(log, "")
	log = regexp.MustCompile(`(?s)\x1b]133;D.*?133;B[^\a]*\a`).ReplaceAllString(log, "")
	return strings.ReplaceAll(log, "\r\n", "\n")
}

func TestOutputIsNotTakenForAPrompt(t *testing.T) {
	// A step's text is the output and the prompt, which come in one frame.
	type step struct{ command, folder, text, want string }
	for name, test := range map[string]struct {
		first string
		steps []step
	}{
		"a greeting again": {"v20\n$ ", []step{
			{"node -v", "/a", "v20\n$ ", "v20\n"}, {"node -v", "/a", "v20\n$ ", "v20\n"}, {"node --version", "/a", "v20\n$ ", "v20\n"},
		}},
		"a greeting and folders": {"Welcome\n$ ", []step{
			{"cd /usr; pwd", "/usr", "/usr\n$ ", "/usr\n"}, {"cd /lib; pwd", "/lib", "/lib\n$ ", "/lib\n"}, {"pwd", "/lib", "/lib\n$ ", "/lib\n"},
		}},
		"a prompt's first line, once known": {"me /a\n$ ", []step{
			{"x", "/a", "me /a\n$ ", "me /a\n"}, {"cd /b", "/b", "me /b\n$ ", "me /b\n"}, {"z", "/b", "me /b\nme /b\n$ ", "me /b\n"},
		}},
		"a prompt's empty line": {"\nme\n$ ", []step{
			{"x", "/a", "abc\nme\n$ ", "abc\nme\n"}, {"y", "/a", "\nme\n$ ", "\nme\n"}, {"z", "/a", "\nme\n$ ", ""},
		}},
		"unfinished lines": {"$ ", []step{
			{"x", "/a", "200$ ", "200"}, {"y", "/a", "200$ ", "200"}, {"z", "/a", "(none)$ ", "(none)"}, {"cd /usr; v", "/usr", "v1.2$ ", "v1.2"},
		}},
		"one before a path":      {"/a$ ", []step{{"cd /usr; v", "/usr", "v1.2/usr$ ", "v1.2"}, {"cd; v", "/home/me", "v1.2~$ ", "v1.2"}}},
		"one before a name":      {"a$ ", []step{{"cd /usr/lib; v", "/usr/lib", "v1.2lib$ ", "v1.2"}}},
		"one before a clock":     {"09:59 $ ", []step{{"x", "/a", "20010:00 $ ", "200"}}},
		"one before a counter":   {"[9] $ ", []step{{"x", "/a", "200[10] $ ", "200"}}},
		"one like a prompt":      {"me@pc:a$ ", []step{{"cd /b; x", "/b", "me@pc.orgme@pc:b$ ", "me@pc.org"}}},
		"one before another":     {"$ ", []step{{"x", "/a", "abcnew> ", "abcnew> "}, {"y", "/a", "new> ", ""}}},
		"an environment is left": {"(venv) $ ", []step{{"deactivate", "/a", "$ ", ""}}},
		"a manual, then another": {"$ ", []step{{"x", "/a", "Usage:\n$ make\nend\nnew> ", "Usage:\n$ make\nend\nnew> "}}},
	} {
		f, lines := oldConsole(false), strings.NewReplacer("\n", "\r\n")
		filtered(f, doneIn("/a")+"{A}{B}"+lines.Replace(test.first))
		for i, step := range test.steps {
			f.Input([]byte(step.command + "\r"))
			if got := shown(filtered(f, "{C}"+doneIn(step.folder)+"{A}{B}"+lines.Replace(step.command+"\n"+step.text))); got != step.want {
				t.Errorf("%s, step %d: got %q, want %q", name, i, got, step.want)
			}
		}
	}
}

func TestAPromptsLastLineMayComeAFrameLate(t *testing.T) {
	f := oldConsole(false)
	filtered(f, "{D}{A}{B}me\r\n$ ")
	for _, command := range []string{"x", "y"} {
		f.Input([]byte(command + "\r"))
		filtered(f, "{C}{D}{A}{B}"+command+"\r\nme\r\n$ ")
	}
	f.Input([]byte("z\r"))
	log := string(f.Write([]byte(marks.Replace("{C}{D}{A}z\r\nout\r\nme\r"))))
	log += string(f.Flush())
	if got := shown(log + filtered(f, "{B}\n$ ")); got != "out\n" {
		t.Errorf("got %q", got)
	}
}

func TestZshAsksForMoreThoughItsMarkIsKeptBack(t *testing.T) {
	f := oldConsole(false)
	filtered(f, "{D}{A}{Z}"+markStart+"B;ptyctl=N;shell=zsh;exec\a$ ")
	f.Input([]byte("echo 'a\r"))
	if got := filtered(f, "{A}{Z}echo 'a\r\nquote> "); !strings.HasSuffix(got, marks.Replace("quote> {Z}{M}")) {
		t.Errorf("got %q", got)
	}
	f.Input([]byte("b'\r"))
	if got := filtered(f, "{M}b'\r\n"); strings.Contains(got, marks.Replace("{M}")) {
		t.Errorf("the mark came twice: %q", got)
	}
}

func TestOnlyItsEchoShowsAPromptThatWasTypedAheadOf(t *testing.T) {
	const command = "{C}{D}{A}{B}"
	for name, test := range map[string]struct{ typed, frame, want string }{
		"a manual":       {"a\rb\r", command + command + "a\r\nUsage:\r\n$ make\r\nend\r\n$ b\r\n2\r\n$ ", "Usage:\n$ make\nend\n2\n"},
		"two commands":   {"a\rb\rc\r", command + command + command + "a\r\n1\r\n$ b\r\n2\r\n$ c\r\n3\r\n$ ", "1\n2\n3\n"},
		"a recalled one": {"a\r\x1b[A\r", command + command + "a\r\n1\r\n$ a\r\n2\r\n$ ", "1\n$ a\n2\n"},
		"a late start":   {"a\r\x1b[A\r", command + "a\r\n1\r\n$ a\r\n" + command + "2\r\n$ ", "1\n$ a\n2\n"},
	} {
		f := oldConsole(false)
		filtered(f, "{D}{A}{B}$ ")
		f.Input([]byte(test.typed))
		if got := shown(filtered(f, test.frame)); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestABatchFilesPromptsLoseTheirMarks(t *testing.T) {
	for name, text := range map[string]string{
		"another folder":           `C:\sub>make` + "\r\n",
		"a question in it":         `C:\sub>pause` + "\r\nPress any key to continue . . . ",
		"one with the same sign":   `C:\sub>ask` + "\r\nName>",
		"another prompt":           "[build] make\r\n",
		"the greeting's last line": "(c) Microsoft\r\n\r\n" + `C:\sub>make` + "\r\n",
	} {
		f := oldConsole(true)
		filtered(f, doneIn(`C:\`)+"{B}(c) Microsoft\r\n\r\n"+`C:\>`)
		f.Input([]byte("a.bat\r"))
		if got := filtered(f, "a.bat\r\n", doneIn(`C:\sub`)+"{B}\r\n"+text); got != "a.bat\r\n\r\n"+text {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestCmdsGreetingIsNoPartOfItsPrompt(t *testing.T) {
	const notice = "(c) Microsoft\r\n"
	f := oldConsole(true)
	filtered(f, "{D}{B}"+notice+"\r\n"+`C:\>`)
	f.Input([]byte("type f\r"))
	if got := filtered(f, "type f\r\n", "{D}{B}"+notice+"\r\n"+`C:\>`); got != marks.Replace("type f\r\n"+notice+"{D}\r\n"+`C:\>{B}`) {
		t.Errorf("got %q", got)
	}
}
