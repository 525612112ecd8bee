//go:build unix

package harness_test

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/ptycore"
)

// matches checks a result against a pattern, and returns the groups.
func (a agent) matches(tool, input, pattern string) []string {
	a.t.Helper()
	text := a.call(tool, input)
	groups := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if groups == nil {
		a.t.Fatalf("%s %s = %q, want a match for %s", tool, input, text, pattern)
	}
	return groups
}

func TestCutReplyIsAnExcerptThatLeadsToTheRest(t *testing.T) {
	m := newModel(t)
	m.call("pty_send", `{"id": "sh", "data": "echo 错误 of an earlier command"}`)
	cut := m.matches("pty_send", `{"id": "sh", "data": "seq 50000 | sed 's/^31337$/错误/'; (exit 2)"}`,
		`(?s)^1\n.*\n(\d+)\n\[\.\.\. \d+ bytes omitted \.\.\.\]\n.*\n50000\n.*since=(\d+)\]\n.*pty_tail command=2 grep=REGEX context=3\]\n\[exit code: 2\]$`)
	if len(cut[0]) > 4<<10 {
		t.Errorf("the excerpt has %d bytes", len(cut[0]))
	}
	last, _ := strconv.Atoi(cut[1])
	m.matches("pty_tail", `{"id": "sh", "lines": 1, "since": `+cut[2]+`}`, fmt.Sprintf(`^%d\n\[more follows`, last+1))
	m.matches("pty_tail", `{"id": "sh", "command": 2, "grep": "错误", "context": 1}`, `^\[match .*\]\n31336\n错误\n31338\n\[exit code: 2\]$`)
	m.want("pty_tail", `{"id": "sh", "command": 1}`, "错误 of an earlier command\n[exit code: 0]")
	m.want("pty_tail", `{"id": "sh", "grep": "warning"}`, "[no line matches]\n[at the prompt]")
	m.want("pty_tail", `{"id": "sh", "command": -1, "grep": "warning"}`, "[no line matches]\n[command 2]\n[exit code: 2]")
	m.matches("pty_history", `{"id": "sh", "last": 1}`, `^2: "seq 50000 .*" ended with code 2, \S+, \d+ bytes of output\n\[pty_tail`)
}

func TestMarkersHoldForTheValue(t *testing.T) {
	result, err := newModel(t).try("pty_send", `{"id": "sh", "data": "seq 100000"}`)
	if err != nil {
		t.Fatal(err)
	}
	gap := result.Value.(ptycore.Reply).Omitted
	if want := fmt.Sprintf("%d bytes in the middle with pty_tail since=%d]", gap.Bytes, gap.Cursor); strings.Count(result.Markers, "since=") != 1 ||
		!strings.Contains(result.Markers, want) || strings.Contains(result.Text, want) {
		t.Errorf("for %+v, the markers are %s", gap, result.Markers)
	}
}

func TestOneLongLineIsCutWithin(t *testing.T) {
	m := newModel(t)
	m.matches("pty_send", `{"id": "sh", "data": "echo START $(yes 中文 | head -30000) END"}`,
		`^START( 中文){99}[^\n\x{fffd}]*\n\[\.\.\. .*\]\n[^\n\x{fffd}]*( 中文){99} END\n.*\n\[it is the output of command 1;`)
}

func TestEveryToolKeepsWithinTheCallersLimit(t *testing.T) {
	m := newModel(t)
	const limit, markers = 5000, 2 << 10
	m.MaxOutput = limit
	const flood = `"yes 中文的一行 | head -9999; yes 错误 | head -9999 >&2"`
	m.call("exec", `{"run_in_background": true, "command": `+flood+`}`)
	job := (<-m.ended).JobID
	for _, call := range [][2]string{
		{"job_output", `{"id": "` + job + `"}`},
		{"shell", `{"maxBytes": 999999, "command": ` + flood + `}`},
		{"shell", `{"maxBytes": 999999, "session": "kept", "command": ` + flood + `}`},
		{"shell", `{"maxBytes": 999999, "send": ["y"], "command": ` + flood + `}`},
		{"pty_open", `{"command": ` + flood + `}`},
		{"pty_send", `{"id": "sh", "maxBytes": 999999, "data": ` + flood + `}`},
		{"pty_tail", `{"id": "sh", "command": 1, "lines": 99999}`},
		{"pty_tail", `{"id": "sh", "grep": "错", "lines": 99999, "context": 5}`},
	} {
		if text := m.call(call[0], call[1]); len(text) > limit+markers || len(text) < limit/3 {
			t.Errorf("%s %s gave %d bytes", call[0], call[1], len(text))
		}
	}
}

func TestShellSavesWhatMaxBytesCuts(t *testing.T) {
	m := newModel(t)
	path := m.matches("shell", `{"command": "seq 100; echo oops >&2", "cwd": "/", "maxBytes": 20}`,
		`(?s)^.{0,15}100\n\[stderr\]\noops\n\[output truncated; full output: (\S+)\]`)[1]
	if whole, err := os.ReadFile(path); strings.Count(string(whole), "\n") != 100 {
		t.Errorf("the file has %q: %v", whole, err)
	}
	m.want("shell", `{"command": "pwd", "cwd": "/"}`, "/\n[exit code: 0]")
	m.wantRefusal("shell", `{"command": "pwd", "cwd": "/", "workdir": "/usr"}`, "INVALID_ARGS", "another name")
}

func TestOpenWaitsForAMatchWhichAWaitThenKnows(t *testing.T) {
	m := newModel(t)
	m.sees("pty_open", `{"name": "srv", "command": "echo building; sleep 0.1; echo listening; exec sleep 300", "until": "listen"}`,
		"building\nlistening\n[session ID: echo]\n[matched]\n[still running]")
	m.matches("pty_wait", `{"id": "srv", "until": "listening"}`, `^\[matched\]\n\[the match is in output that you were shown before`)
	m.matches("pty_wait", `{"id": "srv", "until": "listening", "timeoutMs": 50}`, `^\[until did not match\]\n\[timed out`)
	m.wantRefusal("pty_open", `{"name": "bad", "until": "("}`, "INVALID_ARGS", "until")
	m.want("pty_close", `{"id": "bad"}`, "[no such session]")
}

// menu moves a choice in reverse video at each key, on the alternate screen if it has an argument.
const menu = `#!/bin/bash
[ "$1" ] && printf '\033[?1049h\033[H'
echo 'Pick a fruit, with any key to move down and Enter to choose'
fruits=(apple 香蕉 cherry)
for ((n = 0; ; n++)); do
	for i in 0 1 2; do
		if ((i == n % 3)); then printf '\033[7m%s\033[m\n' "${fruits[i]}"; else printf '%s\n' "${fruits[i]}"; fi
	done
	((n == 2)) && printf 'the last\r'
	read -rsn1 key; [ "$key" ] || break
	printf '\033[3A'
done
[ "$1" ] && printf '\033[?1049l'
echo "${fruits[n % 3]} it is"
`

func TestFullScreenComesWholeAndThenAsItsChanges(t *testing.T) {
	m := newModel(t)
	m.write("menu", menu)
	const whole, key = "Pick a fruit, with any key to move down and Enter to choose\napple\n香蕉\ncherry\n", `{"id": "sh", "keys": ["j"]}`
	const end = "\n[cursor: row 4, col 0]\n[waiting for input]"
	m.want("pty_send", `{"id": "sh", "data": "bash menu full"}`, whole+"[full screen]\n[highlighted: \"apple\" in row 1]"+end)
	m.want("pty_send", key, "[full screen, with the same text as before]\n[highlighted: \"香蕉\" in row 2]"+end)
	m.want("pty_send", key,
		"row 4: the last\n[full screen, of which only the rows that changed; pty_screen shows it all]\n[highlighted: \"cherry\" in row 3]"+end)
	m.Conversation = "after a restart"
	m.want("pty_send", key, whole+"the last\n[full screen]\n[highlighted: \"apple\" in row 1]"+end)
	m.matches("pty_screen", `{"id": "sh"}`, `\[highlighted: "apple" in row 1\]`)
	m.want("pty_send", `{"id": "sh", "keys": ["Enter"]}`, "apple it is\n[exit code: 0]")
}

func TestMenuAmongOtherOutputSaysWhatIsHighlighted(t *testing.T) {
	m := newModel(t)
	m.write("menu", menu)
	m.matches("pty_send", `{"id": "sh", "data": "bash menu"}`, `\[highlighted: "apple"\]`)
	m.matches("pty_send", `{"id": "sh", "keys": ["j"]}`, `\[highlighted: "香蕉"\]`)
}

func TestKeysThatCanOnlyBeTextAreTyped(t *testing.T) {
	m := newModel(t)
	m.want("pty_send", `{"id": "sh", "keys": ["/bin/echo 你好", "Enter"]}`, "你好\n[exit code: 0]")
	m.wantRefusal("pty_send", `{"id": "sh", "keys": ["Carriage"]}`, "INVALID_ARGS", "put it in data")
}
