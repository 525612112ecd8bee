package main

import (
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/ptyctl/ptyctl/harness/api"
)

const jobWarning = "could not leave the Windows job"

// startDaemonInJob has a client in a kill-on-close job start the daemon, as the MCP
// Python SDK's would. It returns a function that closes the job.
func startDaemonInJob(u user, limits uint32) (closeJob func()) {
	check := func(err error) {
		u.t.Helper()
		if err != nil {
			u.t.Fatal(err)
		}
	}
	job, err := windows.CreateJobObject(nil, nil)
	check(err)
	var info windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	info.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | limits
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetInformationJobObject").Call(
		uintptr(job), windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(info))

	// It reads its stdin to the end before it needs a daemon, and is in the job by then.
	client := u.command("exec", "--shell=cmd", "--background", "--stdin", "exit")
	stdin, err := client.StdinPipe()
	check(err)
	check(client.Start())
	check(client.Process.WithHandle(func(process uintptr) { err = windows.AssignProcessToJobObject(job, windows.Handle(process)) }))
	check(err)
	check(stdin.Close())
	check(client.Wait())
	return func() { check(windows.CloseHandle(job)) }
}

func TestDaemonOutlivesAJobThatItMayLeave(t *testing.T) {
	outside := newUser(t)
	if outside.run("list"); outside.daemon().Warning != "" {
		t.Skip("the tests themselves are in a job that cannot be left")
	}
	u := newUser(t)
	closeJob := startDaemonInJob(u, windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK)
	opened := runJSON[api.Opened](u, "open", "cmd")
	closeJob()
	u.run("send", opened.SessionID, "echo still here")
	if status := u.daemon(); status.Sessions != 1 || status.Warning != "" || len(opened.Notes) > 0 {
		t.Errorf("got %+v, with the notes %q", status, opened.Notes)
	}
}

func TestDaemonSaysThatItEndsWithAJobThatItCannotLeave(t *testing.T) {
	u := newUser(t)
	closeJob := startDaemonInJob(u, 0)
	for command, want := range map[string]int{
		"daemon status": 1, "open cmd": 1, "--json open cmd": 1, "exec --shell=cmd --background exit": 1,
		"exec --shell=cmd --promote exit": 1, "exec --shell=cmd exit": 0, "list": 0,
	} {
		if stdout, stderr, status := u.try(strings.Fields(command)...); status != 0 || strings.Count(stdout+stderr, jobWarning) != want {
			t.Errorf("%s: status %d, %q and %q; want %d warnings", command, status, stdout, stderr, want)
		}
	}
	named := u.agent("--owner=lasting")
	named.call("pty_list", "{}", jobWarning)
	for name, a := range map[string]agent{"at its second call": named, "with no owner": u.agent()} {
		if text := a.call("pty_list", "{}", ""); strings.Contains(text, jobWarning) {
			t.Errorf("an agent was warned %s: %s", name, text)
		}
		a.Close()
	}

	daemon, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(u.daemon().PID))
	if err != nil {
		t.Fatal(err)
	}
	defer windows.CloseHandle(daemon)
	closeJob()
	if event, err := windows.WaitForSingleObject(daemon, 60_000); event != windows.WAIT_OBJECT_0 {
		t.Errorf("the daemon outlived the job, so its warning was false: %v, %v", event, err)
	}
}
