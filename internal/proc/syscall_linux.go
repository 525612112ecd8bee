package proc

import (
	"encoding/binary"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ptyctl/ptyctl/internal/turn"
)

// maxWatched bounds how many descriptors of one set are looked at.
const maxWatched = 1024

// A call is the system call in which a thread is blocked, as far as it concerns
// the terminal.
type call struct {
	wait      turn.Wait
	timeout   time.Duration // zero for none
	readBytes int           // how much it reads, if it is in read
	epoll     bool          // the terminal is in an epoll set
	network   bool          // it waits on a socket
	master    *int          // it waits on the master of the PTY with this number
	working   bool          // the thread is not blocked at all
	denied    bool          // the kernel will not tell
}

// A thread is a blocked thread, and the terminal that it may be waiting for.
type thread struct {
	dir    string
	device uint64
}

// decode reads the contents of a syscall file: a number, and then arguments.
func (t thread) decode(text string) call {
	fields := strings.Fields(text)
	if len(fields) < 7 {
		return call{}
	}
	number, _ := strconv.Atoi(fields[0])
	var arg [6]uint64
	for i := range arg {
		arg[i], _ = strconv.ParseUint(fields[i+1], 0, 64)
	}
	if number == unix.SYS_RESTART_SYSCALL {
		// A poll that was stopped and continued keeps its arguments, but not its number.
		if where, _ := os.ReadFile(t.dir + "/wchan"); strings.Contains(string(where), "poll") {
			number = sysPoll
		}
	}

	switch number {
	case unix.SYS_READ:
		c := t.waitsOn([]int{int(arg[0])}, turn.Reading, 0)
		c.readBytes = int(arg[2])
		return c
	case unix.SYS_READV, unix.SYS_PREADV2, unix.SYS_SPLICE:
		return t.waitsOn([]int{int(arg[0])}, turn.Reading, 0)
	case unix.SYS_SENDFILE:
		return t.waitsOn([]int{int(arg[1])}, turn.Reading, 0)
	case sysSelect:
		return t.waitsOn(t.selectSet(arg[1], arg[0]), turn.Watching, t.interval(arg[4], time.Microsecond))
	case unix.SYS_PSELECT6:
		return t.waitsOn(t.selectSet(arg[1], arg[0]), turn.Watching, t.interval(arg[4], time.Nanosecond))
	case sysPoll:
		return t.waitsOn(t.pollSet(arg[0], arg[1]), turn.Watching, milliseconds(arg[2]))
	case unix.SYS_PPOLL:
		return t.waitsOn(t.pollSet(arg[0], arg[1]), turn.Watching, t.interval(arg[2], time.Nanosecond))
	case sysEpollWait, unix.SYS_EPOLL_PWAIT:
		return t.waitsOn([]int{int(arg[0])}, turn.Watching, milliseconds(arg[3]))
	case unix.SYS_EPOLL_PWAIT2:
		return t.waitsOn([]int{int(arg[0])}, turn.Watching, t.interval(arg[3], time.Nanosecond))
	case unix.SYS_NANOSLEEP:
		return call{timeout: t.interval(arg[0], time.Nanosecond)}
	case unix.SYS_CLOCK_NANOSLEEP:
		return call{timeout: t.sleep(int32(arg[0]), arg[1], arg[2])}
	case unix.SYS_IO_URING_ENTER: // What a ring waits for cannot be seen.
		return call{denied: true}
	}
	return call{}
}

// waitsOn describes a wait for input on some descriptors. They are told apart
// by device, since the terminal need not be descriptor 0, nor 0 the terminal.
func (t thread) waitsOn(fds []int, wait turn.Wait, timeout time.Duration) call {
	c, direct := call{timeout: timeout}, len(fds)
	for i := 0; i < len(fds) && i < maxWatched; i++ { // An epoll descriptor adds its set to fds.
		var file unix.Stat_t
		if unix.Stat(t.dir+"/fd/"+strconv.Itoa(fds[i]), &file) != nil {
			continue
		}
		switch kind := file.Mode & unix.S_IFMT; {
		case kind == unix.S_IFSOCK:
			c.network = true
		case kind != unix.S_IFCHR && kind != unix.S_IFIFO:
			fds = append(fds, t.epollSet(fds[i])...)
		case file.Rdev == t.device, file.Rdev == unix.Mkdev(5, 0): // /dev/tty
			c.wait, c.epoll = wait, i >= direct
		case file.Rdev == unix.Mkdev(5, 2): // /dev/ptmx
			for _, words := range t.fdinfo(fds[i], "tty-index:") {
				index, _ := strconv.Atoi(words[0])
				c.master = &index
			}
		}
	}
	return c
}

func (t thread) selectSet(address, count uint64) []int {
	var fds []int
	count = min(count, maxWatched)
	for i, bits := range t.memory(address, (count+7)/8) {
		for bit := range 8 {
			if fd := 8*i + bit; bits&(1<<bit) != 0 && uint64(fd) < count {
				fds = append(fds, fd)
			}
		}
	}
	return fds
}

func (t thread) pollSet(address, count uint64) []int {
	const size = 8 // of a struct pollfd
	var fds []int
	for set := t.memory(address, size*min(count, maxWatched)); len(set) >= size; set = set[size:] {
		if binary.NativeEndian.Uint16(set[4:])&unix.POLLIN != 0 {
			fds = append(fds, int(int32(binary.NativeEndian.Uint32(set))))
		}
	}
	return fds
}

// epollSet returns what fd watches for input, if it is an epoll descriptor.
func (t thread) epollSet(fd int) []int {
	var fds []int
	for _, words := range t.fdinfo(fd, "tfd:") { // FD events: MASK ...
		if len(words) < 3 {
			continue
		}
		watched, _ := strconv.Atoi(words[0])
		if events, _ := strconv.ParseUint(words[2], 16, 32); events&unix.EPOLLIN != 0 {
			fds = append(fds, watched)
		}
	}
	return fds
}

// fdinfo returns the words that follow key, on each line that starts with it.
func (t thread) fdinfo(fd int, key string) [][]string {
	data, _ := os.ReadFile(t.dir + "/fdinfo/" + strconv.Itoa(fd))
	var rows [][]string
	for line := range strings.Lines(string(data)) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == key {
			rows = append(rows, words[1:])
		}
	}
	return rows
}

// interval reads a timeval or a timespec, whose second field counts unit.
func (t thread) interval(address uint64, unit time.Duration) time.Duration {
	const longest = 1 << 31 // seconds; more would overflow a Duration
	data := t.memory(address, 16)
	if len(data) < 16 {
		return 0
	}
	seconds, rest := min(binary.NativeEndian.Uint64(data), longest), binary.NativeEndian.Uint64(data[8:])
	return time.Duration(seconds)*time.Second + time.Duration(rest)*unit
}

// sleep returns what is left of a clock_nanosleep.
func (t thread) sleep(clock int32, flags, address uint64) time.Duration {
	length := t.interval(address, time.Nanosecond)
	var now unix.Timespec
	if flags&unix.TIMER_ABSTIME != 0 && unix.ClockGettime(clock, &now) == nil {
		length -= time.Duration(now.Nano())
	}
	return length
}

func milliseconds(arg uint64) time.Duration {
	return time.Duration(max(0, int32(arg))) * time.Millisecond
}

// memory returns as much as it can read of the thread's memory.
func (t thread) memory(address, size uint64) []byte {
	if address == 0 || size == 0 {
		return nil
	}
	file, err := os.Open(t.dir + "/mem")
	if err != nil {
		return nil
	}
	defer file.Close()
	data := make([]byte, size)
	n, _ := file.ReadAt(data, int64(address))
	return data[:n]
}
