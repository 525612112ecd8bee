package launchers

import (
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"github.com/ptyctl/ptyctl/spawn"
)

// detachProbe gives a probe a hidden console of its own, so that it neither flashes
// a window nor changes the caller's code page.
func detachProbe(cmd *exec.Cmd, spec spawn.Spec) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	if spec.RawArgs != "" {
		cmd.SysProcAttr.CmdLine = syscall.EscapeArg(spec.Executable) + " " + spec.RawArgs
	}
}

type systemRegistry struct{}

func localRegistry() registryReader { return systemRegistry{} }

func (systemRegistry) open(key string) (registry.Key, error) {
	root := registry.LOCAL_MACHINE
	hive, path, _ := strings.Cut(key, `\`)
	if hive == "HKCU" {
		root = registry.CURRENT_USER
	}
	return registry.OpenKey(root, path, registry.READ)
}

func (r systemRegistry) Subkeys(key string) []string {
	k, err := r.open(key)
	if err != nil {
		return nil
	}
	defer k.Close()
	names, _ := k.ReadSubKeyNames(0)
	return names
}

func (r systemRegistry) Value(key, name string) string {
	k, err := r.open(key)
	if err != nil {
		return ""
	}
	defer k.Close()
	value, _, _ := k.GetStringValue(name)
	return value
}
