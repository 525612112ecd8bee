package harness_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

const module = "github.com/ptyctl/ptyctl/"

// goList prints a line for each package, as it is built for goos.
func goList(t *testing.T, goos string, args ...string) []string {
	t.Helper()
	cmd := exec.Command(testenv.Need(t, "go"), append([]string{"list"}, args...)...)
	cmd.Env = append(os.Environ(), "GOOS="+goos, "CGO_ENABLED=0", "GOFLAGS=-buildvcs=false")
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("go list %q: %v", args, err)
	}
	return strings.Split(strings.TrimSpace(strings.ReplaceAll(string(output), module, "./")), "\n")
}

// layer returns how far down a package is. It may import only deeper ones, and
// those of its own layer where peers is set. What a package keeps under its own
// internal folder lies just beneath it, and Go keeps everybody else out.
func layer(pkg string) (depth int, peers bool) {
	pkg = strings.TrimPrefix(pkg, "./")
	if user, _, private := strings.Cut(pkg, "/internal/"); private {
		depth, _ = layer(user)
		return depth + 1, true
	}
	switch pkg {
	case "cmd/ptyctl":
		return 0, false
	case "harness/client":
		return 1, false
	case "harness":
		return 2, false
	case "harness/api":
		return 3, true
	case "ptycore", "oneshot", "sshsess", "launchers":
		return 4, false
	case "spawn":
		return 7, false
	}
	return 6, true // presets, and the top-level internal, such as the daemon's protocol in ipc
}

func TestImportsPointOneWay(t *testing.T) {
	t.Parallel()
	for _, goos := range []string{"linux", "darwin", "windows"} {
		for _, line := range goList(t, goos, "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...") {
			pkg, imports, _ := strings.Cut(line, " ")
			depth, peers := layer(pkg)
			for imported := range strings.FieldsSeq(imports) {
				if d, _ := layer(imported); strings.HasPrefix(imported, "./") && (d < depth || d == depth && !peers) {
					t.Errorf("%s: %s must not import %s", goos, pkg, imported)
				}
			}
		}
	}
}

func TestPtycoreLinksNoSSHOrMCPOrHTTP(t *testing.T) {
	t.Parallel()
	for _, goos := range []string{"linux", "darwin", "windows"} {
		for _, pkg := range goList(t, goos, "-deps", module+"ptycore") {
			if strings.Contains(pkg, "ssh") || strings.Contains(pkg, "modelcontextprotocol") || strings.Contains(pkg, "http") {
				t.Errorf("%s: ptycore links %s", goos, pkg)
			}
		}
	}
}
