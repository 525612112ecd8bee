package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
)

// A stub is a connection to a server whose one tool returns what the test says.
type stub struct {
	t       *testing.T
	session *sdk.ClientSession
	hangUp  func() // returns when the server has ended

	result harness.Result
	err    error

	holder, caller harness.Caller // as the backend last saw them
}

func connectStub(t *testing.T, client, version string) *stub {
	t.Helper()
	s := &stub{t: t}
	conn, theirs := net.Pipe()
	var served sync.WaitGroup
	served.Go(func() {
		_ = Serve(context.Background(), theirs, theirs, Options{
			Backend: s.backend, Tools: []harness.Tool{{Name: "tool", InputSchema: json.RawMessage(`{"type": "object"}`)}},
		})
	})
	s.hangUp = func() { conn.Close(); served.Wait() }
	t.Cleanup(s.hangUp)
	var err error
	s.session, err = sdk.NewClient(&sdk.Implementation{Name: client}, nil).
		Connect(t.Context(), &sdk.IOTransport{Reader: conn, Writer: conn}, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *stub) backend(ctx context.Context, req harness.Request) (harness.Result, error) {
	if req.Operation == string(api.Hold) {
		s.holder = req.Caller
		_, _ = req.Output.Write([]byte{'\n'})
		<-ctx.Done()
		return harness.Result{}, nil
	}
	s.caller = req.Caller
	return s.result, s.err
}

// call returns what the client gets of a result.
func (s *stub) call(result harness.Result, failure error) (text, structured string) {
	s.t.Helper()
	s.result, s.err = result, failure
	reply, err := s.session.CallTool(s.t.Context(), &sdk.CallToolParams{Name: "tool"})
	if err != nil || reply.IsError != (failure != nil) {
		s.t.Fatal(reply, err)
	}
	data, _ := json.Marshal(reply.StructuredContent)
	return reply.Content[0].(*sdk.TextContent).Text, string(data)
}

var failedCommand = harness.Result{
	Value: json.RawMessage(`{"exitCode": 3}`), Text: "out\n[news]\n[exit code: 3]", Markers: "[news]\n[exit code: 3]",
}

func TestKnownHostGetsTextAloneAndOutputWithinItsCap(t *testing.T) {
	for client, limit := range map[string]int{"claude-code": 50_000, "codex-mcp-client": 12_000, "gemini-cli-mcp-client": 40_000} {
		for _, version := range []string{"2025-06-18", "2026-07-28"} {
			s := connectStub(t, client, version)
			if text, structured := s.call(failedCommand, nil); text != failedCommand.Text || structured != "null" {
				t.Errorf("%s in %s got %q and %s", client, version, text, structured)
			}
			if text, structured := s.call(harness.Result{}, errors.New("oops")); !strings.HasSuffix(text, ": oops") || structured != "null" {
				t.Errorf("%s in %s got the error %q and %s", client, version, text, structured)
			}
			if got := s.caller.MaxOutput; got < limit/2 || got+2048 > limit {
				t.Errorf("%s in %s has MaxOutput %d", client, version, got)
			}
		}
	}
}

func TestOtherClientGetsStructuredContentWithMarkersAndNoCap(t *testing.T) {
	s := connectStub(t, "other", "")
	long := strings.Repeat("x", 100_000)
	for want, result := range map[string]harness.Result{
		`{"exitCode":3,"markers":["[news]","[exit code: 3]"]}`: failedCommand,
		`{"markers":["[closed]"]}`:                             {Value: struct{}{}, Text: "[closed]", Markers: "[closed]"},
		`{"exitCode":3}`:                                       {Value: failedCommand.Value, Text: long},
	} {
		if text, structured := s.call(result, nil); text != result.Text || structured != want || s.caller.MaxOutput != 0 {
			t.Errorf("got %.40q and %s with MaxOutput %d, want %s", text, structured, s.caller.MaxOutput, want)
		}
	}
}

var omission = regexp.MustCompile(`\n\[(\d+) bytes are left out here, from line (\d+) on, .* in (.*)\]\n`)

func TestTextOverAHostsCapKeepsItsEndsAndIsSavedUntilTheServerEnds(t *testing.T) {
	s := connectStub(t, "codex-mcp-client", "")
	var paths []string
	for _, unit := range []string{"x", "a line\n", "中", "😀", "中文的一行\n", "a\xff"} {
		whole := "start" + strings.Repeat(unit, 12_000) + "\n[exit code: 3]"
		text, _ := s.call(harness.Result{Text: whole}, nil)
		whole = strings.ToValidUTF8(whole, "\uFFFD")
		found := omission.FindStringSubmatch(text)
		if found == nil || len(text) > 11_900 || len(text) < 11_000 || !utf8.ValidString(text) {
			t.Fatalf("%q gave %d bytes with the marker %q", unit, len(text), found)
		}
		start, end, _ := strings.Cut(text, found[0])
		if strings.HasSuffix(unit, "\n") {
			start += "\n"
		}
		if !strings.HasPrefix(whole, start) || !strings.HasSuffix(whole, end) || !strings.HasSuffix(end, "[exit code: 3]") ||
			found[1] != fmt.Sprint(len(whole)-len(start)-len(end)) || found[2] != fmt.Sprint(strings.Count(start, "\n")+1) {
			t.Errorf("%q kept %d and %d bytes around %q", unit, len(start), len(end), found[0])
		}
		if saved, err := os.ReadFile(found[3]); string(saved) != whole {
			t.Errorf("%q: the file has %d bytes, %v", unit, len(saved), err)
		}
		if info, err := os.Stat(found[3]); err == nil && runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("the file's mode is %v", info.Mode())
		}
		paths = append(paths, found[3])
	}
	s.hangUp()
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s outlived the server", path)
		}
	}
}

func TestLongErrorHasALowerCap(t *testing.T) {
	text, _ := connectStub(t, "claude-code", "").call(harness.Result{}, errors.New(strings.Repeat("x", 20_000)+"; do this"))
	if len(text) > 10_000 || !omission.MatchString(text) || !strings.HasSuffix(text, "; do this") {
		t.Errorf("got %d bytes", len(text))
	}
}

func TestTextThatCannotBeSavedSaysSo(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing)
	text, _ := connectStub(t, "codex-mcp-client", "").call(harness.Result{Text: strings.Repeat("x", 20_000)}, nil)
	if len(text) > 11_900 || !strings.Contains(text, "could not be saved") {
		t.Errorf("got %d bytes: %s", len(text), strings.Trim(text, "x"))
	}
}

func TestEachConnectionIsAnOwnerNamedAfterItsClient(t *testing.T) {
	seen := map[string]bool{"": true}
	for client, prefix := range map[string]string{
		"claude-code":                   "mcp-claude-code-",
		"codex-mcp-client":              "mcp-codex-",
		"Visual Studio Code":            "mcp-visual-studio-code-",
		"../\x1b[2J $(x)\n\u202e":       "mcp-2j-x-",
		"编辑器":                           "mcp-",
		"":                              "mcp-",
		strings.Repeat("seventh ", 900): "mcp-seventh-seventh-seventh-",
	} {
		for _, version := range []string{"2025-06-18", "2026-07-28"} {
			s := connectStub(t, client, version)
			s.call(failedCommand, nil)
			first := s.caller
			if !regexp.MustCompile(`^`+prefix+`[a-z2-7]{6}$`).MatchString(first.Owner) || seen[first.Owner] || seen[first.Conversation] {
				t.Errorf("%.30q is the owner %q in the conversation %q", client, first.Owner, first.Conversation)
			}
			seen[first.Owner], seen[first.Conversation] = true, true
			if s.call(failedCommand, nil); s.caller.Owner != first.Owner || s.holder.Owner != first.Owner || s.caller.Conversation != first.Conversation {
				t.Errorf("the caller %+v became %+v, and the one held is %+v", first, s.caller, s.holder)
			}
		}
	}
}
