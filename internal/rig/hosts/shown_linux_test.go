package hosts

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestModelIsShownInstructionsTextAndErrors(t *testing.T) {
	inEachHost(t, func(u *user) {
		c := u.start()
		if shown := c.call("shell", `{"command": "echo '\"你好\"'; exit 3"}`); shown != "\"你好\"\n[exit code: 3]" {
			u.Error("that is not the text alone")
		}
		if !strings.Contains(c.last.body, "never sleep or poll") {
			u.Error("the instructions did not reach the model")
		}
		c.call("pty_open", `{"command": "bash", "name": "work"}`, "[session pty-")
		c.call("pty_send", `{"id": "work", "data": "read -p 'Name? '"}`, "Name?", "[waiting for input")
		c.call("pty_send", `{"id": "none", "data": "x"}`, "NO_SESSION: no session")
	})
}

var (
	// hostsCut matches what each host writes where it has cut a result.
	hostsCut = regexp.MustCompile(`persisted-output|exceeds maximum allowed|Output too large|(chars|characters|tokens) truncated|truncated output|conserve memory`)

	savedResult = regexp.MustCompile(`the whole result in (/[^\]]+)\]`)
	savedOutput = regexp.MustCompile(`full output: (/[^\]]+)\]`)
	jobID       = regexp.MustCompile(`job-\w+`)
	searchHint  = regexp.MustCompile(`pty_tail command=(\d+) grep=`)
	readHint    = regexp.MustCompile(`pty_tail since=(\d+)\]`)

	// floodWords have one, three and four bytes to a character, and what JSON escapes.
	floodWords = []string{"line", "编译输出的一行", "😀😀😀", `"\"`}
)

// wantUncut fails if the host has cut what the model was shown, or could have.
func (c *conversation) wantUncut(shown string) {
	c.Helper()
	if cut := hostsCut.FindString(shown); cut != "" || len(shown) > c.host.cap || strings.ContainsRune(shown, '\uFFFD') {
		c.Errorf("%d bytes, with a cap of %d, were cut: %q", len(shown), c.host.cap, cut)
	}
}

// callUncut is call for a result that the tool itself must fit to the cap.
func (c *conversation) callUncut(tool, input string, want ...string) string {
	c.Helper()
	shown := c.call(tool, input, want...)
	c.wantUncut(shown)
	if savedResult.MatchString(shown) {
		c.Error("the tool went over the cap, and the server had to cut its text")
	}
	return shown
}

// find returns the last group of a pattern that must match.
func (c *conversation) find(pattern *regexp.Regexp, shown string) string {
	c.Helper()
	found := pattern.FindStringSubmatch(shown)
	if found == nil {
		c.Fatalf("that lacks %s", pattern)
	}
	return found[len(found)-1]
}

// writeFlood writes the script flood, and returns the last line that it prints.
func (u *user) writeFlood(word string) string {
	u.Helper()
	u.write(filepath.Join(u.dir, "flood"), fmt.Sprintf("seq -f '%s %%g out' 20000; seq -f '%[1]s %%g err' 20000 >&2; exit 3", word))
	return word + " 20000 err\n"
}

func TestCommandsFloodArrivesWithItsExitCodeAndAWayToTheRest(t *testing.T) {
	inEachHost(t, func(u *user) {
		c := u.start()
		for _, word := range floodWords {
			want := []string{u.writeFlood(word), "[exit code: 3]", "full output: /"}
			ran := c.callUncut("shell", `{"command": "sh flood"}`, want...)
			job := c.find(jobID, c.call("shell", `{"command": "sh flood", "run_in_background": true}`))
			read := c.callUncut("job_output", `{"id": "`+job+`", "timeoutMs": 40000}`, want...)

			for _, shown := range []string{ran, read} {
				var files []string
				for _, found := range savedOutput.FindAllStringSubmatch(shown, -1) {
					files = append(files, found[1])
				}
				c.call("shell", `{"command": "grep -h ' 10000 ' `+strings.Join(files, " ")+`"}`, word+" 10000 out\n"+word+" 10000 err\n")
			}
		}
	})
}

func TestSessionsFloodArrivesWithItsExitCodeAndAWayToTheRest(t *testing.T) {
	inEachHost(t, func(u *user) {
		c := u.start()
		c.call("pty_open", `{"command": "bash", "name": "work"}`, "[session pty-")
		for _, word := range floodWords {
			want := []string{word + " 1 out\n", u.writeFlood(word), "[exit code: 3]"}
			shown := c.callUncut("pty_send", `{"id": "work", "data": "sh flood"}`, want...)
			c.call("pty_tail", `{"id": "work", "grep": " 15000 err", "command": `+c.find(searchHint, shown)+`}`, word+" 15000 err")
			c.callUncut("pty_tail", `{"id": "work", "lines": 40000, "since": `+c.find(readHint, shown)+`}`, word+" 300 out\n")

			// A model that asks for more than fits gets what does.
			if shown = c.callUncut("pty_send", `{"id": "work", "data": "sh flood", "maxBytes": 1000000}`, want...); len(shown) < u.host.output*3/4 {
				u.Error("that is far less than fits")
			}
		}
	})
}

func TestOutputJustWithinTheCapArrivesWhole(t *testing.T) {
	inEachHost(t, func(u *user) {
		c := u.start()
		c.call("pty_open", `{"command": "bash", "name": "work"}`, "[session pty-")
		for _, word := range floodWords {
			var text strings.Builder
			for n := 0; text.Len() < u.host.output; n++ {
				fmt.Fprintln(&text, strings.Repeat(word, 4), n)
			}
			u.write(filepath.Join(u.dir, "text"), text.String())
			want := text.String() + "[exit code: 0]"
			if c.call("shell", `{"command": "cat text"}`) != want || c.call("pty_send", `{"id": "work", "data": "cat text"}`) != want {
				u.Errorf("that is not the %d bytes that were printed", text.Len())
			}
		}
	})
}

// A screen is bounded only by max_output_bytes, so this fills the cap to the server's own limit.
func TestLargeScreenFillsTheCapAndIsNotCutByTheHost(t *testing.T) {
	inEachHost(t, func(u *user) {
		c := u.start()
		c.call("pty_open", `{"command": "bash", "name": "work"}`, "[session pty-")
		c.call("pty_resize", `{"id": "work", "cols": 250, "rows": 280}`)
		for _, row := range []string{strings.Repeat("x", 200), strings.Repeat("编", 66)} {
			c.call("pty_send", `{"id": "work", "data": "seq -f '`+row+` %g' 280"}`, "[exit code: 0]")
			shown := c.call("pty_screen", `{"id": "work"}`, row+" 280\n")
			c.wantUncut(shown)
			c.call("shell", `{"command": "grep ' 120$' `+c.find(savedResult, shown)+`"}`, row+" 120\n")
		}
	})
}

func TestWhatIsStillTooLongIsSavedUntilTheHostExits(t *testing.T) {
	inEachHost(t, func(u *user) {
		c := u.start()
		// An error repeats the name of a field that it does not know.
		shown := c.call("pty_list", `{"`+strings.Repeat("x", 60_000)+`": 1}`)
		if u.host.program == "gemini" { // It puts the call's arguments before an error.
			_, shown, _ = strings.Cut(shown, "with response:")
		}
		c.wantUncut(shown)
		saved := c.find(savedResult, shown)
		c.call("shell", `{"command": "head -c 20 `+saved+`"}`, "INVALID_ARGS")
		c.end()
		if _, err := os.Stat(saved); err == nil {
			u.Errorf("%s is still there", saved)
		}
	})
}

func TestModelIsToldOfASandboxDenial(t *testing.T) {
	inEachHost(t, func(u *user) {
		u.configure(`sandbox = "read-only"`)
		c := u.start()
		const denied = "[sandbox: access was probably denied by read-only"
		c.call("shell", `{"command": "touch made"}`, denied, "[exit code: 1]")
		c.call("pty_open", `{"command": "bash", "name": "work"}`, "[session pty-")
		c.call("pty_send", `{"id": "work", "data": "touch made"}`, denied, "[exit code: 1]")
	})
}
