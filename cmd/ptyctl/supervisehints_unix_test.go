//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
)

func TestDoctorsQuestionsNotifyNobody(t *testing.T) {
	u := newSupervisor(t)
	testenv.Need(t, "python3")
	u.run("config", "set", "notify_command", `["sh", "-c", "cat >>heard"]`)
	u.run("doctor", "python")
	u.run("open", "bash", "--clean", "--name", "s")
	u.run("send", "s", "read -p 'Name? ' x")
	var heard []byte
	eventually(t, "the session's own question is heard", func() bool {
		heard, _ = os.ReadFile(filepath.Join(u.dir, "heard"))
		return strings.Contains(string(heard), "Name?")
	})
	if strings.Count(string(heard), "\n") != 1 {
		t.Errorf("it heard\n%s", heard)
	}
}

func TestFindingNothingOfOnesOwnMentionsOtherOwners(t *testing.T) {
	u := newSupervisor(t)
	u.run("open", "--owner", "an agent", "--name", "db", "--", "cat")
	u.wantWords("close db", "add --owner 'an agent'")
	u.run("exec", "--owner", "an agent", "--background", "true")
	u.wantWords("jobs", "no jobs of your own; other owners have 1")
}

func TestReuseSaysWhenTheSessionRunsAnotherProgram(t *testing.T) {
	u := newSupervisor(t)
	u.run("open", "--name", "s", "--", "cat", "-u")
	u.wantWords("open --reuse --name s -- cat -v", "was open already")
	if _, notes, _ := u.try("open", "--reuse", "--name", "s", "--", "cat", "-u"); strings.Contains(notes, "was open already") {
		t.Errorf("for the same program it said %q", notes)
	}
}

func TestAGroupThatFailsSaysWhatIsOpen(t *testing.T) {
	u := newSupervisor(t)
	config := "[groups.empty]\n[groups.half]\nlost = { cwd = '/no/such' }\nkept = { preset = 'bash' }\n"
	if err := os.WriteFile(strings.TrimSpace(u.run("config", "path")), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	u.wantWords("open --group empty", "has no session")
	u.wantWords("open --group half", "are open: pty-", "(kept)")
}

func TestAGroupGetsTheDaemonsWarningOnce(t *testing.T) {
	t.Parallel()
	group := api.OpenedGroup{Sessions: make([]api.Opened, 2)}
	addWarning(string(api.OpenGroup), &group, "it may not last")
	if len(group.Sessions[0].Notes) != 1 || len(group.Sessions[1].Notes) != 0 {
		t.Errorf("the group is %+v", group)
	}
}

func TestHistorySaysWhenACommandsTextIsNotRecorded(t *testing.T) {
	t.Parallel()
	if text := historyTable([]ptycore.Command{{Number: 1, By: "person"}}); !strings.Contains(text, "(not recorded)") {
		t.Errorf("the table is\n%s", text)
	}
}
