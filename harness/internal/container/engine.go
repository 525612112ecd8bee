package container

import (
	"context"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/spawn"

	"github.com/ptyctl/ptyctl/internal/lazy"
)

// goneMessage matches the lines in which podman, docker and kubectl say that a container is not there to enter.
var goneMessage = lazy.Regexp(`(?im)^(?:` +
	`Error(?: response from daemon)?: (?:.*\bno such container\b|container \S+ is not running` +
	`|can only create exec sessions on running containers)` +
	`|Error from server \(NotFound\): (?:pods|namespaces) "[^"]+" not found` +
	`|error: cannot exec into a container in a completed pod` +
	`|error: (?:Internal error occurred: )?unable to upgrade connection: (?:container not found|pod does not exist))`)

// noShellMessage matches what runc and crun say of a container that has no sh.
var noShellMessage = lazy.Regexp(`sh\\?": executable file not found|executable file .sh. not found`)

// Gone reports whether an engine's stderr proves that a container or pod is deleted,
// or no longer running. An engine that cannot be reached, or that refuses, proves nothing.
// Podman says of a paused container what it says of a stopped one.
func Gone(stderr string) bool { return goneMessage().MatchString(stderr) }

// Pin names in a launch's commands the context that its engine would choose now. A later
// `kubectl config use-context` or `docker context use` then sends none of them elsewhere.
func Pin(ctx context.Context, launch *launchers.Launch) error {
	ctx, cancel := context.WithTimeout(ctx, engineTimeout)
	defer cancel()
	var options, env []string
	switch control := launch.Container.Control; launch.Container.Engine {
	case "kubectl":
		options = kubeOptions(ctx, control)
	case "docker":
		env = dockerEnv(ctx, control)
	}
	if ctx.Err() != nil {
		return fault.Errorf(ErrUnreachable, "cannot enter %s: %s did not say which context it uses: %v", launch.Preset, launch.Container.Engine, ctx.Err())
	}
	for _, spec := range []*spawn.Spec{&launch.Spec, &launch.Container.Control, launch.Cleanup} {
		if spec != nil { // Of an option the last counts, so the preset's own win.
			spec.Args, spec.Env = slices.Concat(spec.Args[:1], options, spec.Args[1:]), slices.Concat(spec.Env, env)
		}
	}
	return nil
}

// kubeOptions returns none if there is no context to name, as in a pod. If the kubeconfig is
// at fault, the command itself will say so.
func kubeOptions(ctx context.Context, spec spawn.Spec) []string {
	args := []string{"config", "view", "--minify", `--output=jsonpath={.current-context}{"\n"}{.contexts[0].context.namespace}`}
	for i, arg := range spec.Args {
		if name, _, hasValue := strings.Cut(arg, "="); name == "--context" || name == "--kubeconfig" {
			if args = append(args, arg); !hasValue {
				args = append(args, spec.Args[i+1]) // The pod's name follows at the latest.
			}
		}
	}
	spec.Args = args
	stdout, _, err := runEngine(ctx, spec, "")
	name, namespace, _ := strings.Cut(stdout, "\n")
	switch {
	case err != nil || name == "":
		return nil
	case namespace == "" && hasVariable(spec.Env, "KUBERNETES_SERVICE_HOST"): // In a pod, kubectl falls back on that pod's.
		return []string{"--context=" + name}
	case namespace == "":
		namespace = "default"
	}
	return []string{"--context=" + name, "--namespace=" + namespace}
}

func dockerEnv(ctx context.Context, spec spawn.Spec) []string {
	if hasVariable(spec.Env, "DOCKER_HOST") || hasVariable(spec.Env, "DOCKER_CONTEXT") {
		return nil
	}
	spec.Args = []string{"context", "inspect", "--format={{.Name}}"}
	stdout, _, err := runEngine(ctx, spec, "")
	if name := strings.Fields(stdout); err == nil && len(name) == 1 {
		return []string{"DOCKER_CONTEXT=" + name[0]}
	}
	return nil // Podman, under docker's name, has no contexts.
}

func hasVariable(env []string, name string) bool {
	return slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") && entry != name+"=" })
}
