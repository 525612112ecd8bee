package main

import (
	"os"
	"path/filepath"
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

func TestCmdSpeaksUTF8UnlessAnEncodingIsStated(t *testing.T) {
	u := newUser(t)
	for name, content := range map[string]string{"文档.txt": "你好\r\n", "gbk.txt": "\xc4\xe3\xba\xc3\r\n"} {
		if err := os.WriteFile(filepath.Join(u.dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for command, want := range map[string]string{"echo 中文": "中文", "dir /b 文*": "文档.txt", "type 文档.txt": "你好"} {
		if got := u.run("exec", "--shell=cmd", command); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
	if got := u.run("exec", "--shell=cmd", "--encoding=gbk", "type gbk.txt"); got != "你好" {
		t.Errorf("with --encoding: got %q", got)
	}
	cmd := u.command("exec", "--shell=cmd", "--stdin", "findstr b")
	cmd.Stdin = strings.NewReader("a\r\nb\r\n")
	if got, err := cmd.Output(); err != nil || string(got) != "b\r\n" {
		t.Errorf("with --stdin: got %q, %v", got, err)
	}
}
