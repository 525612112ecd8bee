package hosts

import (
	"bytes"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// programs are all that is on PATH besides ptyctl and the host. No container engine is
// among them, since a namespace does not hide its socket.
var programs = strings.Fields("bash cat env git grep head node sed seq sh sleep tail tee touch uname")

// A user has a new home, with ptyctl and one host installed.
type user struct {
	*testing.T
	host           host
	home, dir, tmp string
	env            []string
}

func newUser(t *testing.T, h host, s setUp) *user {
	t.Helper()
	u := &user{T: t, host: h, home: t.TempDir(), dir: t.TempDir(), tmp: t.TempDir()}
	u.env = []string{
		"HOME=" + u.home, "PATH=" + filepath.Dir(u.path("ptyctl")), "TMPDIR=" + u.tmp, "SHELL=" + u.path("bash"), "LANG=C.UTF-8", "TERM=dumb",
		"ANTHROPIC_AUTH_TOKEN=mock", "GEMINI_API_KEY=mock", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
	}
	built, err := filepath.Abs("../../../bin/ptyctl")
	u.check(err)
	u.check(os.Mkdir(filepath.Dir(u.path("ptyctl")), 0o700))
	u.check(os.Symlink(built, u.path("ptyctl")))
	for _, name := range append([]string{h.program}, programs...) {
		u.check(os.Symlink(testenv.Need(t, name), u.path(name)))
	}
	for name, text := range h.files {
		u.write(filepath.Join(u.home, name), text)
	}
	t.Cleanup(func() { u.run("ptyctl", "daemon", "stop", "--force") })
	s.follow(u)
	return u
}

func (u *user) check(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) path(program string) string { return filepath.Join(u.home, "bin", program) }

func (u *user) write(path, text string) {
	u.Helper()
	u.check(os.MkdirAll(filepath.Dir(path), 0o700))
	u.check(os.WriteFile(path, []byte(text), 0o700))
}

// configure writes ptyctl's config file.
func (u *user) configure(text string) {
	u.Helper()
	u.write(filepath.Join(u.home, ".config/ptyctl/config.toml"), text)
}

func (u *user) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(u.path(program), args...)
	cmd.Env, cmd.Dir = u.env, u.dir
	return cmd
}

// run returns the output of a command that must succeed.
func (u *user) run(program string, args ...string) string {
	u.Helper()
	out, err := u.command(program, args...).CombinedOutput()
	if err != nil {
		u.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

// A conversation is one run of a host, in which the test plays the model.
type conversation struct {
	*user
	model *model
	last  request

	exited chan struct{}
	output bytes.Buffer // the host's; read it only after exited
}

// start runs the host, and returns when it has asked the model what to do.
func (u *user) start(flags ...string) *conversation {
	u.Helper()
	c := &conversation{user: u, exited: make(chan struct{})}
	c.model = &model{write: u.host.write, requests: make(chan request, 1), answers: make(chan Answer)}
	server := httptest.NewServer(c.model)
	u.Cleanup(server.Close)

	cmd := u.command(u.host.program, append(u.host.args(server.URL), flags...)...)
	cmd.Env = append(cmd.Environ(), "ANTHROPIC_BASE_URL="+server.URL, "GOOGLE_GEMINI_BASE_URL="+server.URL)
	cmd.Stdout, cmd.Stderr = &c.output, &c.output
	u.check(cmd.Start())
	go func() { _ = cmd.Wait(); close(c.exited) }()
	u.Cleanup(c.end)
	c.await()
	return c
}

func (c *conversation) await() {
	c.Helper()
	select {
	case c.last = <-c.model.requests:
	case <-c.exited:
		c.Fatalf("the host has exited:\n%s", &c.output)
	}
}

// call has the model call a tool, and returns what it is shown, less the host's wrapping.
// That must contain each of want.
func (c *conversation) call(tool, input string, want ...string) string {
	c.Helper()
	c.model.answers <- Answer{Tool: c.host.toolPrefix + tool, Input: input}
	c.await()
	shown := c.last.results[len(c.last.results)-1]
	if inner := c.host.wrapping.FindStringSubmatch(shown); inner != nil {
		shown = inner[1]
	}
	c.Logf("%s %s showed %d bytes:\n%s", tool, brief(input), len(shown), brief(shown))
	for _, text := range want {
		if !strings.Contains(shown, text) {
			c.Fatalf("that lacks %q", text)
		}
	}
	return shown
}

// end has the model finish, and waits for the host to exit.
func (c *conversation) end() {
	select {
	case c.model.answers <- Answer{Text: "done"}:
		<-c.exited
	case <-c.exited:
	}
}

func brief(text string) string {
	if len(text) <= 800 {
		return text
	}
	return strings.ToValidUTF8(text[:200]+" ... "+text[len(text)-600:], "")
}
