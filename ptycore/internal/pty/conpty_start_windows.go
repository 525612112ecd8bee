package pty

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/ptyctl/ptyctl/internal/proc"
	"github.com/ptyctl/ptyctl/internal/wine"
	"github.com/ptyctl/ptyctl/spawn"
)

// openConsole creates the pseudoconsole and its pipes. The console keeps its own
// copies of its ends; ours would keep the pipes from breaking when it goes.
func openConsole(api *consoleAPI, size spawn.Size) (*conPTY, error) {
	input, consoleIn, err := newConsoleInput()
	if err != nil {
		return nil, err
	}
	defer windows.CloseHandle(consoleIn)

	var output, consoleOut windows.Handle
	if err := windows.CreatePipe(&output, &consoleOut, nil, consolePipeSize); err != nil {
		input.close()
		return nil, err
	}
	defer windows.CloseHandle(consoleOut)

	t := &conPTY{api: api, input: input, output: output, closed: make(chan struct{}), exited: make(chan struct{})}
	// No flags: a console that inherits the cursor takes no input until it is told where that is.
	if err := api.create(coord(size), consoleIn, consoleOut, 0, &t.console); err != nil {
		input.close()
		windows.CloseHandle(output)
		return nil, err
	}
	return t, nil
}

// startProcess runs spec's program on the console and in a new job, and returns
// its handle.
func (t *conPTY) startProcess(spec spawn.Spec) (windows.Handle, error) {
	info, err := createSuspended(spec, t.console)
	if err != nil {
		return 0, err
	}
	windows.CloseHandle(info.Thread)
	t.processID = int(info.ProcessId)
	if t.job, err = proc.ResumeInJob(t.processID); err != nil {
		_ = windows.TerminateProcess(info.Process, proc.KilledCode)
		windows.CloseHandle(info.Process)
		return 0, err
	}
	return info.Process, nil
}

// createSuspended stands in for os/exec, which cannot name a pseudoconsole.
func createSuspended(spec spawn.Spec, console windows.Handle) (*windows.ProcessInformation, error) {
	program, line, err := proc.CommandLine(spec)
	if err != nil {
		return nil, err
	}
	env, err := environmentBlock(spec.Env)
	if err != nil {
		return nil, err
	}
	var dir *uint16
	if spec.Dir != "" {
		if dir, err = windows.UTF16PtrFromString(spec.Dir); err != nil {
			return nil, err
		}
	}

	attrs, err := windows.NewProcThreadAttributeList(2)
	if err != nil {
		return nil, err
	}
	defer attrs.Delete()
	// Unlike other attributes, this one is the handle itself, not its address.
	value := *(*unsafe.Pointer)(unsafe.Pointer(&console))
	if err := attrs.Update(windows.PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE, value, unsafe.Sizeof(console)); err != nil {
		return nil, err
	}

	startup := windows.StartupInfoEx{ProcThreadAttributeList: attrs.List()}
	startup.Cb = uint32(unsafe.Sizeof(startup))
	// Null standard handles become the console's. Without the flag, the program
	// would get this process's if they are redirected.
	startup.Flags = windows.STARTF_USESTDHANDLES
	if wine.Running() {
		in, out, err := wine.OpenConsole()
		if err != nil {
			return nil, err
		}
		defer windows.CloseHandle(in)
		defer windows.CloseHandle(out)
		startup.StdInput, startup.StdOutput, startup.StdErr = in, out, out
		inherited := &[...]windows.Handle{in, out}
		err = attrs.Update(windows.PROC_THREAD_ATTRIBUTE_HANDLE_LIST, unsafe.Pointer(inherited), unsafe.Sizeof(*inherited))
		if err != nil {
			return nil, err
		}
	}

	const flags = windows.CREATE_SUSPENDED | windows.CREATE_UNICODE_ENVIRONMENT | windows.EXTENDED_STARTUPINFO_PRESENT
	info := new(windows.ProcessInformation)
	err = windows.CreateProcess(windows.StringToUTF16Ptr(program), windows.StringToUTF16Ptr(line),
		nil, nil, startup.StdInput != 0, flags, &env[0], dir, &startup.StartupInfo, info)
	return info, err
}

// environmentBlock encodes env as CreateProcess wants it: each name once
// whatever its case, in order, and with SYSTEMROOT, without which many programs
// cannot start.
func environmentBlock(env []string) ([]uint16, error) {
	for _, entry := range env {
		if strings.ContainsRune(entry, 0) {
			return nil, fmt.Errorf("environment variable %q contains a NUL character", variableName(entry))
		}
	}
	env = (&exec.Cmd{Env: env}).Environ()
	slices.SortStableFunc(env, func(a, b string) int {
		return strings.Compare(strings.ToUpper(variableName(a)), strings.ToUpper(variableName(b)))
	})
	var block []uint16
	for _, entry := range env {
		block = append(block, windows.StringToUTF16(entry)...)
	}
	return append(block, 0), nil
}

func variableName(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return name
}
