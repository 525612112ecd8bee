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
	savedOutput = regexp.MustCompile(`(?:the whole result in|full output:) (/[^\]\s]+)`)
)

// wantUncut fails if the host has cut what the model was shown, or could have.
func (c *conversation) wantUncut(shown string) {
	c.Helper()
	if cut := hostsCut.FindString(shown); cut != "" || len(shown) > c.host.cap || strings.ContainsRune(shown, '\uFFFD') {
		c.Errorf("%d bytes, with a cap of %d, were cut: %q", len(shown), c.host.cap, cut)
	}
}

func TestFloodArrivesWithinTheCapWithItsExitCodeAndAWayToTheRest(t *testing.T) {
	inEachHost(t, func(u *user) {
		c := u.start()
		c.call("pty_open", `{"command": "bash", "name": "work"}`, "[session pty-")
		for _, word := range []string{"line", "编译输出的一行", "😀😀😀", `"\"`} {
			u.write(filepath.Join(u.dir, "flood"), fmt.Sprintf("seq -f '%s %%g out' 20000; seq -f '%[1]s %%g err' 20000 >&2; exit 3", word))
			last := word + " 20000 err\n"

			shown := c.call("shell", `{"command": "sh flood"}`, last, "[exit code: 3]", "full output: /")
			c.wantUncut(shown)
			var files string
			for _, found := range savedOutput.FindAllStringSubmatch(shown, -1) {
				files += " " + found[1]
			}
			c.call("shell", `{"command": "grep -h ' 10000 '`+files+`"}`, word+" 10000 out\n", word+" 10000 err\n")

			c.wantUncut(c.call("pty_send", `{"id": "work", "data": "sh flood"}`, word+" 1 out\n", last, "[exit code: 3]", "pty_tail"))
			c.call("pty_tail", `{"id": "work", "grep": " 15000 err"}`, word+" 15000 err")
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
		saved := savedResult.FindStringSubmatch(shown)
		if saved == nil {
			u.Fatal("that names no file")
		}
		c.call("shell", `{"command": "head -c 20 `+saved[1]+`"}`, "INVALID_ARGS")
		c.end()
		if _, err := os.Stat(saved[1]); err == nil {
			u.Errorf("%s is still there", saved[1])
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
