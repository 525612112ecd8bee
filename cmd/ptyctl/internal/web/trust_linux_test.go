package web

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
)

// Keys go only where the person is looking.

const askPassword = `read -sp 'Password: ' p; echo "got ${#p}"`

func passwordReachesItsPrompt(p *tab) {
	other, asks := p.shell("other"), p.shell("asks")
	p.visit(other)
	p.click("#show-transcript")
	p.start(asks, askPassword)
	p.shows("#"+asks, "Wants a secret")
	p.visit(asks)
	p.enter("Winter2026!x")
	p.hasRow("Password: got 12")

	p.turn(asks)
	p.start(asks, askPassword)
	p.shows("#"+asks, "Wants a secret")
	fresh := p.open(p.browser)
	fresh.focusIsOn("#keyboard")
	fresh.enter("nn")
	fresh.hasRow("Password: got 2")

	fresh.press("Ctrl+]")
	fresh.press(strings.Split("Winter2026!x", "")...)
	fresh.shows("#notice", "not typed anywhere")
	fresh.until(`!$("dialog[open]") && !document.body.innerText.includes("2026")`)
}

func cancelledOpenTakesNoKeys(p *tab) {
	asks := p.shell("asks")
	p.start(asks, askPassword)
	p.write(".bashrc", "sleep 300\n")
	p.shows("#status", "Wants a secret")
	p.click("#new")
	p.press("Enter")
	p.shows("#opener-submit", "Opening")
	p.hasRows(2)
	p.click("#opener-cancel")
	p.visit(asks)
	p.press("a")
	p.hasRows(1)
	p.enter("bc")
	p.hasRow("Password: got 3")
}

func (p *tab) hasRows(n int) {
	p.t.Helper()
	p.until(`document.querySelectorAll("[role=option]").length === %s`, n)
}

func ctrlCCopiesOnceAndThenInterrupts(p *tab) {
	id := p.shell("loop")
	p.visit(id)
	for pane, text := range map[string]string{"screen": "#rows", "transcript": "#transcript-text"} {
		p.start(id, "sh -c 'echo in the "+pane+"$((6*7)); exec sleep 300'")
		p.click("#show-" + pane)
		p.shows(text, pane+"42")
		p.shows("#status", "Running")
		if copied := p.copyAll("#"+pane, text); !strings.Contains(copied, pane+"42") {
			p.t.Errorf("from the %s it copied %q", pane, copied)
		}
		p.press("Ctrl+c")
		if code, _ := p.turn(id).Status.Code(); code != 130 {
			p.t.Errorf("in the %s, the exit code is %d", pane, code)
		}
	}
}

// copyAll selects an element's text, presses Ctrl-C, and returns what that copied.
func (p *tab) copyAll(pane, selector string) (copied string) {
	p.t.Helper()
	p.until(`{ $(%s).focus(); getSelection().selectAllChildren($(%s));
		window.copied = new Promise((done) => addEventListener("copy", (e) => done(e.clipboardData.getData("text/plain") || String(getSelection())), {once: true}));
		return true }`, pane, selector)
	p.press("Ctrl+c")
	if got := p.eval("window.copied"); json.Unmarshal([]byte(got), &copied) != nil {
		p.t.Fatal(got)
	}
	return copied
}

func wrappedLinesAreCopiedWhole(p *tab) {
	lines := "https://example.test/" + strings.Repeat("x", 199) + "\n" + strings.Repeat("y", 80) + "\n" +
		strings.Repeat("z", 79) + " end\n" + "a" + strings.Repeat("洪", 90) + "\n"
	p.write("lines", lines)
	id := p.shell("url")
	p.start(id, `cat lines; printf '\e[30mblack\e[m\n'`)
	p.hasRow("black")
	if copied := p.copyAll("#screen", "#rows"); !strings.Contains(copied, "\n"+lines) {
		p.t.Errorf("it copied %q", copied)
	}
	p.until(`[...$("#rows").querySelectorAll("span")].find((s) => s.textContent === "black").style.color === "rgb(107, 114, 128)"`)
}

func mouseReachesAProgramThatAsks(p *tab) {
	id := p.shell("mouse")
	p.visit(id)
	p.start(id, `printf '\e[H\e[2J\e[3;5H\e[1mX\e[m\e[4;9H\e[3mY\e[m\n\e[?1002;1006h'; read -rsd . got; printf '\e[?1002l'; echo "${got//$'\e'/}"`)
	p.until(`$("#session").matches(".tracks")`)
	from, to := p.middleOf("#rows .bold"), p.middleOf("#rows .italic")
	p.mouse("mousePressed", from)
	p.mouse("mouseMoved", to)
	p.mouse("mouseReleased", to)
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		p.do("Input.dispatchMouseEvent", params{"type": event, "x": to.x, "y": to.y, "button": "left", "clickCount": 1, "modifiers": 8})
	}
	p.eval(`addEventListener("wheel", () => (window.turned = true))`)
	p.do("Input.dispatchMouseEvent", params{"type": "mouseWheel", "x": to.x, "y": to.y, "deltaX": 0, "deltaY": -100})
	p.until("window.turned")
	p.press(".")
	p.hasRow("[<0;5;3M[<32;9;4M[<0;9;4m[<64;9;4M")
	p.until(`!$("#session").matches(".tracks")`)
}

// A second click is no consent.

func (p *tab) doubleClick(selector string, between func()) {
	p.t.Helper()
	at := p.middleOf(selector)
	p.mouse("mousePressed", at)
	p.mouse("mouseReleased", at)
	between()
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		p.do("Input.dispatchMouseEvent", params{"type": event, "x": at.x, "y": at.y, "button": "left", "clickCount": 2})
	}
}

func doubleClickClosesOne(p *tab) {
	first, second := p.shell("first"), p.shell("second")
	p.start(first, "exit")
	p.start(second, "kill -9 $$")
	p.shows("#"+second+" .failed", "Killed by SIGKILL")
	p.shows("#status", "Exited (0)")
	p.doubleClick("#close", func() { p.shows("#farewell", "first ("+first+") is gone") })
	p.press("Enter")
	p.visit(p.shell("third"))
	if _, held := p.host.Usage(); held != 2 {
		p.t.Errorf("%d sessions are left", held)
	}
}

func pageSaysWhichSession(p *tab) {
	p.shell("")
	id := p.shell("")
	p.shows("#"+id, "agent · "+id)
	p.visit(id)
	p.click("#close")
	p.shows("#closer", "agent · "+id)
	p.press("Escape")
	p.eval(`location.hash = "#terminals/pty-0000000000"`)
	p.shows("#farewell", "There is no session pty-0000000000")
	p.until(`$("#session").hidden && !$("[aria-selected=true]")`)
}

// What is not live never looks so.

func suspendedServerIsNotLive(p *tab) {
	id := p.shell("asks")
	p.start(id, askPassword)
	p.visit(id)
	p.until(`document.title === "(1) ptyctl"`)
	follower := p.open(p.browser)
	follower.hasRow("Password:")
	func() {
		p.suspended.Lock()
		defer p.suspended.Unlock()
		p.shows("#offline", "does not answer")
		follower.shows("#offline", "does not answer")
		p.until(`document.title === "Not live · ptyctl" && getComputedStyle($("#grid")).opacity < 0.5`)
		p.enter("lost")
		p.shows("#notice", "not typed")
	}()
	p.until(`$("#offline").hidden`)
	p.enter("ok")
	follower.hasRow("Password: got 2")
}

func unreachableSessionIsNotLive(p *tab) {
	id := p.shell("far")
	p.start(id, askPassword)
	p.visit(id)
	p.shows("#status", "Wants a secret")
	p.alter(string(api.ListAll), func(result harness.Result) (harness.Result, error) {
		listed, err := json.Marshal(result.Value)
		result.Value = json.RawMessage(strings.ReplaceAll(string(listed), `"sessionId"`, `"unreachable":true,"sessionId"`))
		return result, err
	})
	if _, err := (*p.events.Load()).Write([]byte("\n")); err != nil { // as after a daemon's upgrade
		p.t.Fatal(err)
	}
	p.shows("[aria-label=Unreachable] .status", "Unreachable")
	p.until(`document.title === "ptyctl" && $("#fit").disabled && getComputedStyle($("#grid")).opacity < 0.5`)
	p.press("x")
	p.shows("#notice", "not typed")
}

func newQuestionComesIntoView(p *tab) {
	p.resize(600, 650)
	var ids []string
	for name := range strings.SplitSeq("abcdef", "") {
		ids = append(ids, p.shell(name))
	}
	p.visit(ids[5])
	p.until(`$("#sessions").scrollTop > 0`)
	p.start(ids[2], "seq 50; read -p 'Go on? '")
	const inView = `{ const [a, b] = [$(%s), $(%s)].map((e) => e.getBoundingClientRect()); return a.top >= b.top && a.bottom <= b.bottom }`
	p.until(inView, "[role=option] code", "#sessions")
	p.visit(ids[2])
	p.hasRow("Go on?")
	for _, height := range []int{650, 450} {
		p.resize(600, height)
		p.until(inView, "#cursor", "#screen")
		p.until(`$("#grid").style.fontSize === "12px"`)
	}
}

// The page runs on events.

func idlePageMakesNoCalls(p *tab) {
	id := p.shell("idle")
	p.shows("#status", "At a prompt")
	p.shows("#rows", "bash-")
	// The server's pulses measure the time. The calls that follow the opening are over by the first.
	const pulse = `new Promise((done) => (new BroadcastChannel("events " + location.pathname).onmessage = ({data}) => data.line === "{}" && done(true)))`
	for deadline := time.Now().Add(pageTimeout); ; {
		p.until(pulse)
		before := p.calls.Load()
		if p.until(pulse); p.calls.Load() == before {
			break
		}
		if time.Now().After(deadline) {
			p.t.Fatal("the page goes on calling")
		}
	}
	p.start(id, "(exit 3)")
	p.shows("#status", "Failed with 3")
}

func questionRaisesANotification(p *tab) {
	grant := params{"origin": "http://127.0.0.1:" + p.port, "permissions": []string{"notifications"}}
	if err := p.browser.call("", "Browser.grantPermissions", grant, new(struct{})); err != nil {
		p.t.Fatal(err)
	}
	p.eval(`{ window.raised = [];
		window.Notification = class extends Notification { constructor(...args) { super(...args); raised.push(this) } close() { this.closed = true; super.close() } } }`)
	watched, asks := p.shell("watched"), p.shell("deploy")
	p.click("#notify")
	p.until(`$("#notify").ariaPressed === "true"`)
	p.start(watched, "read -p 'Seen? '")
	p.shows("#status", "Wants input")

	p.eval("document.hasFocus = () => false") // A headless window never loses it.
	p.start(asks, askPassword)
	p.until(`raised.at(-1).title === "deploy (agent): Wants a secret" && raised.at(-1).body.startsWith("Password:")`)
	p.click("#to-settings")
	p.focusIsOn("#scroller")
	p.eval(`raised.at(-1).dispatchEvent(new Event("click"))`)
	p.until(`$("#settings").hidden`)
	p.focusIsOn("#keyboard")
	p.enter("abc")
	p.hasRow("Password: got 3")
	p.until(`raised.at(-1).closed`)
}
