package hosts

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A setUp is a code block under "Setting up" in the manual: Codex's config, or a
// command that starts with the host's program.
type setUp struct{ language, text string }

func setUps(t *testing.T) (found []setUp) {
	t.Helper()
	manual, err := os.ReadFile("../../../docs/mcp.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(manual), "\n## Setting up\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, block := range regexp.MustCompile("(?s)```(\\w*)\n(.*?)```").FindAllStringSubmatch(section, -1) {
		found = append(found, setUp{block[1], block[2]})
	}
	return found
}

func (s setUp) isFor(h host) bool {
	return s.language == "toml" && h.program == "codex" || s.language == "sh" && strings.HasPrefix(s.text, h.program+" ")
}

func (s setUp) keepsSessions() bool { return strings.Contains(s.text, "--owner") }

func (s setUp) follow(u *user) {
	u.Helper()
	if s.language == "toml" {
		u.write(filepath.Join(u.home, ".codex/config.toml"), s.text)
	} else {
		u.run("sh", "-ec", s.text)
	}
}

func firstSetUp(t *testing.T, h host) setUp {
	t.Helper()
	all := setUps(t)
	i := slices.IndexFunc(all, func(s setUp) bool { return s.isFor(h) })
	if i < 0 {
		t.Fatalf("the manual has no set-up for %s", h.program)
	}
	return all[i]
}

func TestEverySetUpWorksAndOnlyAnOwnerKeepsSessionsAcrossARestart(t *testing.T) {
	t.Parallel()
	all := setUps(t)
	if !slices.ContainsFunc(all, setUp.keepsSessions) {
		t.Error("the manual has no set-up with --owner")
	}
	for n, s := range all {
		i := slices.IndexFunc(allHosts, s.isFor)
		if i < 0 {
			t.Fatalf("no host here can try this set-up:\n%s", s.text)
		}
		allHosts[i].run(t, fmt.Sprint(n+1, "-", allHosts[i].name), s, func(u *user) {
			c := u.start()
			c.call("pty_open", `{"command": "bash", "name": "work"}`, "[session pty-")
			c.call("pty_send", `{"id": "work", "data": "kept=42"}`, "[exit code: 0]")
			if list := u.run("ptyctl", "list", "--all"); strings.Contains(list, u.host.owner) == s.keepsSessions() {
				u.Errorf("list --all shows\n%s", list)
			}
			c.end()

			if c = u.start(); s.keepsSessions() {
				c.call("pty_list", `{}`, "work")
				c.call("pty_send", `{"id": "work", "data": "echo $kept"}`, "42\n")
			} else {
				c.call("pty_list", `{}`, "[no sessions]")
			}
		})
	}
}

func TestEachHostPassesOnTheVariablesThatTheManualSays(t *testing.T) {
	want := map[string]string{"claude": "named,plain,secret\n", "gemini": "named,plain,\n", "codex": "named,,\n"}
	inEachHost(t, func(u *user) {
		u.env = append(u.env, "WSL_DISTRO_NAME=named", "PROJECT=plain", "PROJECT_TOKEN=secret")
		u.start().call("shell", `{"command": "echo $WSL_DISTRO_NAME,$PROJECT,$PROJECT_TOKEN"}`, want[u.host.program])
	})
}
