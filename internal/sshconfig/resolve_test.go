package sshconfig

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// request returns one from a user with this config.
func request(t *testing.T, host string, config ...string) Request {
	t.Helper()
	client := sshtest.NewClient(t)
	sshtest.Append(t, client.Config, config...)
	return Request{Host: host, ConfigFile: client.Config, LocalEnv: testenv.Env(client.Home), LocalDir: client.Home}
}

func withoutClient(r Request) Request {
	r.LocalEnv = append(slices.Clip(r.LocalEnv), "PATH=")
	return r
}

func needClient(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("these configs are written for Unix")
	}
	testenv.Need(t, "ssh")
}

func resolve(t *testing.T, r Request) *Settings {
	t.Helper()
	s, err := Resolve(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func refused(t *testing.T, r Request, want string) {
	t.Helper()
	if _, err := Resolve(t.Context(), r); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), want) {
		t.Errorf("%q %q %q: got %v, want a refusal with %q", r.Host, r.Jump, r.Options, err, want)
	}
}

func TestNamesThatCouldBeMisreadAreRefused(t *testing.T) {
	r := withoutClient(request(t, ""))
	for _, name := range []string{"-oProxyCommand=x", "a b", "a;b", "$(id)", "`id`", "a'b", `a"b`, "a|b", "a\nb", "a*", "%h", `a\`} {
		for _, r.Host = range []string{name, name + "@host", "user@" + name} {
			refused(t, r, "")
		}
		r.Host, r.Jump = "host", "first,"+name
		refused(t, r, "")
		r.Jump, r.Options = "", []string{"HostName=" + name}
		refused(t, r, "")
		r.Options = nil
	}
	for host, want := range map[string]string{
		"": "missing", "@host": "missing", "me@host:22": "write ssh://me@host:22", "host:/srv": "folder", "[::1]:22": "ssh://[::1]:22",
	} {
		r.Host = host
		refused(t, r, want)
	}
}

func TestDestinationsAreReadAsSSHReadsThem(t *testing.T) {
	for host, want := range map[string]string{
		"me@host": "me host:22", "none@none": "none none:22", "me@corp.example@host": "me@corp.example host:22", `CORP\me@host`: `CORP\me host:22`,
		"me@::1": "me [::1]:22", "me@[fe80::1%eth0]": "me [fe80::1%eth0]:22", "ssh://me@host:2222": "me host:2222", "张三@服务器": "张三 服务器:22",
	} {
		r := request(t, host)
		requests := []Request{withoutClient(r)}
		if runtime.GOOS != "windows" {
			requests = append(requests, r)
		}
		for _, r := range requests {
			if s := resolve(t, r); s.User+" "+s.Address() != want {
				t.Errorf("%s is %s at %s, want %s", host, s.User, s.Address(), want)
			}
		}
	}
}

func TestAnOptionThatWouldNotBeHonouredIsRefusedByName(t *testing.T) {
	r := withoutClient(request(t, "host"))
	for _, option := range []string{
		"LocalForward=80 localhost:80", "Compression=yes", "ControlMaster=auto", "Nonsense=1", "Include=/x",
		"StrictHostKeyChecking=ask", "ConnectTimeout=soon", "BatchMode", "IdentitiesOnly=maybe",
	} {
		r.Options = []string{option}
		name, _, _ := strings.Cut(option, "=")
		refused(t, r, name)
	}
	r.Options = []string{"compression no", "ControlPath = none", "LogLevel=ERROR"}
	resolve(t, r)

	r.Identities = []string{"missing"}
	refused(t, r, filepath.Join(r.LocalDir, "missing"))
}

func TestWhatIsGivenGoesBeforeTheConfig(t *testing.T) {
	needClient(t)
	r := request(t, "me@prod", "Host prod", "User you", "Port 1", "ProxyCommand nc %h %p", "ConnectTimeout 5")
	r.Port, r.Jump, r.Options = 2, "a,b@c:3", []string{"ConnectTimeout=1m"}
	s := resolve(t, r)
	if s.User != "me" || s.Port != "2" || s.ConnectTimeout != time.Minute || s.ProxyCommand != "" {
		t.Errorf("got %+v", s)
	}
	if c, a := s.Via, s.Via.Via; c.User != "b" || c.Address() != "c:3" || a.Alias != "a" || a.Via != nil || c.ConnectTimeout == time.Minute {
		t.Errorf("the jumps are %+v and %+v", c, a)
	}
}

func TestPortsAndJumpsAreBounded(t *testing.T) {
	r := withoutClient(request(t, "host"))
	for _, r.Port = range []int{-1, 65536} {
		refused(t, r, "from 1 to 65535")
	}
	r.Jump = "a,b,c,d,e,f,g,h"
	for _, r.Port = range []int{1, 65535} {
		if s := resolve(t, r); s.ConnectTimeout != 15*time.Second {
			t.Errorf("ConnectTimeout is %v", s.ConnectTimeout)
		}
	}
	r.Jump += ",i"
	refused(t, r, "more than 8 jumps")
}

func TestABadConfigIsExplained(t *testing.T) {
	needClient(t)
	refused(t, request(t, "prod", "Nonsense yes"), "line 3")
	refused(t, request(t, "prod", "ProxyCommand nc -F %h %p", "ProxyUseFdpass yes"), "ProxyUseFdpass")
	refused(t, request(t, "prod", "Host a prod", "ProxyJump b", "Host b", "ProxyJump a"), "leads back")
}

func TestKeepaliveIsOursUnlessTheUserSetTheirOwn(t *testing.T) {
	needClient(t)
	for _, c := range []struct {
		config, option string
		interval       time.Duration
		count          int
	}{
		{"", "LogLevel=INFO", 15 * time.Second, 4},
		{"BatchMode yes", "LogLevel=INFO", 15 * time.Second, 4},
		{"ServerAliveInterval 60", "LogLevel=INFO", time.Minute, 3},
		{"ServerAliveCountMax 9", "LogLevel=INFO", 15 * time.Second, 9},
		{"", "ServerAliveCountMax=3", 15 * time.Second, 3},
		{"", "ServerAliveInterval=0", 0, 3},
	} {
		r := request(t, "prod", c.config)
		r.Options = []string{c.option}
		if s := resolve(t, r); s.AliveInterval != c.interval || s.AliveCount != c.count {
			t.Errorf("%+v: got %v and %d", c, s.AliveInterval, s.AliveCount)
		}
	}
}

func TestWhatTheConfigAsksInVainIsMentioned(t *testing.T) {
	needClient(t)
	for key, value := range map[string]string{"LocalForward": "80 localhost:80", "BindInterface": "tun0"} {
		if notes := resolve(t, request(t, "prod", key+" "+value)).Notes; len(notes) != 1 || !strings.Contains(notes[0], key) {
			t.Errorf("got %q", notes)
		}
	}
}

func TestOptionsMeanTheSameWithNoClient(t *testing.T) {
	needClient(t)
	r := request(t, "prod")
	r.Options = []string{`SetEnv=A="x y" B=a\ b 'C=it\'s' D=c:\d\\e F=#1 # G=2`, "AddressFamily=INET6", "UserKnownHostsFile=/%h-100%%d"}
	for _, r := range []Request{r, withoutClient(r)} {
		s := resolve(t, r)
		if want := []string{"A=x y", "B=a b", "C=it's", `D=c:\d\e`, "F=#1"}; !slices.Equal(s.setEnv, want) {
			t.Errorf("got %q, want %q", s.setEnv, want)
		}
		if s.Network != "tcp6" || s.RecordIn != "/prod-100%d" {
			t.Errorf("got %s and %s", s.Network, s.RecordIn)
		}
	}
}

func TestPathsWithSpacesStayWhole(t *testing.T) {
	for _, want := range [][]string{
		{`C:\Users\Li Lei/.ssh/known_hosts`, `C:\Users\Li Lei/.ssh/known_hosts2`},
		{"/home/a b/known_hosts", "~/more"},
		{"one", "two"},
		{`__PROGRAMDATA__\ssh/ssh_known_hosts`, `__PROGRAMDATA__\ssh/ssh_known_hosts2`},
	} {
		if got := splitPaths(strings.Join(want, " ")); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPathsOfCygwinClientsBecomeWindowsPaths(t *testing.T) {
	if runtime.GOOS != "windows" {
		t.Skip("only Windows has them")
	}
	r := resolver{ssh: `C:\msys64\usr\bin\ssh.exe`}
	for path, want := range map[string]string{
		"/c/Users/me/.ssh/k": `c:\Users\me\.ssh\k`, "/cygdrive/d/k": `d:\k`, "/home/me/.ssh/k": `C:\msys64\home\me\.ssh\k`,
	} {
		if got := r.path(path); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}

func TestHostsFollowsIncludeAndLeavesOutPatternsAndGit(t *testing.T) {
	home := t.TempDir()
	dir := filepath.Join(home, ".ssh")
	sshtest.Append(t, filepath.Join(dir, "config"),
		"\ufeffHost prod \"staging\" *.corp !old web? # not this\r", "  User deploy",
		"Include conf.d/* ~/.ssh/config missing",
		"Host github.com", "\tuser=git", "Host prod gitea", "User git",
		"Match host lab", "User git", "HOST=lab forge-1", "Host forge-*", "User git")
	sshtest.Append(t, filepath.Join(dir, "conf.d", "a"), "Host 数据库 prod", "Host db:prod")
	if err := os.Mkdir(filepath.Join(dir, "conf.d", "folder"), 0o700); err != nil {
		t.Fatal(err)
	}
	config := filepath.Join(dir, "config")
	want := []Host{{"prod", config}, {"staging", config}, {"数据库", filepath.Join(dir, "conf.d", "a")}, {"db:prod", filepath.Join(dir, "conf.d", "a")}, {"lab", config}}
	if got := Hosts(home); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHostsReadsAFileForEachBlockThatIncludesIt(t *testing.T) {
	home := t.TempDir()
	config := filepath.Join(home, ".ssh", "config")
	sshtest.Append(t, config, "Host hub", "Include git", "Host lab", "Include git", "Host prod")
	sshtest.Append(t, filepath.Join(home, ".ssh", "git"), "User git")
	if got := Hosts(home); !slices.Equal(got, []Host{{"prod", config}}) {
		t.Errorf("got %q", got)
	}
}

func TestHostsMatchesIncludesAsSSHDoes(t *testing.T) {
	home := t.TempDir()
	dir := filepath.Join(home, ".ssh")
	sshtest.Append(t, filepath.Join(dir, "config"), `Include "a b"/[!x]* c/.k*`)
	for _, file := range []string{"a b/one", "a b/.one.swp", "a b/xtra", "c/.kept"} {
		sshtest.Append(t, filepath.Join(dir, file), "Host "+filepath.Base(file))
	}
	want := []Host{{"one", filepath.Join(dir, "a b", "one")}, {".kept", filepath.Join(dir, "c", ".kept")}}
	if got := Hosts(home); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestANewKeyGoesIntoTheFirstFileOrNowhere(t *testing.T) {
	needClient(t)
	r := request(t, "prod")
	home := r.LocalDir
	for files, want := range map[string]string{
		"~/.ssh/known_hosts ~/.ssh/known_hosts2": home + "/.ssh/known_hosts", // not the account's
		"/dev/null /other":                       "",
		"/first /dev/null":                       "/first",
		"none":                                   "",
	} {
		r.Options = []string{"UserKnownHostsFile=" + files}
		for _, r := range []Request{r, withoutClient(r)} {
			if got := resolve(t, r).RecordIn; got != want {
				t.Errorf("with %s it goes into %q, want %q", files, got, want)
			}
		}
	}
}

func TestAPathMayStartWithAUsersHome(t *testing.T) {
	needClient(t)
	account := Local{}.account()
	s := resolve(t, request(t, "prod", "IdentityFile ~"+account.Username+"/key"))
	if want := filepath.Join(account.HomeDir, "key"); !slices.Equal(s.Identities, []string{want}) {
		t.Errorf("got %q, want %q", s.Identities, want)
	}
}

func TestTheOldNameOfKbdInteractiveAuthenticationIsHonoured(t *testing.T) {
	needClient(t)
	r := request(t, "prod")
	r.Options = []string{"ChallengeResponseAuthentication=no"}
	for _, r := range []Request{r, withoutClient(r)} {
		if got := resolve(t, r).Methods; !slices.Equal(got, []string{"publickey", "password"}) {
			t.Errorf("got %q", got)
		}
	}
}

func TestTheAccountsKnownHostsCountAfterTheCallers(t *testing.T) {
	needClient(t)
	r := request(t, "prod")
	r.Options = []string{"UserKnownHostsFile=~/.ssh/known_hosts"}
	want := []string{r.LocalDir + "/.ssh/known_hosts", filepath.Join(Local{}.account().HomeDir, ".ssh", "known_hosts")}
	if got := resolve(t, r).KnownHosts; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAListOfFilesIsSplitAsItWasWritten(t *testing.T) {
	needClient(t)
	for line, want := range map[string][]string{`/a b`: {"/a", "b"}, `"/a b"`: {"/a b"}, `"/a b" 'c d' /e`: {"/a b", "c d", "/e"}} {
		given, included := request(t, "prod"), request(t, "prod")
		given.Options = []string{"UserKnownHostsFile=" + line, "GlobalKnownHostsFile=none"}
		included.ConfigFile = included.LocalDir + "/top"
		sshtest.Append(t, included.ConfigFile, "Include "+included.LocalDir+"/more")
		sshtest.Append(t, included.LocalDir+"/more", "GlobalKnownHostsFile none", "Host other", "UserKnownHostsFile %h", "Host prod", "UserKnownHostsFile "+line)
		for _, r := range []Request{given, withoutClient(given), included} {
			got := resolve(t, r).KnownHosts
			if !slices.EqualFunc(got, want, func(got, want string) bool { return got == Local{Dir: r.LocalDir}.abs(want) }) {
				t.Errorf("%s gives %q", line, got)
			}
		}
	}
}
