// Apidiff fails if the public Go packages have broken since the last release.
//
//	apidiff MODULE_DIR STUB_DIR          compare a module with the stored stubs
//	apidiff -write MODULE_DIR STUB_DIR   store a module's stubs
//
// It drives the library behind golang.org/x/exp/cmd/apidiff. That command stores
// binary export data, compares types of other packages only by name, and exits
// with 0 after a break. See docs/compatibility.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
)

const module = "github.com/ptyctl/ptyctl"

var (
	publicPackages = []string{"spawn", "presets", "launchers", "ptycore", "oneshot", "sshsess", "harness", "harness/client"}

	// unreleased are the public packages that have no stored stub yet. Any other that lacks
	// one is an error, and a stub that exists is always compared.
	unreleased = []string{"harness/client"}

	// A system has a stub of its own only where it differs from the first.
	systems = []string{"linux", "darwin", "windows"}
)

func main() {
	write := flag.Bool("write", false, "store the stubs instead of comparing with them")
	flag.Parse()
	var err error
	switch {
	case flag.NArg() != 2:
		err = errors.New("usage: apidiff [-write] MODULE_DIR STUB_DIR")
	case *write:
		err = store(flag.Arg(0), flag.Arg(1))
	default:
		err = check(flag.Arg(0), flag.Arg(1))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func store(moduleDir, stubDir string) error {
	var common stubs
	for _, goos := range systems {
		current, err := loadStubs(moduleDir, goos, publicPackages)
		if err != nil {
			return err
		}
		for name, source := range current {
			if common[name] == source {
				continue
			}
			if common != nil {
				name += "_" + goos
			}
			if err := os.WriteFile(stubPath(stubDir, name), []byte(source), 0o644); err != nil {
				return err
			}
		}
		if common == nil {
			common = current
		}
	}
	return nil
}

func stubPath(stubDir, name string) string {
	return filepath.Join(stubDir, strings.ReplaceAll(name, "/", "-")+".txt")
}

func readStubs(stubDir, goos string) (stubs, error) {
	stored := stubs{}
	for _, name := range publicPackages {
		source, err := os.ReadFile(stubPath(stubDir, name+"_"+goos))
		if errors.Is(err, fs.ErrNotExist) {
			source, err = os.ReadFile(stubPath(stubDir, name))
		}
		if errors.Is(err, fs.ErrNotExist) && slices.Contains(unreleased, name) {
			continue
		}
		if err != nil {
			return nil, err
		}
		stored[name] = string(source)
	}
	return stored, nil
}

func check(moduleDir, stubDir string) error {
	var failures []error
	for _, goos := range systems {
		released, err := readStubs(stubDir, goos)
		if err != nil {
			return err
		}
		current, err := loadStubs(moduleDir, goos, publicPackages)
		if err != nil {
			return err
		}
		broken, err := breaks(moduleDir, goos, released, current)
		if err != nil {
			return err
		}
		fmt.Printf("apidiff %s: %d packages, %d breaks\n", goos, len(released), len(broken))
		for _, message := range broken {
			failures = append(failures, fmt.Errorf("%s: %s", goos, message))
		}
	}
	return errors.Join(failures...)
}

// breaks lists the incompatible changes from released to current.
func breaks(moduleDir, goos string, released, current stubs) ([]string, error) {
	before, err := released.typeCheck(moduleDir, goos)
	if err != nil {
		return nil, fmt.Errorf("the stored stubs: %w", err)
	}
	after, err := current.typeCheck(moduleDir, goos)
	if err != nil {
		return nil, fmt.Errorf("the current stubs: %w", err)
	}
	var messages []string
	for _, change := range apidiff.ModuleChanges(before, after).Changes {
		if !change.Compatible {
			messages = append(messages, change.Message)
		}
	}
	return messages, nil
}
