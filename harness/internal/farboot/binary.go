package farboot

import (
	"cmp"
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"encoding/hex"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
)

const program = "github.com/ptyctl/ptyctl/cmd/ptyctl"

// A binary is a build of ptyctl for the far side.
type binary struct {
	path string
	data []byte
	sum  string // its SHA-256
}

// findBinary returns the build for a system and a processor, as uname names them.
func findBinary(programs []string, system, processor string) (binary, error) {
	goos := strings.ToLower(system)
	goarch := cmp.Or(map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[processor], processor)
	if !slices.Contains([]string{"linux", "darwin", "freebsd"}, goos) || goarch != "amd64" && goarch != "arm64" {
		return binary{}, unusable("the far side is %s on the processor %s, for which there is no ptyctl; open it without --remote-daemon",
			printable(system), printable(processor))
	}
	name := "ptyctl-" + goos + "-" + goarch
	var builds []string
	for _, place := range programs {
		if target, err := filepath.EvalSymlinks(place); err == nil {
			place = target
		}
		builds = append(builds, filepath.Join(filepath.Dir(place), name), place)
	}
	if builds = slices.DeleteFunc(builds, func(path string) bool { return !isBuild(path, goos, goarch) }); len(builds) > 0 {
		path := builds[max(0, slices.IndexFunc(builds, isStatic))] // Another may still find its libraries there.
		data, err := os.ReadFile(path)
		sum := sha256.Sum256(data)
		return binary{path, data, hex.EncodeToString(sum[:])}, err
	}
	return binary{}, unusable("the far side is %s on the processor %s, and there is no ptyctl here for that system and processor; "+
		"put one on the far PATH, or beside this one under the name %s, as the release archives do", system, processor, name)
}

func isBuild(path, goos, goarch string) bool {
	info, err := buildinfo.ReadFile(path)
	return err == nil && info.Path == program &&
		slices.Contains(info.Settings, debug.BuildSetting{Key: "GOOS", Value: goos}) &&
		slices.Contains(info.Settings, debug.BuildSetting{Key: "GOARCH", Value: goarch})
}

// explain says why a good copy does not run, from what the far shell said.
func (b binary) explain(said string) error {
	switch {
	case strings.Contains(said, "Permission denied") || strings.Contains(said, "not permitted"):
		return unusable("the copy of ptyctl may not be run, as on a disk that is mounted noexec (%s); %s", printable(said), chooseFolder)
	case !isStatic(b.path):
		return unusable("%s is not a static binary, and the far side lacks its libraries (%s); "+
			"use a release archive, or build it with CGO_ENABLED=0", b.path, printable(said))
	}
	return unusable("%s does not run on the far side, or is of another version than this program: %s", b.path, printable(said))
}

// isStatic is true also of what is not ELF.
func isStatic(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	return !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}
