package sshsess_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/sshsess"
)

// withMeddlingStartup returns a rig whose start-up files each log their run, change the
// folder, and set TEXT and MINE. Its shell asks for another folder and TEXT.
func withMeddlingStartup(t *testing.T, login string) (r *rig, runs func() string) {
	t.Helper()
	t.Parallel()
	r = newRig(t, sshtest.Options{Shell: testenv.Need(t, login)})
	home := r.server.Home
	equal(t, os.MkdirAll(home+"/.local/share/fish/generated_completions", 0o700), nil) // or fish starts a job to fill it
	for _, file := range []string{".bashrc", ".profile", ".zshenv", ".zlogin", ".config/fish/config.fish", ".cshrc", ".login"} {
		set := "export TEXT=theirs MINE=yes; skip_global_compinit=1"
		if strings.HasSuffix(file, ".fish") || file == ".cshrc" || file == ".login" {
			set = "setenv TEXT theirs; setenv MINE yes"
		}
		sshtest.Append(t, filepath.Join(home, file), "echo "+filepath.Base(file)+" >>~/runs; cd /usr; "+set)
	}
	sshtest.Append(t, home+"/.zshrc")
	r.shell = sshsess.Shell{Dir: filepath.Join(home, awkward), Env: []string{"TEXT=" + awkward + "\n.\n"}}
	equal(t, os.Mkdir(r.shell.Dir, 0o700), nil)
	return r, func() string {
		log, _ := os.ReadFile(home + "/runs")
		os.Remove(home + "/runs")
		return strings.Join(strings.Fields(string(log)), " ")
	}
}

const showSetup = "pwd; printenv TEXT; printenv MINE; env | grep -c __ptyctl"

func TestACommandsFolderAndVariablesHoldAndEachShellReadsItsStartUpFileOnce(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ login, program, runs string }{
		{"bash", "", ".bashrc"},
		{"zsh", "", ".zshenv"},
		{"fish", "", "config.fish"},
		{"tcsh", "", ".cshrc"},
		{"dash", "", ""},
		{"bash", "bash", ".bashrc .bashrc"},
		{"zsh", "zsh", ".zshenv .zshenv"},
		{"fish", "fish", "config.fish config.fish"},
		{"tcsh", "tcsh", ".cshrc .cshrc"},
		{"bash", "zsh", ".bashrc .zshenv"},
		{"dash", "fish", "config.fish"},
		{"dash", "tcsh", ".cshrc"},
	} {
		t.Run(c.login+"/"+c.program, func(t *testing.T) {
			r, runs := withMeddlingStartup(t, c.login)
			mine := "yes\n"
			if c.runs == "" {
				mine = ""
			}
			if c.program != "" {
				r.shell.Program = testenv.Need(t, c.program)
			}
			got := r.run(showSetup)
			equal(t, got.stdout+got.stderr, r.shell.Dir+"\n"+awkward+"\n.\n\n"+mine+"0\n")
			equal(t, runs(), c.runs)

			r.shell.Dir = "/missing"
			got, err := r.try("echo ran")
			isError(t, err, sshsess.ErrInvalid, "/missing")
			equal(t, got.stdout, "")
		})
	}
}

func TestALoginCommandsFolderAndVariablesOutlastItsProfile(t *testing.T) {
	t.Parallel()
	for _, login := range []string{"bash", "zsh", "fish", "dash"} {
		t.Run(login, func(t *testing.T) {
			r, _ := withMeddlingStartup(t, login)
			r.shell.Login = true
			equal(t, r.run(showSetup).stdout, r.shell.Dir+"\n"+awkward+"\n.\n\nyes\n0\n")
		})
	}
}

func TestACommandWithVariablesHasTheStartUpFilesFunctions(t *testing.T) {
	r, _ := withMeddlingStartup(t, "bash")
	sshtest.Append(t, r.server.Home+"/.bashrc", "greet() { echo hello; }")
	r.shell.Env = []string{"PATH=/missing"}
	equal(t, r.run("greet; echo $PATH").stdout, "hello\n/missing\n")
	r.shell.Program, r.shell.Env = testenv.Need(t, "bash"), []string{"TEXT=ours"}
	equal(t, r.run("greet; echo $TEXT").stdout, "hello\nours\n")
}

func TestALoginShellOfNoDialectTakesAFolderAndVariables(t *testing.T) {
	t.Parallel()
	for login, line := range map[string]string{
		"nu":     "if true {\n^pwd; printenv TEXT; print 'it' \"'s\" }; cat; exit 3",
		"elvish": "if $true {\ne:pwd; printenv TEXT; echo 'it'; echo \"'s\" }; cat; exit 3",
	} {
		t.Run(login, func(t *testing.T) {
			r, _ := withMeddlingStartup(t, login)
			got := r.run(line)
			equal(t, got.stdout+got.stderr, r.shell.Dir+"\n"+awkward+"\n.\n\nit\n's\n")
			equal(t, got.exit.Code, 3)

			p, pid := r.started(`sh -c 'echo $$; exec sleep 300'`)
			equal(t, p.End(time.Second), nil)
			_, err := p.Wait()
			equal(t, err, nil)
			equal(t, alive(t, pid), false)
		})
	}
}

func TestXonshTakesAFolderAndRunsNothingWithoutItsVariables(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{Shell: testenv.Need(t, "xonsh")})
	r.shell.Dir = "/usr"
	equal(t, r.run("pwd").stdout, "/usr\n")
	r.shell.Env = []string{"A=1"}
	got := r.run("echo ran")
	equal(t, got.stdout, "")
	equal(t, got.exit.Code != 0, true)
	contains(t, got.notes, "were not set")
}

func TestACommandDoesNotRunWithoutItsVariables(t *testing.T) {
	t.Parallel()
	for login, entry := range map[string]string{"rbash": "PATH=/tmp", "fish": "status=1"} {
		r := newRig(t, sshtest.Options{Shell: testenv.Need(t, login)})
		r.shell.Env = []string{entry}
		got := r.run("echo ran")
		equal(t, got.stdout, "")
		equal(t, got.exit.Code, 1)
		contains(t, got.stderr, "only")
	}
}

func TestASessionsFolderAndVariablesOutlastItsStartUpFiles(t *testing.T) {
	t.Parallel()
	// The first of each is read by the shell that the server runs any command with.
	for login, want := range map[string]string{
		"bash": ".bashrc .profile", "zsh": ".zshenv .zshenv .zlogin", "fish": "config.fish config.fish",
		"tcsh": ".cshrc .cshrc .login", "dash": ".profile", "mksh": ".profile",
	} {
		t.Run(login, func(t *testing.T) {
			r, runs := withMeddlingStartup(t, login)
			r.shell.Dir = t.TempDir()
			s := r.open(ptycore.Prompt)
			contains(t, s.send(showSetup+"; printenv HOME", ptycore.Prompt).Output, r.shell.Dir+"\n"+awkward+"\n.\n\nyes\n0\n"+r.server.Home+"\n")
			equal(t, runs(), want)
			equal(t, strings.Contains(s.transcript(), "can change the folder"), false)
			left, _ := filepath.Glob(r.server.Temp + "/*ptyctl*")
			equal(t, len(left), 0)
		})
	}
}

func TestEveryHookReachesItsShellOnDropbear(t *testing.T) {
	t.Parallel()
	for _, login := range []string{"bash", "zsh", "fish"} {
		t.Run(login, func(t *testing.T) {
			t.Parallel()
			r := newClient(t)
			r.server = sshtest.StartDropbear(t, testenv.Need(t, login))
			r.client.Add(t, "prod", r.server)
			sshtest.Append(t, r.server.Home+"/.zshrc")
			sshtest.Append(t, r.server.Home+"/.zshenv", "skip_global_compinit=1")
			equal(t, os.MkdirAll(r.server.Home+"/.local/share/fish/generated_completions", 0o700), nil)
			r.shell = sshsess.Shell{Dir: "/usr", Env: []string{"A=1"}}
			s := r.open(ptycore.Prompt)
			reply := s.send("echo $A $PWD; sh -c 'exit 3'", ptycore.Prompt)
			equal(t, reply.Output, "1 /usr\n")
			equal(t, code(reply), 3)
			equal(t, s.Close(), nil)
			equal(t, r.run("echo $A $PWD").stdout, "1 /usr\n")

			r.shell.OptionalEnv = []string{"FILLER=" + strings.Repeat("x", 6000)}
			contains(t, r.open(ptycore.Prompt).transcript(), "reports no exit codes")
		})
	}
}

func TestAForcedCommandThatRejectsThePrefixIsExplained(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd(`ForceCommand case $SSH_ORIGINAL_COMMAND in backup) echo saved ;; *) echo rejected ;; esac`))
	got := r.run("backup")
	equal(t, got.stdout, "rejected\n")
	contains(t, got.notes, "--remote-shell none")
	contains(t, r.open(ptycore.Exited).transcript(), "--remote-shell none")
	r.shell.Dir = "/usr"
	contains(t, r.run("backup").notes, "folder and variables were not set")
	r.shell = sshsess.Shell{Program: sshsess.NoShell}
	equal(t, r.run("backup"), result{stdout: "saved\n"})
}

func TestASessionWithNoShellReadsEachStartUpFileOnce(t *testing.T) {
	r, runs := withMeddlingStartup(t, "zsh")
	r.shell = sshsess.Shell{Program: sshsess.NoShell}
	r.open(ptycore.Prompt)
	equal(t, runs(), ".zshenv .zlogin")
}

func TestASessionOfAnotherShellSaysThatItsFolderMayNotHold(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshd())
	r.shell = sshsess.Shell{Program: script(t, "odd", "exec sh -i"), Dir: "/usr"}
	contains(t, r.open(ptycore.Prompt).transcript(), "can change the folder and variables")
}

func TestCshRefusesALoginCommand(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{Shell: testenv.Need(t, "tcsh")})
	r.shell.Login = true
	got := r.run("echo ran")
	equal(t, got.stdout, "")
	equal(t, got.exit.Code, 1)
	contains(t, got.stderr, "-l")
}

func TestAShellOfNoDialectNeedsAVariableForAFolderAndTakesHalfALine(t *testing.T) {
	t.Parallel()
	for _, login := range []string{"nu", "elvish"} {
		t.Run(login, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, sshtest.Options{Shell: testenv.Need(t, login)})
			fails := func(line string) {
				got := r.run(line)
				equal(t, got.stdout, "")
				equal(t, got.exit.Code != 0, true)
				contains(t, got.notes, "were not set")
			}
			r.shell.Dir = "/usr"
			fails("echo ran")
			r.shell.Env = []string{"A=1"}
			equal(t, r.run("echo ran #"+strings.Repeat("x", 60<<10)).stdout, "ran\n")
			fails("echo ran #" + strings.Repeat("x", 64<<10))
		})
	}
}

func TestARestrictedShellsCommandTakesOrdinaryVariables(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{Shell: testenv.Need(t, "rbash")})
	r.shell.Env = []string{"A=1"}
	equal(t, r.run("echo $A").stdout, "1\n")
}
