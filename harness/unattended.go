package harness

import (
	"cmp"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/spawn"
)

// agentEnv returns the variables by which start-up files and programs know that an agent
// runs them. A caller's own value is repeated, so that it reaches a container or a host too.
func (c call) agentEnv() map[string]api.Text {
	env := map[string]api.Text{}
	for _, name := range []string{"AI_AGENT", "AGENT"} {
		env[name] = api.Text(cmp.Or(c.getenv(name), "ptyctl"))
	}
	return env
}

// unattendedEnv returns the variables for a session that a model drives. They say so, turn
// pagers off and keep its commands out of the user's history files; own overrides them.
// A shell's hook applies the two PTYCTL ones again after the user's start-up files.
func (c call) unattendedEnv(own map[string]api.Text) map[string]api.Text {
	env := map[string]api.Text{
		"PTYCTL_NO_HISTORY": "1", "HISTFILE": "", "fish_history": "", "XONSH_HISTORY_BACKEND": "dummy",
		"PYTHON_HISTORY": os.DevNull, "NODE_REPL_HISTORY": " ", "SQLITE_HISTORY": "", "LESSHISTFILE": "-",
		"PSQL_HISTORY": "/dev/null", "MYSQL_HISTFILE": "/dev/null", "REDISCLI_HISTFILE": "/dev/null",
		"AWS_PAGER": "",
		// gdb turns off its own pager if this is set at all. To a makefile it names the editor.
		"EMACS": api.Text(cmp.Or(c.getenv("EMACS"), "emacs")),
	}
	pagers := []string{"GIT_PAGER", "GH_PAGER", "MANPAGER", "SYSTEMD_PAGER"}
	if runtime.GOOS != "windows" { // which has no cat for any program to run
		pagers = append(pagers, "PAGER", "PSQL_PAGER", "BAT_PAGER")
	}
	pagers = slices.DeleteFunc(pagers, func(name string) bool { _, chosen := own[name]; return chosen })
	for _, name := range pagers {
		env[name] = "cat"
	}
	env["PTYCTL_NO_PAGER"] = api.Text(strings.Join(pagers, " "))
	maps.Copy(env, c.agentEnv())
	maps.Copy(env, own)
	return env
}

// withHookSettings adds a request's settings for hooks to a Spec's environment. There they reach
// the hooks that are typed later, even if the session's shell is in a container or on a host.
func withHookSettings(spec spawn.Spec, requested []string) spawn.Spec {
	for _, entry := range requested {
		if strings.HasPrefix(entry, "PTYCTL_NO_") {
			spec.Env = append(slices.Clip(spec.Env), entry)
		}
	}
	return spec
}

// pythonStartup stands in for PYTHON_HISTORY, which Python has only from 3.13.
const pythonStartup = `import os as _os, sys as _sys
if _sys.version_info < (3, 13):
    _sys.__dict__.pop("__interactivehook__", None)
    try:
        __import__("readline")
    except ImportError:
        pass
_own = _os.environ.get("PTYCTL_PYTHONSTARTUP", "")
if _os.path.isfile(_own):
    exec(compile(__import__("pathlib").Path(_own).read_bytes(), _own, "exec"))
del _os, _sys, _own
`

// disablePythonHistory keeps Python's REPL in a launch from writing its history. The
// user's own start-up file still runs.
func disablePythonHistory(launch *launchers.Launch) error {
	if launch.TempFile != "" || !launch.Confinable { // another machine cannot read the file
		return nil
	}
	file, err := os.CreateTemp("", "ptyctl-startup-*.py")
	if err != nil {
		return err
	}
	defer file.Close()
	launch.TempFile = file.Name()
	for _, entry := range launch.Spec.Env {
		if own, ok := strings.CutPrefix(entry, "PYTHONSTARTUP="); ok && !strings.Contains(own, "ptyctl-startup-") {
			launch.Spec.Env = append(launch.Spec.Env, "PTYCTL_PYTHONSTARTUP="+own)
		}
	}
	launch.Spec.Env = append(launch.Spec.Env, "PYTHONSTARTUP="+file.Name())
	if _, err = file.WriteString(pythonStartup); err != nil {
		launch.Release()
	}
	return err
}
