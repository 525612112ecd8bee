//go:build linux && !amd64

package proc

// arm64 and its like lack these calls, so they get numbers that no call has.
const (
	sysSelect = -2 - iota
	sysPoll
	sysEpollWait
)
