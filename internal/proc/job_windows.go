package proc

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// KilledCode is the exit code of the processes that Job.Kill ends. It is the
// one that shells report for SIGKILL.
const KilledCode = signalBase + 9

// jobPoll is how often Job.Wait looks. A job can post its events to a
// completion port, but Windows does not promise to deliver them.
const jobPoll = 5 * time.Millisecond

// A Job holds a process and all its descendants. They end when the job is
// closed, as it is when this process dies. None may break away, because MSYS2
// would then do so for every command. Its methods are safe for concurrent use.
type Job struct {
	mu     sync.Mutex
	handle windows.Handle // zero once closed
}

// StartInJob is cmd.Start, with the process in a new job from its first
// instruction.
func StartInJob(cmd *exec.Cmd) (*Job, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	job, err := ResumeInJob(cmd.Process.Pid)
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	return job, err
}

// ResumeInJob puts a process that was created suspended in a new job, and lets
// it run. After an error the caller must end the process.
func ResumeInJob(pid int) (*Job, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("create a job object: %w", err)
	}
	if err := resumeIn(handle, pid); err != nil {
		windows.CloseHandle(handle)
		return nil, fmt.Errorf("put process %d in a job object: %w", pid, err)
	}
	return &Job{handle: handle}, nil
}

func resumeIn(job windows.Handle, pid int) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	pinned := pin(&limits)
	defer pinned.Unpin()
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}

	const access = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME
	process, err := windows.OpenProcess(access, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if err := windows.AssignProcessToJobObject(job, process); err != nil {
		return err
	}

	// ResumeThread needs the first thread's handle, which os/exec does not keep.
	resume := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")
	if status, _, _ := resume.Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// Wait blocks until the job has no process left, or ctx is done.
func (j *Job) Wait(ctx context.Context) error {
	for {
		if n, err := j.active(); n == 0 {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(jobPoll):
		}
	}
}

// active counts the job's processes.
func (j *Job) active() (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.handle == 0 {
		return 0, nil
	}
	var info struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		_                        [4]int64
		_, _, activeProcesses, _ uint32
	}
	pinned := pin(&info)
	defer pinned.Unpin()
	err := windows.QueryInformationJobObject(j.handle, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)), nil)
	return int(info.activeProcesses), err
}

// Kill ends every process of the job with KilledCode. It does not wait for them.
func (j *Job) Kill() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.handle == 0 {
		return nil
	}
	return windows.TerminateJobObject(j.handle, KilledCode)
}

// Close releases the job, which ends any process still in it.
func (j *Job) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.handle == 0 {
		return nil
	}
	handle := j.handle
	j.handle = 0
	return windows.CloseHandle(handle)
}

// pin keeps *p in place for the calls that take its address as a uintptr, which
// would go stale if the stack moved.
func pin(p any) *runtime.Pinner {
	pinner := new(runtime.Pinner)
	pinner.Pin(p)
	return pinner
}
