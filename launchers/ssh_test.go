package launchers_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
)

func sshConfig() presets.Config {
	return presets.Config{Presets: map[string]presets.Custom{
		"prod":  {Host: "a", Port: 1, Jump: "j", Cwd: "~/app", Executable: []string{"zsh"}, Options: map[string]string{"User": "me"}},
		"stage": {Base: "prod", Host: "b", Env: map[string]string{"DIR": "~"}},
		"mixed": {Base: "sh", Port: 1},
		"args":  {Host: "a", Args: []string{"-v"}},
	}}
}

func TestAnSSHPresetInheritsAndYieldsToTheRequest(t *testing.T) {
	m := launchers.Local([]string{}, t.TempDir())
	l, err := m.Resolve(sshConfig(), launchers.Request{Preset: "stage", SSH: launchers.SSH{Jump: "k", Options: []string{"port=2"}}})
	want := &launchers.Remote{
		Host: "b", Env: []string{"DIR=~"},
		SSH: launchers.SSH{Jump: "k", Shell: "zsh", Options: []string{"port=2", "User=me"}},
	}
	if err != nil || !reflect.DeepEqual(l.Remote, want) || l.Cwd != "~/app" || l.Preset != "stage" || l.Confinable {
		t.Errorf("got %+v with %+v, %v", l, l.Remote, err)
	}
	if l, err = m.Resolve(sshConfig(), launchers.Request{Preset: "ssh://me@c:3"}); err != nil || l.Remote.Host != "ssh://me@c:3" {
		t.Errorf("a URL gives %+v, %v", l.Remote, err)
	}
	if l, err = m.Resolve(sshConfig(), launchers.Request{Preset: "ssh:db:prod"}); err != nil || l.Remote.Host != "db:prod" {
		t.Errorf("a name with a colon gives %+v, %v", l.Remote, err)
	}
}

func TestSSHSettingsAreNeverDroppedInSilence(t *testing.T) {
	m := launchers.Local([]string{}, t.TempDir())
	for _, c := range []struct {
		launchers.Request
		want error
	}{
		{launchers.Request{Preset: "ssh"}, launchers.ErrInvalidRequest},
		{launchers.Request{Preset: "prod:other"}, launchers.ErrUnknownPreset},
		{launchers.Request{Preset: "mixed"}, presets.ErrInvalidConfig},
		{launchers.Request{Preset: "args"}, presets.ErrInvalidConfig},
		{launchers.Request{Program: []string{"ssh"}, SSH: launchers.SSH{Port: 1}}, launchers.ErrInvalidRequest},
		{launchers.Request{Preset: "ssh:a", Mode: launchers.Pipe, SSH: launchers.SSH{Shell: "fish"}}, launchers.ErrInvalidRequest},
	} {
		if _, err := m.Resolve(sshConfig(), c.Request); !errors.Is(err, c.want) {
			t.Errorf("%+v: got %v, want %v", c.Request, err, c.want)
		}
	}
}
