package trial

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// A task is done through the tools alone, as a model in Claude Code would be shown them.
// With -v, each logs the cost that docs/mcp.md gives.
type task struct {
	*tool
	client *mcpClient
	calls  int
	text   strings.Builder // of the calls and their results
}

func newTask(t *testing.T, programs ...string) *task {
	t.Helper()
	t.Parallel()
	for _, program := range programs {
		testenv.Need(t, program)
	}
	p := newPtyctl(t)
	p.env = append(p.env, "SHELL="+testenv.Need(t, "bash"))
	return &task{tool: p, client: p.mcp("claude-code", "--owner", "agent")}
}

// call makes a call whose result must match a pattern, and returns the last group.
func (k *task) call(tool, arguments, pattern string) string {
	k.t.Helper()
	var result struct{ Content []struct{ Text string } }
	k.client.call(tool, arguments, &result)
	text := result.Content[0].Text
	k.calls++
	k.text.WriteString(tool + arguments + "\n" + text + "\n")
	groups := regexp.MustCompile("(?s)" + pattern).FindStringSubmatch(text)
	if groups == nil {
		k.t.Fatalf("%s %s gave no match for %s:\n%s", tool, arguments, pattern, text)
	}
	return groups[len(groups)-1]
}

func (k *task) write(name, content string) {
	if err := os.WriteFile(filepath.Join(k.home, name), []byte(content), 0o600); err != nil {
		k.t.Fatal(err)
	}
}

func (k *task) costsUnder(limit int) {
	k.t.Helper()
	cost := tokens(k.t, k.text.String())
	if k.t.Logf("%d calls, %d tokens", k.calls, cost); cost >= limit {
		k.t.Errorf("that is not under %d:\n%s", limit, k.text.String())
	}
}

// tokens counts those of a text in o200k_base.
func tokens(t testing.TB, text string) int {
	t.Helper()
	module := filepath.Join(os.Getenv("NODE_PATH"), "gpt-tokenizer")
	if _, err := os.Stat(module); err != nil {
		testenv.Missing(t, "the npm package gpt-tokenizer is not in the folder that NODE_PATH names")
	}
	const script = `process.stdout.write(String(require(process.argv[1]).encode(require("fs").readFileSync(0, "utf8")).length))`
	cmd := exec.Command(testenv.Need(t, "node"), "-e", script, filepath.Join(module, "cjs/encoding/o200k_base"))
	cmd.Stdin = strings.NewReader(text)
	out, _ := cmd.CombinedOutput()
	count, err := strconv.Atoi(string(out))
	if err != nil {
		t.Fatalf("%s", out)
	}
	return count
}

func TestTaskToolList(t *testing.T) {
	k := newTask(t, "ssh")
	var list json.RawMessage
	k.client.request("tools/list", "{}", &list)
	k.text.Write(list)
	k.costsUnder(2600)
}

func TestTaskFindTheErrorInALongBuild(t *testing.T) {
	k := newTask(t, "make", "gcc")
	k.write("parse.c", "int parse(void) {\n\treturn depth + 1;\n}\n")
	k.write("Makefile", "all: before parse.o after\n"+
		"before:\n\t@seq -f 'CC      drivers/net/ethernet/unit_%g.o' 31000\n"+
		"after:\n\t@seq -f 'CC      lib/crypto/unit_%g.o' 19000\n")
	search := k.call("pty_open", `{"name":"build","command":"make -k"}`, `search it with pty_tail since=(\d+) grep=REGEX`)
	k.call("pty_tail", `{"id":"build","since":`+search+`,"grep":"error","context":3}`, `parse.c:2:\d+: error: .depth. undeclared.*return depth \+ 1`)
	k.costsUnder(4000)
}

func TestTaskRunTestsBesideADevServer(t *testing.T) {
	k := newTask(t, "python3")
	k.write("index.html", "你好")
	k.write("test_site.py", `import os, unittest, urllib.request
class Site(unittest.TestCase):
    def test_greets(self):
        page = urllib.request.urlopen("http://127.0.0.1:" + os.environ["PORT"])
        self.assertEqual(page.read().decode(), "你好")
`)
	port := k.call("pty_open", `{"name":"server","command":"python3 -m http.server 0 --bind 127.0.0.1","until":"port \\d+ "}`, `port (\d+) `)
	k.call("shell", `{"command":"PORT=`+port+` python3 -m unittest"}`, `Ran 1 test.*OK\n\[exit code: 0\]$`)
	k.call("pty_wait", `{"id":"server","until":"GET.*"}`, `"GET / HTTP/1.1" 200.*\[still running\]$`)
	k.call("pty_close", `{"id":"server"}`, `closed`)
	k.costsUnder(500)
}

func TestTaskChooseInAMenuByArrows(t *testing.T) {
	k := newTask(t, "whiptail")
	k.call("pty_open", `{"name":"menu","command":"whiptail --menu 'Deploy to' 12 40 3 dev Laptop staging Shared prod Live 2>choice; cat choice"}`,
		`highlighted: .*"dev Laptop"`)
	k.call("pty_send", `{"id":"menu","keys":["Down"]}`, `^\[full screen, with the same text.*highlighted: .*"staging Shared"`)
	k.call("pty_send", `{"id":"menu","keys":["Enter"],"until":"staging$"}`, `^staging\n`)
	k.costsUnder(1000)
}

func TestTaskEditAFileInVim(t *testing.T) {
	k := newTask(t, "vim")
	var lines strings.Builder
	for i := range 30 {
		lines.WriteString("worker_" + strconv.Itoa(i) + " = idle # waits for the queue\n")
	}
	config := lines.String()
	k.write("workers.conf", config)
	k.call("pty_open", `{"name":"vim","command":"vim workers.conf","until":"worker_29"}`, `worker_29.*\[full screen\]`)
	k.call("pty_send", `{"id":"vim","data":"/worker_12"}`, `^row .*cursor: row 12, col 0`)
	k.call("pty_send", `{"id":"vim","data":"2wcw忙碌","keys":["Escape"],"until":"忙碌"}`, `^row 12: worker_12 = 忙碌 #`)
	k.call("pty_send", `{"id":"vim","keys":[":wq","Enter"]}`, `\[exit code: 0\]$`)
	if saved, err := os.ReadFile(filepath.Join(k.home, "workers.conf")); string(saved) != strings.Replace(config, "12 = idle", "12 = 忙碌", 1) {
		t.Errorf("the file has %q: %v", saved, err)
	}
	k.costsUnder(1000)
}

func TestTaskDebugACrashInGDB(t *testing.T) {
	k := newTask(t, "gcc", "gdb")
	k.write("crash.c", "int first(int *list) { return *list; }\nint main(void) { return first(0); }\n")
	k.call("pty_open", `{"name":"gdb","command":"gcc -g crash.c && gdb -q a.out","until":"\\(gdb\\)"}`, `\(gdb\)`)
	k.call("pty_send", `{"id":"gdb","data":"run"}`, `SIGSEGV.*waiting for input\]$`)
	k.call("pty_send", `{"id":"gdb","data":"bt"}`, `first \(list=0x0\).*main \(\) at crash.c:2`)
	k.call("pty_close", `{"id":"gdb"}`, `closed`)
	k.costsUnder(1000)
}

func TestTaskLetThePersonTypeAPassphrase(t *testing.T) {
	k := newTask(t, "ssh-keygen")
	k.call("pty_open", `{"name":"key","command":"ssh-keygen -q -t ed25519 -f key && echo made"}`, `Enter passphrase.*as for a password`)
	k.run("send", "key", "correct horse", "--owner", "agent")
	k.run("send", "key", "correct horse", "--owner", "agent", "--no-wait")
	k.call("pty_wait", `{"id":"key","answered":true}`, `made\n.*\[exit code: 0\]$`)
	k.costsUnder(500)
}
