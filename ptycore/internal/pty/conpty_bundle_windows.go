package pty

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/windows"

	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/internal/vt"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	bundledDLL  = "conpty.dll"
	bundledHost = "OpenConsole.exe"

	// trialTimeout leaves a virus scanner time for its first look at the files.
	trialTimeout = 10 * time.Second
	trialWord    = "ptyctl-trial"

	// attributesQuery is how ConPTY begins from 1.22 on, the first that does not repaint.
	attributesQuery = "\x1b[c"
)

// A bundle is Microsoft's ConPTY in a folder. It is used only after a trial, because
// conpty.dll reports success as soon as OpenConsole.exe exists as a process.
type bundle struct {
	dir     string
	trial   spawn.Spec // prints trialWord, and exits
	timeout time.Duration

	mu      sync.Mutex
	api     *consoleAPI
	tried   fs.FileInfo // the OpenConsole.exe that passed
	problem error       // once set, it stays
}

// ownBundle is the one beside this program.
var ownBundle = sync.OnceValue(func() *bundle {
	self, err := os.Executable()
	if err != nil {
		return &bundle{problem: err}
	}
	if target, err := filepath.EvalSymlinks(self); err == nil { // as a package manager may install it
		self = target
	}
	system, err := windows.GetSystemDirectory()
	trial := spawn.Spec{Executable: filepath.Join(system, "cmd.exe"), Args: []string{"/d", "/c", "echo", trialWord}, Dir: system}
	return &bundle{dir: filepath.Dir(self), trial: trial, timeout: trialTimeout, problem: err}
})

// Console is ptycore.Console.
func Console() (name, reason string) {
	if _, problem := ownBundle().choose(); problem != nil {
		return "system", problem.Error()
	}
	return "bundled", ""
}

// open returns a console with no program yet: the bundle's, or else the system's.
func (b *bundle) open(size spawn.Size) (*conPTY, error) {
	api, _ := b.choose()
	t, err := openConsole(api, size)
	if err == nil || !api.bundled {
		return t, err
	}
	t, systemErr := openConsole(systemAPI, size)
	if systemErr == nil { // Otherwise the bundle is not to blame.
		b.mu.Lock()
		defer b.mu.Unlock()
		b.problem = fmt.Errorf("%s has stopped working: %w", filepath.Join(b.dir, bundledHost), err)
	}
	return t, systemErr
}

// choose returns the ConPTY to use, and why that is not the bundle's.
func (b *bundle) choose() (_ *consoleAPI, problem error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.problem == nil {
		b.problem = b.check()
	}
	if b.problem != nil {
		return systemAPI, b.problem
	}
	return b.api, nil
}

// check looks at OpenConsole.exe each time: it is started anew for each console, and
// without it conpty.dll may start the system's in silence.
func (b *bundle) check() error {
	dll, host := filepath.Join(b.dir, bundledDLL), filepath.Join(b.dir, bundledHost)
	if _, err := statBundled(dll); err != nil {
		return err
	}
	file, err := statBundled(host)
	if err != nil || b.tried != nil && file.Size() == b.tried.Size() && file.ModTime().Equal(b.tried.ModTime()) {
		return err
	}
	if b.api == nil {
		if b.api, err = loadAPI(dll); err != nil {
			return fmt.Errorf("%s cannot be loaded: %w", dll, err)
		}
	}
	if err := b.try(); err != nil {
		return fmt.Errorf("%s cannot be used: %w", host, err)
	}
	b.tried = file
	return nil
}

func statBundled(path string) (fs.FileInfo, error) {
	file, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is missing", path)
	}
	return file, err
}

// try runs the trial program on a console of the bundle's. Any step of that can block
// while the console's process lives, so that is killed when time is up.
func (b *bundle) try() error {
	size := spawn.Size{Cols: 80, Rows: 24}
	t, err := openConsole(b.api, size)
	if err != nil {
		return fmt.Errorf("it does not start: %w", err)
	}
	var host windows.Handle
	self := windows.CurrentProcess()
	if err := windows.DuplicateHandle(self, consoleProcess(t.console), self, &host, 0, false, windows.DUPLICATE_SAME_ACCESS); err != nil {
		t.discard()
		return fmt.Errorf("it has no process: %w", err)
	}
	defer windows.CloseHandle(host)
	defer windows.TerminateProcess(host, proc.KilledCode) //nolint:errcheck // It has normally gone by itself.

	ctx, cancel := context.WithTimeout(context.Background(), b.timeout)
	defer cancel()
	result := make(chan error, 1)
	go func() { result <- b.runTrial(ctx, t, size) }()
	select {
	case err := <-result:
		if ctx.Err() == nil {
			return err
		}
	case <-ctx.Done():
	}
	return fmt.Errorf("a test command did not finish on it in %v", b.timeout)
}

func (b *bundle) runTrial(ctx context.Context, t *conPTY, size spawn.Size) error {
	if err := t.start(b.trial); err != nil {
		return fmt.Errorf("a test command did not start on it: %w", err)
	}
	defer t.job.Close()
	defer context.AfterFunc(ctx, func() { _ = t.kill() })()

	var output []byte
	current := false
	for chunk := make([]byte, 4096); ; {
		n, err := t.Read(chunk)
		if err != nil || len(output) > consolePipeSize {
			break
		}
		if output = append(output, chunk[:n]...); !current && bytes.Contains(output, []byte(attributesQuery)) {
			current = true // It holds its program back until it has the answer.
			_, _ = t.input.write(ctx, vt.Answer([]byte(attributesQuery), size, vt.Modes{}, vt.Cursor{}))
		}
	}
	switch {
	case !bytes.Contains(output, []byte(trialWord)):
		return errors.New("it did not show a test command's output")
	case !current:
		return errors.New("it is older than version 1.22")
	}
	return nil
}
