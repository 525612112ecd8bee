package testenv

import (
	"fmt"
	"os"
	"os/exec"
)

// Build writes the ptyctl of a source tree to program, an absolute path. Its flags are those of
// `make build`, so the two share Go's build cache wherever the tree lies.
func Build(tree, program string) error {
	cmd := exec.Command("go", "build", "-buildvcs=false", "-trimpath", "-ldflags=-s -w", "-o", program, "./cmd/ptyctl")
	cmd.Dir, cmd.Env = tree, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}
