package main

import (
	"strings"
	"testing"
)

func TestExecAndJobsKeepStreamsApartOnWindows(t *testing.T) {
	u := newUser(t)
	const command = "echo out& echo oops>&2& exit 3"
	job := u.run("exec", "--shell=cmd", "--background", command)
	for _, args := range [][]string{{"exec", "--shell=cmd", command}, {"jobs", "wait", job}} {
		if stdout, stderr, status := u.try(args...); stdout != "out\r\n" || strings.TrimSpace(stderr) != "oops" || status != 3 {
			t.Errorf("%q: %q, %q and status %d", args, stdout, stderr, status)
		}
	}
	if _, notes, status := u.try("exec", "--shell=cmd", "--sandbox=read-only", command); status != statusFailed || !strings.Contains(notes, "needs Linux") {
		t.Errorf("a sandbox gave status %d: %s", status, notes)
	}
}
