package sshconfig

import (
	"context"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

const windows = runtime.GOOS == "windows"

// Local is this machine as the caller sees it.
type Local struct {
	Env []string // nil means this process's
	Dir string
}

// Environ returns the caller's environment.
func (l Local) Environ() []string {
	if l.Env == nil {
		return os.Environ()
	}
	return l.Env
}

// Getenv returns one of the caller's variables.
func (l Local) Getenv(key string) string {
	for _, entry := range slices.Backward(l.Environ()) {
		if name, value, _ := strings.Cut(entry, "="); name == key || windows && strings.EqualFold(name, key) {
			return value
		}
	}
	return ""
}

// Find returns the path of a program in the caller's PATH, or nothing.
func (l Local) Find(program string) string {
	if filepath.Base(program) != program {
		return l.abs(program)
	}
	for _, dir := range filepath.SplitList(l.Getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(dir) {
			return path
		}
	}
	return ""
}

// Command returns a command that runs as the caller would have run it, but with
// no terminal or window on which to ask questions.
func (l Local) Command(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env, cmd.WaitDelay = l.Env, time.Second
	if exists(l.Dir) {
		cmd.Dir = l.Dir
	}
	detach(cmd)
	return cmd
}

func (l Local) abs(path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(filepath.ToSlash(path), "/") {
		return path
	}
	return filepath.Join(l.Dir, path)
}

// home returns the caller's home folder, if it has an .ssh in it.
func (l Local) home() string {
	for _, key := range []string{"HOME", "USERPROFILE"} {
		if dir := l.Getenv(key); filepath.IsAbs(dir) && exists(filepath.Join(dir, ".ssh")) {
			return dir
		}
	}
	return ""
}

// account returns the user that this process runs as. Its home is where ssh
// looks, whatever the environment says.
func (l Local) account() user.User {
	account, err := user.Current()
	if err != nil {
		return user.User{Username: l.Getenv("USER"), HomeDir: l.Getenv("HOME")}
	}
	name := account.Username[strings.LastIndex(account.Username, `\`)+1:] // without a Windows domain
	return user.User{Uid: account.Uid, Username: name, HomeDir: account.HomeDir}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
