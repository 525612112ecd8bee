package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

// shell opens a bash that is the agent's, and returns its id.
func (p *tab) shell(name string) string {
	p.t.Helper()
	testenv.Need(p.t, "bash")
	in := api.OpenInput{Preset: "bash", Clean: true, Size: spawn.Size{Cols: 80, Rows: 24}, Setup: api.Setup{Name: name}}
	return agent(p.site, api.Open, in).SessionID
}

// start has the agent start a command, and not wait for it.
func (p *tab) start(id, command string) {
	p.t.Helper()
	var in api.SendInput
	in.ID, in.Data, in.NoWait = id, api.Text(command), true
	agent(p.site, api.Send, in)
}

// turn returns the agent's next reply.
func (p *tab) turn(id string) ptycore.Reply {
	p.t.Helper()
	return agent(p.site, api.WaitTool, api.WaitToolInput{ID: id})
}

// visit clicks on a session, and waits until keys would go to it.
func (p *tab) visit(id string) {
	p.t.Helper()
	p.until(`($("#" + %s).click(), true)`, id) // a row may move from under the mouse
	p.shows("#facts", id)
	p.focusIsOn("#keyboard")
}

// hasRow waits for a row of the screen to be exactly this.
func (p *tab) hasRow(text string) {
	p.t.Helper()
	p.until(`[...$("#rows").children].some((row) => row.textContent.trimEnd() === %s)`, text)
}

func (p *tab) paste(text string) {
	p.t.Helper()
	if got := p.eval(`{ const clipboardData = new DataTransfer(); clipboardData.setData("text/plain", %s);
		return document.activeElement.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true})) }`, text); got != "false" {
		p.t.Fatalf("the page did not take the paste: %s", got)
	}
}

func openTypeReadAndClose(p *tab) {
	p.press("Alt+n")
	p.enter("bsah")
	p.shows("#opener-problem", `unknown preset "bsah"`)
	p.press("Ctrl+a")
	p.enter("bash")
	p.focusIsOn("#keyboard")

	p.enter(`printf '\e[31m%d\e[m\n' $((6*7))`)
	p.hasRow("42")
	p.until(`[...$("#rows").querySelectorAll("span")].some((s) => s.textContent === "42" && s.style.color === "rgb(224, 85, 95)")`)

	p.press("Ctrl+]")
	p.focusIsOn("#sessions")
	p.press("Tab", "Tab", "Tab", "Enter")
	p.shows("#transcript", "\n42\n")
	p.press("Escape")
	p.focusIsOn("#sessions")
	p.press("Enter", "Shift+Tab", "Shift+Tab", "Shift+Tab", "Shift+Tab", "Shift+Tab", "Enter") // past the search and ^C
	p.shows("#closer", "Close bash?")
	p.press("Tab", "Enter")
	p.shows("#empty", "No terminals")
	if _, held := p.host.Usage(); held != 0 {
		p.t.Errorf("%d sessions are left", held)
	}
}

func passwordPromptRises(p *tab) {
	_, asks, last := p.shell("idle"), p.shell("asks"), p.shell("deploy")
	p.start(asks, "read -p 'Go on? '")
	p.shows("[role=option]", "Go on?")
	p.start(last, `read -sp 'Password: ' p; echo "got ${#p}"`)
	p.shows("[role=option]", "deployWants a secret")
	p.shows("[role=option] code", "Password:")
	p.until(`document.title === "(2) ptyctl"`)

	p.press("Home", "Enter")
	p.shows("#name", "deploy")
	p.enter("hunter2")
	p.hasRow("Password: got 7")
	p.shows("[role=option]", "asks")

	p.until(`(document.execCommand("undo"), $("#keyboard").value === "" && localStorage.length + sessionStorage.length === 0)`)
	log := agent(p.site, api.Transcript, api.TranscriptInput{ID: last, Lines: 100}).Text
	if page := p.eval("document.documentElement.outerHTML + location"); strings.Contains(page+log, "hunter2") {
		p.t.Errorf("the password was kept:\n%s\n%s", log, page)
	}
}

func markupStaysText(p *tab) {
	const script, image = "<script>pwned=1</script>", "<img src=x onerror=pwned=1>"
	p.write("page.html", script)
	id := p.shell(image)
	p.start(id, `printf '\e]2;%s\a' "$(<page.html)"; cat page.html; echo; read -p "$(<page.html)"`)
	p.shows("#title", script)
	p.hasRow(script)
	p.shows("[role=option] code", script)
	p.shows("[role=option] strong", image)
	p.shows("#name", image)
	p.click("#show-transcript")
	p.shows("#transcript", "\n"+script+"\n")
	p.until(`!window.pwned && !$("main script, main img")`)
}

func floodLeavesPageResponsive(p *tab) {
	flood, quiet := p.shell("flood"), p.shell("quiet")
	p.start(flood, `yes $'\e[32m洪水\e[m and more'`)
	p.visit(flood)
	p.hasRow("洪水 and more")
	p.visit(quiet)
	p.enter("echo $((6*7))")
	p.hasRow("42")

	p.visit(flood)
	p.click("#show-transcript")
	p.shows("#earlier", "earlier")
	p.until(`$("#transcript-text").textContent.split("\n").length <= 50001`)
	p.click("#show-screen")
	p.press("Ctrl+c")
	p.shows("#status", "Failed with 130")
	p.enter("echo calm")
	p.hasRow("calm")
	p.until(`$("#rows").children.length === 24`)
}

func endlessLineIsRead(p *tab) {
	p.write("line", strings.Repeat("洪水 abc", 45000)+"\n")
	id := p.shell("minified")
	p.start(id, "cat line; echo $((6*7))")
	p.hasRow("42")
	p.click("#show-transcript")
	p.shows("#transcript", "abc\n42\n")
	p.until(`$("#transcript-text").textContent.includes("\n" + "洪水 abc".repeat(45000) + "\n")`)
	p.until(`[...$("#transcript-text").querySelectorAll(".piece")].map((e) => e.textContent.length).sort((a, b) => b - a)[0] === 4000`)
	p.turn(id)
	p.start(id, "echo $((6*8))")
	p.shows("#transcript", "\n48\n")
}

func hiddenCursorIsNotFollowed(p *tab) {
	p.resize(800, 300)
	id := p.shell("top")
	p.start(id, `printf '\e[?25l\e[H\e[2Jheading\e[24;80H'; read -sn1; printf '\e[?25h'; read`)
	p.turn(id)
	p.visit(p.shell("other"))
	p.visit(id)
	p.hasRow("heading")
	p.until(`$("#screen").scrollTop === 0`)
	p.press("x")
	p.until(`$("#screen").scrollTop > 0`)
}

func keysFollowModes(p *tab) {
	id := p.shell("keys")
	p.visit(id)
	for _, tt := range []struct{ modes, length, want string }{
		{``, "15", `^[[A^[[1;5D^I^Wa^Mb.`},
		{`\e[?1;2004h`, "27", `^[OA^[[1;5D^I^W^[[200~a^Mb^[[201~.`},
	} {
		p.start(id, `stty raw -echo; printf '`+tt.modes+`ready `+tt.length+`\r\n'; head -c `+tt.length+` | cat -vt; stty sane; echo`)
		p.hasRow("ready " + tt.length)
		p.press("ArrowUp", "Ctrl+ArrowLeft", "Tab", "Ctrl+w", "Ctrl+=")
		p.paste("a\r\nb")
		p.press(".")
		p.hasRow(tt.want)
		p.turn(id)
	}

	// JSON makes six bytes of each of these.
	p.start(id, `stty raw -echo -iexten; printf 'counting\r\n'; n=$(head -c 1048576 | wc -c); stty sane; echo "got $n"`)
	p.hasRow("counting")
	p.paste(strings.Repeat("\x01", ptycore.MaxInput))
	p.hasRow("got 1048576")
	p.paste(strings.Repeat("x", ptycore.MaxInput+1))
	p.shows("#notice", "at most 1 MiB")
}

func unreadInputIsDropped(p *tab) {
	id := p.shell("deaf")
	p.visit(id)
	p.start(id, "stty raw -echo; echo $((6*7)); sleep 300")
	p.hasRow("42")
	p.eval(`{ const timeout = AbortSignal.timeout.bind(AbortSignal); AbortSignal.timeout = (ms) => (window.asked = ms, timeout(200)) }`)
	p.paste(strings.Repeat("x", ptycore.MaxInput))
	p.shows("#notice", "not reading its input")
	p.until("asked === 15000")
}

func ctrlCOvertakesAPaste(p *tab) {
	id := p.shell("deaf")
	p.visit(id)
	p.start(id, "sh -c 'stty -icanon -echo; echo $((6*7)); exec sleep 300'")
	p.hasRow("42")
	p.paste(strings.Repeat("x", ptycore.MaxInput))
	p.press("Ctrl+c")
	if code, _ := p.turn(id).Status.Code(); code != 130 {
		p.t.Errorf("the exit code is %d", code)
	}
}

func manyWindowsWork(p *tab) {
	id := p.shell("shared")
	p.shows("#rows", "bash-")
	windows := []*tab{p}
	for range 6 {
		windows = append(windows, p.open(p.browser))
		windows[len(windows)-1].shows("#rows", "bash-")
	}
	p.shows("#stale", "Paused")
	p.visit(id)
	p.enter("echo $((6*7))")
	for _, window := range windows {
		window.click("#window")
		window.hasRow("42")
		window.shows("#status", "At a prompt")
	}
}

func chineseAtTheCursor(p *tab) {
	p.visit(p.shell("中文"))
	p.insert("echo ")
	p.shows("#rows", "echo")
	p.do("Input.imeSetComposition", params{"text": "ni hao", "selectionStart": 6, "selectionEnd": 6})
	p.do("Input.dispatchKeyEvent", params{"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}) // the input method's own
	p.until(`{ const box = $("#keyboard"), [a, b] = [box, $("#cursor")].map((e) => e.getBoundingClientRect());
		return box.value === "ni hao" && box.checkVisibility({opacityProperty: true}) && a.x === b.x && a.y === b.y && a.width >= 6 * b.width }`)
	p.insert("你好，世界")
	p.enter("x; echo 0123456789y")
	p.hasRow("你好，世界x")
	p.hasRow("0123456789y")

	p.until(`{ const [a, b] = ["x", "0123456789y"].map((text) =>
			[...$("#rows").querySelectorAll("span")].findLast((s) => s.textContent === text).getBoundingClientRect());
		return Math.abs(a.right - b.right) < 0.5 && !$("#rows").textContent.includes("ni hao") }`)
}

func watchingTakesNothing(p *tab) {
	id := p.shell("build")
	p.start(id, "seq 2500")
	p.hasRow("2500")
	p.click("#show-transcript")
	p.shows("#transcript", "\n2500\n")
	p.until(`$("#transcript-text").textContent.startsWith("502\n")`)
	p.click("#earlier")
	p.shows("#transcript", "seq 2500\n1\n2\n")

	for reader, output := range map[string]string{"wait": p.turn(id).Output, "tail": agent(p.site, api.Tail, api.TailInput{ID: id}).Output} {
		if !strings.Contains(output, "1\n2\n3\n") || !strings.Contains(output, "\n2500\n") {
			p.t.Errorf("the agent's %s has only %.100q", reader, output)
		}
	}
	p.resize(500, 700)
	p.click("#show-screen")
	p.shows("#size", "80×24")
	p.click("#fit")
	p.until(`$("#size").textContent !== "80×24"`)
	p.until(`$("#grid").style.fontSize === "14px" && $("#screen").scrollWidth === $("#screen").clientWidth`)
}

func focusNeverPassesOn(p *tab) {
	other, id := p.shell("other"), p.shell("closing")
	p.visit(id)
	agent(p.site, api.Close, api.CloseInput{ID: id})
	p.shows("#farewell", "closing ("+id+") is gone")
	p.enter("night owl")
	p.focusIsOn("#terminals")
	p.press("Escape", "ArrowDown", "Enter")
	p.focusIsOn("#keyboard")

	p.start(other, "echo farewell; exit 3")
	p.shows("#status", "Exited (3)")
	p.hasRow("farewell")
	p.press("Shift+Tab") // which a program would have kept
	p.focusIsOn("#close")
	p.press("Enter")
	p.shows("#empty", "No terminals")
}

func clickOutlastsChange(p *tab) {
	p.shell("first")
	id := p.shell("busy")
	at := p.middleOf("#" + id + " strong")
	p.mouse("mousePressed", at)
	p.start(id, "while :; do sleep 60; done")
	p.shows("#"+id, "Running")
	p.mouse("mouseReleased", at)
	p.shows("#name", "busy")
}

func reloadKeepsPlace(p *tab) {
	p.shell("first")
	p.visit(p.shell("second"))
	p.eval("window.old = true")
	p.do("Page.reload", nil)
	p.until(`!window.old && $("#name").textContent === "second" && document.cookie === ""`)
	p.click("#to-settings")
	p.focusIsOn("#scroller")
	p.click("#to-terminals")
	p.focusIsOn("#sessions")
	p.shows("#name", "second")
	p.stop()
	p.shows("#offline", "does not answer")
}

func othersAreRefused(p *tab) {
	p.visit(p.shell("watched"))
	p.shows("#rows", "bash-")
	for url, want := range map[string]string{
		"http://127.0.0.1:" + p.port + "/":                  "refused: open the whole address",
		"http://other.test:" + p.port + "/" + p.token + "/": "refused: the host must be",
	} {
		p.do("Page.navigate", params{"url": url})
		p.shows("body", want)
	}

	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "another port") }))
	defer other.Close()
	p.do("Page.navigate", params{"url": other.URL})
	p.shows("body", "another port")
	p.eval(`fetch(%s, {method: "POST", mode: "no-cors", body: "{}"})`, p.URL()+"call/open")
	if _, held := p.host.Usage(); held != 1 {
		p.t.Errorf("another site's page opened a session: there are %d", held)
	}
	for deadline := time.Now().Add(pageTimeout); p.busy.Load() > 0; p.eval("new Promise(requestAnimationFrame)") {
		if time.Now().After(deadline) {
			p.t.Fatal("a session is still watched with no page open")
		}
	}
}

func copyAndPaste(p *tab) {
	id := p.shell("copy")
	p.visit(id)
	p.start(id, `printf '%s\n' 'a  中文' '' b; read -rd . text; echo; echo "${text//$'\n'/|}"`)
	p.hasRow("b")
	p.until(`{ const rows = [...$("#rows").children], at = rows.findIndex((row) => row.textContent === "b\n");
		$("#screen").focus();
		getSelection().setBaseAndExtent(rows[at - 2], 0, rows[at], 1);
		return true }`)
	p.press("Ctrl+c", "Ctrl+v", ".")
	p.hasRow("a  中文||b")
}

// Whatever the machine's speed, there can be no more frames than the time allows.
func TestAFloodGivesAtMostThirtyFramesASecond(t *testing.T) {
	t.Parallel()
	p := &tab{site: newSite(t)}
	id, began := p.shell("flood"), time.Now()
	p.start(id, "seq 500000; exit")
	lines := strings.Split(strings.TrimSpace(p.request("POST", p.URL()+"call/watch", `{"id": "`+id+`", "anyOwner": true, "frames": true}`).body), "\n")
	frames, outcome := lines[:len(lines)-1], lines[len(lines)-1]
	if most := 1 + int(30*time.Since(began).Seconds()); len(frames) > most {
		t.Errorf("%d frames came, want at most %d", len(frames), most)
	}
	if last := frames[len(frames)-1]; !strings.Contains(last, `"500000"`) || !strings.Contains(outcome, `"exited"`) {
		t.Errorf("it ended with:\n%s\n%s", last, outcome)
	}
}
