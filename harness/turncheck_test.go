package harness_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/ptyctl/ptyctl/harness/api"
)

// checkTurns runs a check, which must leave no session and no temporary file.
func (a agent) checkTurns(input string) api.TurnCheck {
	a.t.Helper()
	temp := a.t.TempDir()
	a.Env = append(slices.Clip(a.Env), "TMPDIR="+temp, "TEMP="+temp, "TMP="+temp)
	result, err := a.try("check_turns", input)
	if err != nil {
		a.t.Fatal(err)
	}
	a.wantNothingLeft(temp)
	return result.Value.(api.TurnCheck)
}

func (a agent) wantNothingLeft(temp string) {
	a.t.Helper()
	left, _ := filepath.Glob(filepath.Join(temp, "ptyctl-doctor-*"))
	if _, held := a.host.Usage(); held > 0 || len(left) > 0 {
		a.t.Errorf("%d sessions and the files %q are left", held, left)
	}
}

// stepsWith returns the rows that have a result, by name.
func stepsWith(check api.TurnCheck, result api.StepResult) map[string]api.CheckedStep {
	rows := map[string]api.CheckedStep{}
	for _, row := range check.Steps {
		if row.Result == result {
			rows[row.Name] = row
		}
	}
	return rows
}

// Which steps pass depends on the console, and the GitHub workflow asks that of the command.
func TestATurnCheckInCmdReachesItsEnd(t *testing.T) {
	if runtime.GOOS != "windows" {
		t.Skip("cmd is only on Windows")
	}
	t.Parallel()
	a := newAgent(t)
	check := a.checkTurns(`{"preset": "cmd"}`)
	failed, passed := stepsWith(check, api.StepFailed), stepsWith(check, api.StepPassed)
	if failed["output"].Name != "" || failed["question"].Name != "" || passed["session's exit code"].Name == "" || len(check.Notes) > 0 {
		t.Errorf("got %+v", check)
	}
	if entries, _ := os.ReadDir(a.Dir); len(entries) > 0 {
		t.Errorf("its folder has %v", entries)
	}
}
