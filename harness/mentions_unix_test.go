//go:build unix

package harness_test

import (
	"context"
	"fmt"
	"iter"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
)

// A model is an agent in a conversation, with the shells "sh" and "other".
type model struct {
	agent
	next  func() (harness.Event, bool)
	ended chan harness.Ending
}

func newModel(t *testing.T) model {
	t.Helper()
	t.Parallel()
	m := model{agent: newAgent(t), ended: make(chan harness.Ending, 100)}
	m.Env, m.Conversation = append(m.Env, "SHELL="+testenv.Need(t, "bash"), "TMPDIR="+t.TempDir()), "first"
	m.host.OnEnd = func(ending harness.Ending) { m.ended <- ending }
	m.call("pty_open", `{"name": "sh"}`)
	m.call("pty_open", `{"name": "other"}`)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	next, stop := iter.Pull(m.host.Events(ctx, ptycore.EventFilter{}))
	t.Cleanup(func() { cancel(); stop() })
	m.next = next
	return m
}

// behindItsBack types a line into "other" as the command line does, and returns at its next turn of some kind.
func (m model) behindItsBack(line string, kind ptycore.Kind) {
	m.t.Helper()
	const session = "other"
	began := time.Now()
	m.call("send", fmt.Sprintf(`{"id": %q, "data": %q, "noWait": true}`, session, line))
	for {
		event, ok := m.next()
		if !ok {
			m.t.Fatalf("%s never came to %s", session, kind)
		}
		if event.Name == session && event.Status.Kind == kind && event.Time.After(began) {
			return
		}
	}
}

var generatedID = regexp.MustCompile(`\b(pty|job)-[0-9a-f]+`)

// sees is want, with ID for the ids of sessions and jobs.
func (m model) sees(tool, input, text string) {
	m.t.Helper()
	if got := generatedID.ReplaceAllString(m.call(tool, input), "ID"); got != text {
		m.t.Errorf("%s %s = %q, want %q", tool, input, got, text)
	}
}

const sendTrue = `{"id": "sh", "data": "true"}`

func TestResultMentionsAnotherSessionsNewsOnce(t *testing.T) {
	m := newModel(t)
	m.behindItsBack("read -sp 'PIN: '; false", ptycore.Secret)
	m.sees("pty_send", sendTrue, "[meanwhile, session ID (other) is waiting for secret at \"PIN:\"]\n[exit code: 0]")
	m.sees("pty_send", sendTrue, "[exit code: 0]")
	m.behindItsBack("1234", ptycore.Prompt)
	m.sees("shell", `{"command": "true"}`, "[meanwhile, command 1 in session ID (other) has ended with code 1]\n[exit code: 0]")
	m.behindItsBack("echo bye; exit 3", ptycore.Exited)
	m.sees("pty_send", sendTrue, "[meanwhile, session ID (other) has ended with code 3]\n[exit code: 0]")
	if text := m.call("pty_wait", `{"id": "other"}`); !strings.HasPrefix(text, "PIN: ") || !strings.Contains(text, "bye\n") {
		t.Errorf("after the mentions, the output is %q", text)
	}
}

func TestResultMentionsNothingThatIsKnownOrOver(t *testing.T) {
	m := newModel(t)
	m.behindItsBack("read -p 'Name: '; exec sleep 300", ptycore.Input)
	m.behindItsBack("Ann", ptycore.Running)
	m.sees("pty_send", sendTrue, "[exit code: 0]")
	m.sees("pty_close", `{"id": "other"}`, "[closed]")
	m.sees("pty_send", `{"id": "sh", "data": "read -p 'Sure? '"}`, "Sure? \n[waiting for input]")
	m.sees("shell", `{"command": "true"}`, "[exit code: 0]")
}

func TestResultMentionsWhatItDoesNotSayOfItsOwnSession(t *testing.T) {
	m := newModel(t)
	const failed = "[meanwhile, command %d in session ID (other) has ended with code 1]\n"
	m.behindItsBack("false", ptycore.Prompt)
	m.sees("pty_send", `{"id": "other", "data": "true"}`, fmt.Sprintf(failed, 1)+"[exit code: 0]")
	m.behindItsBack("false", ptycore.Prompt)
	if text := generatedID.ReplaceAllString(m.call("pty_list", "{}")+"\n", "ID"); !strings.HasSuffix(text, fmt.Sprintf(failed, 3)) {
		t.Errorf("got %q", text)
	}
	m.behindItsBack("read -p 'Sure? '", ptycore.Input)
	m.sees("pty_tail", `{"id": "other", "command": 2}`, "[meanwhile, session ID (other) is waiting for input at \"Sure?\"]\n[exit code: 0]")
}

func TestMentionsAreTheOwnersAndWaitForAModel(t *testing.T) {
	m := newModel(t)
	stranger, person := m, m
	stranger.Owner, person.Conversation = "stranger", ""
	stranger.call("pty_list", "{}")
	m.behindItsBack("false", ptycore.Prompt)
	stranger.sees("shell", `{"command": "true"}`, "[exit code: 0]")
	person.sees("shell", `{"command": "true"}`, "[exit code: 0]")
	m.sees("shell", `{"command": "true"}`, "[meanwhile, command 1 in session ID (other) has ended with code 1]\n[exit code: 0]")
}

func TestResultMentionsAJobsEndUnlessItWasRead(t *testing.T) {
	m := newModel(t)
	startJob := func() string {
		m.call("exec", `{"command": "exit 4", "run_in_background": true}`)
		return (<-m.ended).JobID
	}
	startJob()
	m.sees("pty_send", sendTrue, "[meanwhile, job ID has ended with code 4; job_output reads it]\n[exit code: 0]")
	m.sees("job_output", `{"id": "`+startJob()+`"}`, "[exit code: 4]")
}

func TestManyMentionsAreCounted(t *testing.T) {
	m := newModel(t)
	for range 8 {
		m.call("exec", `{"command": "true", "run_in_background": true}`)
		<-m.ended
	}
	if text := m.call("pty_send", sendTrue); strings.Count(text, "meanwhile") != 6 || !strings.Contains(text, "[2 more have ended") {
		t.Errorf("got %q", text)
	}
}

func TestListShowsQuestionsAndJobs(t *testing.T) {
	m := newModel(t)
	m.behindItsBack("read -p '继续？'", ptycore.Input)
	m.call("shell", `{"command": "sleep 300", "run_in_background": true}`)
	m.sees("pty_list", "{}", "ID (sh): prompt, \"bash\"\nID (other): input at \"继续？\", \"bash\"\nID: running, \"sleep 300\"")
}

func TestWaitForSeveralSaysWhichReplies(t *testing.T) {
	m := newModel(t)
	m.behindItsBack("echo done; (exit 2)", ptycore.Prompt)
	m.sees("pty_wait", `{"ids": ["sh", "other"]}`, "done\n[session ID (other)]\n[exit code: 2]")
	m.wantRefusal("pty_wait", `{"ids": ["sh", "nobody"]}`, "NO_SESSION", "nobody")
	m.wantRefusal("pty_wait", `{}`, "INVALID_ARGS", "id")
}
