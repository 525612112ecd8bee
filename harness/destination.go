package harness

import (
	"cmp"
	"context"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/internal/sshconfig"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/sshsess"
)

// A destination is where a far daemon runs. It is written to disk, so it holds no secret.
type destination struct {
	Preset string `json:"preset"`

	// Either a host, and the USER@HOST:PORT that it then stood for,
	Host    string        `json:"host,omitempty"`
	SSH     launchers.SSH `json:"ssh,omitzero"`
	Address string        `json:"address,omitempty"`

	// or a program that gives a shell there.
	Executable string   `json:"executable,omitempty"`
	Args       []string `json:"args,omitempty"`
	RawArgs    string   `json:"rawArgs,omitempty"`

	Dir    string   `json:"dir"`
	Path   string   `json:"path"`             // the caller's PATH
	Env    []string `json:"env,omitempty"`    // the caller's variables that choose the machine
	FarEnv []string `json:"farEnv,omitempty"` // the session's variables that choose the far ptyctl's folders
}

// choosesMachine reports whether a variable bears on where a destination leads.
func choosesMachine(entry string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
	return slices.Contains([]string{
		"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "KUBECONFIG", "AWS_PROFILE",
		"DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY",
		"CONTAINER_HOST", "CONTAINER_CONNECTION", "CONTAINERS_CONF", "CONTAINERS_STORAGE_CONF", "WSL_UTF8",
	}, name)
}

func choosesFolder(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return name == "XDG_CACHE_HOME" || name == "XDG_STATE_HOME" || name == "PTYCTL_HOME"
}

// variables returns the chosen entries of an environment, by name.
func variables(env []string, chosen func(entry string) bool) (kept []string) {
	for _, entry := range env {
		if chosen(entry) {
			kept = append(kept, entry)
		}
	}
	name := func(entry string) string { return entry[:strings.IndexByte(entry, '=')+1] }
	slices.SortStableFunc(kept, func(a, b string) int { return cmp.Compare(name(a), name(b)) })
	return kept
}

func (c call) destinationOf(ctx context.Context, launch launchers.Launch) (to destination, err error) {
	machine := c.machine()
	to = destination{Preset: launch.Preset, Dir: machine.Dir, Path: c.getenv("PATH"), FarEnv: variables(launch.Daemon.Env, choosesFolder)}
	if r := launch.Remote; r != nil {
		to.Host, to.SSH, to.Env = r.Host, r.SSH, variables(machine.Env, choosesMachine)
		to.SSH.Shell = ""
		to.Address, err = to.address(ctx, machine.Env)
		return to, err
	}
	spec := launch.Spec
	to.Executable, to.Args, to.RawArgs, to.Env = spec.Executable, spec.Args, spec.RawArgs, variables(spec.Env, choosesMachine)
	return to, nil
}

// sameAs reports whether two destinations' sessions can share a daemon.
func (d destination) sameAs(other destination) bool {
	if d.SSH.ConfigFile == "" && len(d.SSH.Identities)+len(d.SSH.Options) == 0 { // It has no relative path.
		d.Dir = other.Dir
	}
	d.Preset, d.Path = other.Preset, other.Path
	return reflect.DeepEqual(d, other)
}

func (d destination) target(env []string) sshsess.Target {
	return sshsess.Target{
		Host: d.Host, Port: d.SSH.Port, Jump: d.SSH.Jump, Identities: d.SSH.Identities, Options: d.SSH.Options,
		ConfigFile: d.SSH.ConfigFile, LocalEnv: env, LocalDir: d.dir(),
	}
}

// dir is the opener's folder, as long as that is there.
func (d destination) dir() string {
	if _, err := os.Stat(d.Dir); err != nil {
		return ""
	}
	return d.Dir
}

func (d destination) address(ctx context.Context, env []string) (string, error) {
	settings, err := sshconfig.Resolve(ctx, sshconfig.Request(d.target(env)))
	if err != nil {
		return "", err
	}
	return settings.User + "@" + settings.HostName + ":" + settings.Port, nil
}
