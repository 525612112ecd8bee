// Package boxtest gives tests real containers: of a podman that is the test's own, and of
// the Kubernetes that .ci/with-kube runs.
package boxtest

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// Image is the one that a new Podman has. It holds busybox, and its entry point is no shell.
const Image = "localhost/tiny:latest"

// A Podman has its own storage and settings, which go when the test ends.
type Podman struct {
	Env []string // to add to the environment of whatever is to use it

	t   testing.TB
	dir string
}

// NewPodman skips the test where there can be no such podman. Call it before making whatever
// uses podman as it is cleaned up, such as a daemon.
func NewPodman(t testing.TB) *Podman {
	t.Helper()
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		t.Skip("a podman with its own storage needs root on Linux")
	}
	for _, program := range []string{"podman", "runc", "busybox", "tar"} {
		testenv.Need(t, program)
	}
	dir, err := os.MkdirTemp("/tmp", "ptyctl-") //nolint:usetesting // podman's sockets need a short path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	p := &Podman{t: t, dir: dir}
	for variable, content := range map[string]string{
		"CONTAINERS_STORAGE_CONF": `[storage]
driver = "vfs"
graphroot = "%[1]s/graph"
runroot = "%[1]s/run"`,
		"CONTAINERS_CONF": `[containers]
netns = "none"
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[network]
network_config_dir = "%[1]s/net"
[engine]
cgroup_manager = "cgroupfs"
runtime = "runc"
events_logger = "none"
lock_type = "file"
tmp_dir = "%[1]s/tmp"`,
	} {
		path := filepath.Join(dir, variable)
		if err := os.WriteFile(path, fmt.Appendf(nil, content, dir), 0o600); err != nil {
			t.Fatal(err)
		}
		p.Env = append(p.Env, variable+"="+path)
	}
	t.Cleanup(func() { p.Run("rm", "--all", "--force", "--time=0") })
	p.Import(Image)
	return p
}

// Import makes an image of busybox and some of this machine's programs, with their libraries.
func (p *Podman) Import(image string, programs ...string) {
	p.t.Helper()
	const script = `image=$1; shift; mkdir -p "$0" && cd "$0"; mkdir -p bin etc root; mkdir -m 1777 tmp
echo root:x:0:0::/root:/bin/sh >etc/passwd
cp "$(command -v busybox)" bin
for name in $(busybox --list); do [ -e "bin/$name" ] || ln -s busybox "bin/$name"; done
for program; do
	cp --remove-destination "$program" bin
	ldd "$program" | grep -o '/[^ ]*' | while read -r library; do cp -L --parents "$library" .; done
done
tar -cf ../image.tar . && podman import --change 'ENTRYPOINT ["/bin/busybox", "echo", "entry point got"]' ../image.tar "$image"`
	args := []string{"-ec", script, filepath.Join(p.dir, rand.Text()), image}
	for _, program := range programs {
		args = append(args, testenv.Need(p.t, program))
	}
	run(p.t, p.dir, p.Env, "sh", args...)
}

// Start starts a container that only sleeps, with more options of "podman run", and returns its name.
func (p *Podman) Start(image string, options ...string) string {
	p.t.Helper()
	name := newName()
	p.Run(slices.Concat([]string{"run", "--detach", "--name", name, "--entrypoint="}, options, []string{image, "sleep", "inf"})...)
	return name
}

// Run runs podman, which must succeed, and returns its output.
func (p *Podman) Run(args ...string) string {
	p.t.Helper()
	return run(p.t, p.dir, p.Env, "podman", args...)
}

func newName() string { return "box-" + strings.ToLower(rand.Text()[:8]) }

func run(t testing.TB, home string, env []string, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stderr = append(testenv.Env(home), env...), &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, &stderr)
	}
	return strings.TrimSpace(string(output))
}
