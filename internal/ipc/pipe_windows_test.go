package ipc

import (
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Wine stores a pipe's access list and does not enforce it, so this reads it.
func TestPipeAdmitsThisUserAlone(t *testing.T) {
	home := Home(t.TempDir())
	l, err := home.Listen()
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	go func() {
		if conn, err := l.Accept(); err == nil {
			defer conn.Close()
			<-t.Context().Done()
		}
	}()
	conn, err := home.Dial(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	descriptor, err := securityOf(conn, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		t.Fatal(err)
	}
	list, _, err := descriptor.DACL()
	if err != nil || list == nil || list.AceCount != 1 {
		t.Fatalf("access list = %v, %v; want one entry", descriptor, err)
	}
	var entry *windows.ACCESS_ALLOWED_ACE
	if err := windows.GetAce(list, 0, &entry); err != nil {
		t.Fatal(err)
	}
	if user, _ := currentUser(); (*windows.SID)(unsafe.Pointer(&entry.SidStart)).String() != user {
		t.Errorf("access list = %v, want only %s", descriptor, user)
	}
}

// With another name, a client would not find a running daemon of an earlier release.
func TestPipeKeepsItsReleasedName(t *testing.T) {
	const home = Home(`C:\Users\Me\AppData\Local\ptyctl\daemon`)
	for elevated, want := range map[bool]string{
		false: `\\.\pipe\ptyctl-354a631cd17c046f1f3c7110`,
		true:  `\\.\pipe\ptyctl-3f291c7af23f875df2c46f99`,
	} {
		if got := home.pipeName("S-1-5-21-1-2-3-1001", elevated); got != want {
			t.Errorf("elevated %v: got %s, want %s", elevated, got, want)
		}
	}
}

func TestHomeIsInLocalAppData(t *testing.T) {
	t.Setenv("PTYCTL_HOME", "")
	t.Setenv("LocalAppData", `C:\Local`)
	if home, err := FindHome(); err != nil || home != `C:\Local\ptyctl\daemon` {
		t.Errorf("got %s, %v", home, err)
	}
}
