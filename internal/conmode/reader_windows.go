package conmode

import (
	"encoding/binary"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"golang.org/x/sys/windows"

	"github.com/ptyctl/ptyctl/internal/proc"
)

const (
	// A console whose output is not being read answers nobody. A helper that it holds up
	// is killed after answerTimeout, or after startTimeout if it has yet to answer at all.
	answerTimeout = 500 * time.Millisecond
	startTimeout  = 3 * time.Second

	// After that, the console is left alone for retryFactor times as long as the failure
	// took, so that it cannot keep the helper from the others.
	retryFactor = 20
)

// shared is the one helper, which runs from the first read until the last Reader is closed.
var shared struct {
	sync.Mutex
	readers int
	helper  *helper
}

// A Reader reads the mode of one process's console. It is safe for concurrent use.
type Reader struct {
	pid uint32

	// Guarded by shared.
	closed    bool
	notBefore time.Time
}

// Open returns a Reader, which must be closed when the process has ended.
func Open(pid int) *Reader {
	shared.Lock()
	defer shared.Unlock()
	shared.readers++
	return &Reader{pid: uint32(pid)}
}

// Mode returns the console's input mode, as from GetConsoleMode, if that can be known now.
func (r *Reader) Mode() (mode uint32, ok bool) {
	shared.Lock()
	defer shared.Unlock()
	start := time.Now()
	if !enabled.Load() || r.closed || start.Before(r.notBefore) {
		return 0, false
	}
	used := shared.helper != nil
	mode, err := ask(r.pid)
	if err != nil && used && time.Since(start) < answerTimeout { // It had died, as when a console closes under it.
		mode, err = ask(r.pid)
	}
	if err != nil {
		r.notBefore = time.Now().Add(retryFactor * max(time.Since(start), answerTimeout))
	}
	return mode, err == nil && mode != noMode
}

// Close must be called once.
func (r *Reader) Close() {
	shared.Lock()
	defer shared.Unlock()
	r.closed = true
	if shared.readers--; shared.readers == 0 {
		stopHelper()
	}
}

type helper struct {
	cmd      *exec.Cmd
	job      *proc.Job // ends it with this process, even if it is held up
	requests io.Writer
	answers  io.Reader
}

// ask is called with shared locked, as is stopHelper.
func ask(pid uint32) (mode uint32, err error) {
	timeout := answerTimeout
	if shared.helper == nil {
		if shared.helper, err = startHelper(); err != nil {
			return 0, err
		}
		timeout = startTimeout
	}
	h := shared.helper
	defer time.AfterFunc(timeout, func() { _ = h.job.Kill() }).Stop()
	if err = binary.Write(h.requests, binary.LittleEndian, pid); err == nil {
		err = binary.Read(h.answers, binary.LittleEndian, &mode)
	}
	if err != nil {
		stopHelper()
	}
	return mode, err
}

func startHelper() (*helper, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	h := &helper{cmd: exec.Command(self, helperArg)}
	// It must have no console in order to attach to one, and a new group ignores Ctrl-C.
	h.cmd.SysProcAttr = &windows.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
	if h.requests, err = h.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if h.answers, err = h.cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	if h.job, err = proc.StartInJob(h.cmd); err != nil {
		return nil, err
	}
	return h, nil
}

func stopHelper() {
	if h := shared.helper; h != nil {
		shared.helper = nil
		_ = h.job.Kill()
		_ = h.cmd.Wait()
		_ = h.job.Close()
	}
}
