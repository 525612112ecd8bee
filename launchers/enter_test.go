package launchers_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
)

func engines() launchers.Machine {
	return linux("/bin/podman", "/bin/docker", "/bin/kubectl", "/bin/bash")
}

func TestRunningContainerIsEnteredByItsEngine(t *testing.T) {
	cfg := custom("dev", presets.Custom{Base: "kube", Args: []string{"--context=lab"}})
	for preset, want := range map[string]string{
		"podman-exec:box": "/bin/podman exec -i --detach-keys= box sh",
		"docker-exec:box": "/bin/docker exec -i box sh",
		"kube:web.1":      "/bin/kubectl exec -i --quiet web.1 -- sh",
		"kube:ns/web":     "/bin/kubectl exec -i --quiet --namespace=ns web -- sh",
		"kube:/web/app":   "/bin/kubectl exec -i --quiet --container=app web -- sh",
		"dev:ns/web/app":  "/bin/kubectl exec -i --quiet --context=lab --namespace=ns --container=app web -- sh",
	} {
		req := request{Preset: preset, Mode: launchers.OneShot, Command: "true", Env: []string{"TOKEN=secret"}, Cwd: "/src"}
		l := resolve(t, engines(), cfg, req)
		if got := l.Spec.Executable + " " + args(l); !strings.HasPrefix(got, want+" -c ") || strings.Contains(got, "secret") || l.Confinable || l.Cleanup != nil {
			t.Errorf("%s runs %s", preset, got)
		}
		req.RemoteDaemon, req.OnTerminal, req.AsSession = true, true, true
		l = resolve(t, engines(), cfg, req)
		if got := l.Spec.Executable + " " + args(l); got != want || l.Cwd != "/src" || l.Stdin+l.TempFile != "" || getenv(l, "TOKEN") != "" {
			t.Errorf("%s reaches its daemon by %+v", preset, l)
		}
	}
}

func TestRemoteDaemonGetsTheSession(t *testing.T) {
	cfg := presets.Config{Presets: map[string]presets.Custom{
		"far":   {Base: "kube:web", RemoteDaemon: true, Shell: "zsh", Env: map[string]string{"A": "1"}},
		"child": {Base: "far"},
	}}
	for _, tc := range []struct {
		machine launchers.Machine
		req     request
		want    *launchers.Daemon
		args    string
	}{
		{engines(), request{Preset: "child", Clean: true}, &launchers.Daemon{Shell: "zsh", Env: []string{"A=1"}, Clean: true}, "exec -i --quiet web -- sh"},
		{engines(), request{Preset: "child", Mode: launchers.OneShot, OnTerminal: true}, nil, ""},
		{engines(), request{Preset: "child", Mode: launchers.Pipe}, nil, ""},
		{engines(), request{Preset: "ssh:h", RemoteDaemon: true}, &launchers.Daemon{Login: true}, "h"},
		{windows(wslExe), request{Preset: "wsl:D", RemoteDaemon: true}, &launchers.Daemon{Login: true}, "-d D --cd ~ -e sh"},
		{windows(wslExe), request{Preset: "wsl:D/fish", User: "u", RemoteDaemon: true}, &launchers.Daemon{Shell: "fish"}, "-d D -u u --cd ~ -e sh"},
	} {
		l := resolve(t, tc.machine, cfg, tc.req)
		if !reflect.DeepEqual(l.Daemon, tc.want) || l.Hook != "" || tc.want != nil && args(l) != tc.args {
			t.Errorf("%+v: got %+v by %q", tc.req, l.Daemon, args(l))
		}
	}
}

func TestBadRequestsForContainersAndDaemons(t *testing.T) {
	for want, req := range map[string]request{
		"needs a pod":               {Preset: "kube"},
		"needs a running container": {Preset: "docker-exec"},
		`"-x" does not name a pod`:  {Preset: "kube:-x"},
		`"a/b/c/d" does not name`:   {Preset: "kube:a/b/c/d"},
		`"a/" does not name`:        {Preset: "kube:a/"},
		`"-l" is not a running`:     {Preset: "podman-exec:-l"},
		`"a.b" cannot be set`:       {Preset: "kube:web", Env: []string{"a.b=1"}},
		`know the shell "python"`:   {Preset: "kube:web", SSH: launchers.SSH{Shell: "python"}},
		"not to bash":               {Preset: "bash", RemoteDaemon: true},
		"not to podman:alpine":      {Preset: "podman:alpine", RemoteDaemon: true},
	} {
		if _, err := engines().Resolve(presets.Config{}, req); !errors.Is(err, launchers.ErrInvalidRequest) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", req, err, want)
		}
	}
	for _, c := range []presets.Custom{{Base: "bash", RemoteDaemon: true}, {Base: "bash", Shell: "zsh"}} {
		if _, err := engines().Resolve(custom("x", c), request{Preset: "x"}); !errors.Is(err, presets.ErrInvalidConfig) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestPresetThatOnlyRunsKubectlStaysAProgram(t *testing.T) {
	cfg := custom("logs", presets.Custom{Executable: []string{"kubectl"}, Args: []string{"logs", "web"}})
	if l := resolve(t, engines(), cfg, request{Preset: "logs"}); args(l) != "logs web" {
		t.Errorf("it runs %q", args(l))
	}
}
