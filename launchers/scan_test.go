package launchers_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

func utf16(s string) []byte {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(s))
	return encoded
}

func usable(found []launchers.Finding) string {
	var names []string
	for _, f := range found {
		if f.Usable {
			names = append(names, f.Name)
		}
	}
	return strings.Join(names, " ")
}

func finding(found []launchers.Finding, name string) launchers.Finding {
	return found[slices.IndexFunc(found, func(f launchers.Finding) bool { return f.Name == name })]
}

func TestScanReadsUTF16AndOutlivesAColdDistribution(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := windows(wslExe)
		m.Probe = func(ctx context.Context, spec spawn.Spec, _ string) ([]byte, []byte, error) {
			switch spec.Args[1] {
			case "-q":
				return utf16("Cold\r\n开发\r\ndocker-desktop\r\n"), nil, nil
			case "开发":
				return []byte("bash\nfish\n"), nil, nil
			}
			<-ctx.Done()
			return nil, nil, ctx.Err()
		}
		found := m.Scan(t.Context(), presets.Config{})
		if got, want := usable(found), "wsl wsl:Cold wsl:开发 wsl:开发/bash wsl:开发/fish"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if note := finding(found, "wsl:Cold").Note; !strings.Contains(note, "no answer within 5s") {
			t.Errorf("the cold one's note is %q", note)
		}
	})
}

func TestCheckWaitsThirtySecondsForAProbe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for delay, want := range map[time.Duration]string{
			30*time.Second - 1: "",
			30*time.Second + 1: "the test command failed: no answer within 30s",
		} {
			m := linux("/bin/sh")
			m.Probe = func(ctx context.Context, _ spawn.Spec, _ string) ([]byte, []byte, error) {
				select {
				case <-time.After(delay):
					return []byte("ptyctl-ok\n"), nil, nil
				case <-ctx.Done():
					return nil, nil, ctx.Err()
				}
			}
			if report, err := m.Check(t.Context(), presets.Config{}, "sh"); err != nil || report.Problem != want {
				t.Errorf("after %v: got %+v, %v", delay, report, err)
			}
		}
	})
}

func TestScanDoesNotTakeWSLsErrorForDistributions(t *testing.T) {
	m := windows(wslExe)
	m.Probe = func(context.Context, spawn.Spec, string) ([]byte, []byte, error) {
		return utf16("没有已安装的分发版。\r\n"), nil, errors.New("exit status 1")
	}
	found := m.Scan(t.Context(), presets.Config{})
	if note := finding(found, "wsl").Note; usable(found) != "" || !strings.Contains(note, "没有已安装的分发版") {
		t.Errorf("found %q, with the note %q", usable(found), note)
	}
}

func TestScanListsImagesAndRunningContainers(t *testing.T) {
	m := linux("/bin/podman")
	m.Probe = func(_ context.Context, spec spawn.Spec, _ string) ([]byte, []byte, error) {
		if spec.Args[0] == "ps" {
			return []byte("web\n"), nil, nil
		}
		return []byte("localhost/dev:1\n<none>:<none>\n"), []byte("a warning\n"), nil
	}
	if got, want := usable(m.Scan(t.Context(), presets.Config{})), "podman podman:localhost/dev:1 podman-exec podman-exec:web"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFindListsWhatMSYS2Has(t *testing.T) {
	found := windows(msysBash, `C:\msys64\usr\bin\zsh.exe`, `C:\msys64\ucrt64\bin\gcc.exe`).Find(presets.Config{})
	if got, want := usable(found), "bash zsh msys2 msys2:msys msys2:ucrt64 msys2:zsh"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if f := finding(found, "bash"); f.Note != "runs msys2" || f.FoundIn != "known place" {
		t.Errorf("bash is %+v", f)
	}
}
