package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
)

// run has the agent run a command to its end.
func (p *tab) run(id, command string) {
	p.t.Helper()
	var in api.SendInput
	in.ID, in.Data, in.MaxBytes, in.TimeoutMs = id, api.Text(command), 1000, 4*pageTimeout.Milliseconds()
	if reply := agent(p.site, api.Send, in).Reply; reply.Status.Kind != ptycore.Prompt {
		p.t.Fatalf("%s gave %+v", command, reply)
	}
}

func (p *tab) search(text string) {
	p.t.Helper()
	p.click("#query")
	p.press("Ctrl+a")
	p.insert(text)
	p.press("Enter")
	p.shows("#matches-note", "“"+text+"”")
}

// countsUp waits for the transcript to have the numbers from first to last, each once and in order.
func (p *tab) countsUp(first, last int) {
	p.t.Helper()
	p.until(`{ const numbers = $("#transcript-text").textContent.match(/^\d+$/gm);
		return numbers.every((n, i) => +n === %s + i) && +numbers.at(-1) === %s }`, first, last)
}

func commandsOpenTheirOutput(p *tab) {
	id := p.shell("build")
	p.run(id, "echo '<b>one</b>'")
	p.shows("#name", "build")
	p.click("#show-commands")
	p.run(id, "seq 2500; (exit 3)")
	p.start(id, "echo waiting; read")
	p.shows("#command-rows .row:nth-child(1) .running", "running")
	p.shows("#command-rows .row:nth-child(2) .failed", "exit 3")
	p.until(`/^1echo '<b>one<\/b>'exit 0[\d.]+ m?s\d+:\d\d:\d\d/.test($("#command-rows").lastChild.textContent)`)

	p.click("#command-rows .row:nth-child(2)")
	p.shows("#scope", "Output of command 2: seq 2500")
	p.countsUp(1, 2000)
	p.click("#later")
	p.countsUp(1, 2500)
	p.until(`/^[\d\n]+$/.test($("#transcript-text").textContent) && $("#earlier").hidden && $("#later").hidden`)
	p.click("#show-commands")
	p.click("#command-rows .row:nth-child(3)")
	p.until(`$("#transcript-text").textContent === "<b>one</b>\n"`)
}

func wholeTranscriptIsSearchedAndPaged(p *tab) {
	id := p.shell("long")
	p.run(id, "echo EAR''LY '(a+b'; seq 120000")
	p.shows("#name", "long")
	p.click("#show-transcript")
	p.countsUp(118002, 120000)
	p.click("#to-start")
	p.shows("#transcript", "\nEARLY (a+b\n1\n")
	p.click("#to-end")
	p.countsUp(118002, 120000)

	p.search("early (a+")
	p.shows("#matches-note", "1 line has")
	p.shows("#match-rows", "EARLY (a+bcommand 1")
	p.search("77")
	p.shows("#matches-note", "or more")
	p.click("#more-matches")
	p.until(`{ const found = [...$("#match-rows").querySelectorAll("code")].map((e) => +e.textContent);
		return found.length > 400 && found.join() === [...Array(found.at(-1) + 1).keys()].filter((n) => String(n).includes("77")).join() }`)
	p.search("60000")
	p.click("#match-rows .row")
	p.countsUp(58000, 61999)
	p.until(`{ const [a, b] = [$("#transcript mark"), $("#transcript")].map((e) => e.getBoundingClientRect()); return a.top > b.top && a.bottom < b.bottom }`)
	p.search("no such text")
	p.shows("#matches-note", "No lines have")
}

func loadedLinesStay(p *tab) {
	id := p.shell("long")
	p.run(id, "seq 9000")
	p.shows("#name", "long")
	p.alter(string(api.Transcript), func(harness.Result) (harness.Result, error) { return harness.Result{}, errors.New("the disk is away") })
	p.click("#show-transcript")
	p.shows("#transcript-problem", "the disk is away")
	p.shows("#retry", "Try again")
	p.alter(string(api.Transcript), nil)
	p.eval(`$("#retry").click()`)
	for _, first := range []int{7002, 5002} {
		p.countsUp(first, 9000)
		p.click("#earlier")
	}
	p.countsUp(3002, 9000)
	p.eval(`$("#transcript").scrollTop = 1e9`)
	p.run(id, "seq 9001 12000")
	p.countsUp(3002, 12000)
}

func keptTranscriptIsRead(p *tab) {
	p.write(configName, `keep_transcripts = "1h"`)
	id := p.shell("done")
	p.run(id, "echo $((6*7)); false")
	agent(p.site, api.Close, api.CloseInput{ID: id})
	p.shows("[aria-label=Closed] strong", "done")

	later := p.open(p.browser)
	later.click("#" + id)
	later.hasRow("42")
	later.until(`$("#close").hidden && $("#fit").disabled`)
	later.click("#show-commands")
	later.shows("#command-rows", "falseexit 1")
	later.click("#command-rows .row")
	later.until(`$("#transcript-text").textContent === "42\n"`)
	later.search("42")
	later.shows("#match-rows", "42command 1")
}

func TestOutputThatLeftTheLogIsOwnedUpTo(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	p := &tab{site: newSite(t)}
	id := p.shell("flood")
	p.run(id, "echo EAR''LY; yes "+strings.Repeat("x", 999)+" | head -c 75000000")
	for _, where := range []string{`"since": 0`, `"since": 0, "command": 1`} {
		var got struct{ Result api.Excerpt }
		body := p.request("POST", p.URL()+"call/transcript", fmt.Sprintf(`{"id": %q, "lines": 10, %s}`, id, where)).body
		if err := json.Unmarshal([]byte(body), &got); err != nil || !got.Result.Dropped || got.Result.Earlier || got.Result.Later == 0 {
			t.Errorf("%s gave %.100s … %s", where, body, body[max(0, len(body)-150):])
		}
	}
	if found := agent(p.site, api.Search, api.SearchInput{ID: id, Text: "xx"}); !found.Dropped || !found.More || len(found.Matches[0].Text) > 300 {
		t.Errorf("the search gave %.300v", fmt.Sprint(found))
	}
}
