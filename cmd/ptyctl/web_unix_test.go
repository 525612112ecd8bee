//go:build unix

package main

import (
	"bufio"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
)

func TestWebReachesTheDaemonAndLeavesItsSessions(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	web := u.command("web")
	stdout, err := web.StdoutPipe()
	if err == nil {
		err = web.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = web.Process.Kill() })
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	address, err := url.Parse(strings.TrimSpace(line))
	if err != nil || address.Hostname() != "127.0.0.1" {
		t.Fatalf("it printed %q", line)
	}
	if u.daemon().Running {
		t.Error("it started a daemon with no page open")
	}
	if _, notes, status := u.try("web", "--port", address.Port()); status != statusFailed || !strings.Contains(notes, "another --port") {
		t.Errorf("a port that is taken gave status %d: %s", status, notes)
	}

	id := u.run("--owner", "agent", "open", "--", "sh", "-c", "echo 你好; read line")
	post := func(operation, input string) io.Reader {
		resp, err := http.Post(address.JoinPath("call", operation).String(), "application/json", strings.NewReader(input))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { resp.Body.Close() })
		return resp.Body
	}
	frames := bufio.NewScanner(post("watch", `{"id": "`+id+`", "anyOwner": true, "frames": true}`))
	post("strokes", `{"id": "`+id+`", "strokes": [{"text": "世界"}]}`)
	for !strings.Contains(frames.Text(), `{"text":"界","width":2}`) {
		if !frames.Scan() {
			t.Fatalf("the frames ended without what was typed: %v", frames.Err())
		}
	}

	_ = web.Process.Signal(os.Interrupt)
	if err := web.Wait(); err != nil || u.daemon().Sessions != 1 {
		t.Errorf("after Ctrl-C: %v, and %d sessions", err, u.daemon().Sessions)
	}
}
