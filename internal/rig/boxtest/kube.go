package boxtest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// A Kube is the cluster of .ci/with-kube, through a kubeconfig that is the test's own copy.
type Kube struct {
	Env []string // to add to the environment of whatever is to use it

	t   testing.TB
	dir string
}

// NewKube skips a test that does not run under .ci/with-kube. Such a test has Kube in its name.
func NewKube(t testing.TB) *Kube {
	t.Helper()
	original := os.Getenv("PTYCTL_TEST_KUBECONFIG")
	if original == "" {
		t.Skip("it runs only under .ci/with-kube")
	}
	testenv.Need(t, "kubectl")
	dir := t.TempDir()
	config := filepath.Join(dir, "kubeconfig")
	content, err := os.ReadFile(original)
	if err == nil {
		err = os.WriteFile(config, content, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return &Kube{Env: []string{"KUBECONFIG=" + config}, t: t, dir: dir}
}

// Start starts a pod that only sleeps, and returns its name once it runs. Its one container,
// "main", has busybox and bash.
func (k *Kube) Start(readOnly bool) string {
	k.t.Helper()
	name := newName()
	const image = "localhost/box:1"
	k.Run("run", name, "--image", image, "--overrides", fmt.Sprintf(`{"spec": {
		"nodeName": "localhost", "hostNetwork": true, "enableServiceLinks": false, "terminationGracePeriodSeconds": 1,
		"containers": [{"name": "main", "image": %q, "imagePullPolicy": "Never", "securityContext": {"readOnlyRootFilesystem": %t}}]}}`, image, readOnly))
	original := []string{"KUBECONFIG=" + os.Getenv("PTYCTL_TEST_KUBECONFIG")} // The test may have changed its own.
	k.t.Cleanup(func() {
		run(k.t, k.dir, original, "kubectl", "delete", "pod", name, "--ignore-not-found", "--wait=false")
	})
	k.Run("wait", "--for=condition=Ready", "--timeout="+time.Minute.String(), "pod/"+name)
	return name
}

// Run runs kubectl, which must succeed, and returns its output.
func (k *Kube) Run(args ...string) string {
	k.t.Helper()
	return run(k.t, k.dir, k.Env, "kubectl", args...)
}
