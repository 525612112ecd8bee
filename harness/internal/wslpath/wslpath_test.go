package wslpath

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEitherNameGivesBoth(t *testing.T) {
	m := Mapping{Root: "/mnt/", Distro: "Debian"}
	me, home := Path{"/mnt/c/Users/小明", `C:\Users\小明`}, Path{"/home/me", `\\wsl.localhost\Debian\home\me`}
	for name, want := range map[string]Path{
		`C:\Users\小明`: me, `c:/Users/小明/`: me, `"C:\Users\小明"`: me, `\\?\C:\Users\小明`: me, `C:\\Users\\小明`: me,
		"/mnt/c/Users/小明": me, "小明": me, `..\Users\小明`: me, `C:\..\..\Users\小明`: me,
		"/home/me": home, `\\wsl$\debian\home\me`: home, `\\WSL.localhost\Debian\home\me`: home,
		"d:":       {"/mnt/d", `D:\`},
		"/mnt/d":   {"/mnt/d", `D:\`},
		"/mnt/wsl": {"/mnt/wsl", `\\wsl.localhost\Debian\mnt\wsl`},
		"/mntc/x":  {"/mntc/x", `\\wsl.localhost\Debian\mntc\x`},
	} {
		if got, err := m.Resolve("/mnt/c/Users", name); got != want || err != nil {
			t.Errorf("%s = %v, %v; want %v", name, got, err, want)
		}
	}
}

func TestAmbiguousPathIsRefusedWithItsCause(t *testing.T) {
	for name, want := range map[string]string{
		" ": "empty", "C:\temp": `write each \ as \\`, "C:Users": `C:\Users`, `C:\*.txt`: "patterns",
		`\Users`: "no drive", `%TEMP%\x`: "not expanded", "~/x": "not expanded",
		`\\nas\share`: "network", `\\wsl$\Ubuntu\etc`: "not in this distribution",
	} {
		if _, err := (Mapping{"/mnt", "Debian"}).Resolve("/", name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error = %v, want %q", name, err, want)
		}
	}
}

func TestNamesRoundTripUnderAnyRoot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := Mapping{rapid.SampledFrom([]string{"/", "/mnt", "/win dows/"}).Draw(t, "root"), "Debian"}
		first, err := m.Resolve("/", rapid.StringMatching(`([a-dA-D]:|/mnt|/mnt/c|/x)(/[a-c. 文%&]{1,3}){0,4}`).Draw(t, "name"))
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{first.Linux, first.Windows} {
			if again, err := m.Resolve("/", name); again != first {
				t.Fatalf("%v came back as %v, %v", first, again, err)
			}
		}
	})
}
