//go:build unix

package inherit

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/ptyctl/ptyctl/spawn"
)

// KeepOwnerAccess takes the owner's bits out of the umask, so that this process can use the
// files that it makes. It returns a function that gives the limits with which the process
// was started, and that also undoes Go's raising of the one on open files. Call it first in main.
func KeepOwnerAccess() (original func() *spawn.Limits) {
	umask := syscall.Umask(0o077)
	syscall.Umask(umask &^ 0o700)
	return sync.OnceValue(func() *spawn.Limits {
		restoreFileLimit()
		limits := current()
		limits.Umask = umask
		return limits
	})
}

// RaiseOwnLimits lifts, as far as it may, the soft limits that would harm a process
// which serves others for long.
func RaiseOwnLimits() {
	for _, name := range []string{"as", "cpu", "data", "fsize", "nproc"} {
		hard := getLimit(resources[name]).Hard
		_ = setLimit(resources[name], spawn.Limit{Soft: hard, Hard: hard}) // if not, it stays as it was
	}
}

// Clamp returns limits with none above this process's hard limits, which its children
// cannot pass, and describes those that it lowered. Nil stays nil.
func Clamp(limits *spawn.Limits) (clamped *spawn.Limits, lowered []string) {
	if limits == nil {
		return nil, nil
	}
	clamped = current()
	clamped.Umask = limits.Umask
	for _, name := range slices.Sorted(maps.Keys(limits.Resources)) {
		own, known := clamped.Resources[name]
		if !known {
			continue
		}
		wanted := limits.Resources[name]
		if wanted.Hard > own.Hard {
			lowered = append(lowered, fmt.Sprintf("%s is at most %d, not %s", name, own.Hard, formatLimit(wanted.Hard)))
		}
		clamped.Resources[name] = spawn.Limit{Soft: min(wanted.Soft, own.Hard), Hard: min(wanted.Hard, own.Hard)}
	}
	return clamped, lowered
}

func formatLimit(n uint64) string {
	if n >= unix.RLIM_INFINITY {
		return "unlimited"
	}
	return strconv.FormatUint(n, 10)
}

// current returns the limits that a child gets if nothing is done.
func current() *spawn.Limits {
	limits := Own()
	limits.Resources["nofile"] = childFileLimit()
	return limits
}

// Own returns this process's umask and limits, less the one on open files. Go has raised that,
// and learning the original takes changing it or running this program again.
func Own() *spawn.Limits {
	limits := &spawn.Limits{Umask: ownUmask(), Resources: make(map[string]spawn.Limit, len(resources))}
	for name, resource := range resources {
		limits.Resources[name] = getLimit(resource)
	}
	delete(limits.Resources, "nofile")
	return limits
}

// ownUmask is read once, because reading it means changing it for a moment.
var ownUmask = sync.OnceValue(func() int {
	umask := syscall.Umask(0o077)
	syscall.Umask(umask)
	return umask
})

func getLimit(resource int) spawn.Limit {
	var limit unix.Rlimit
	_ = unix.Getrlimit(resource, &limit)                                 // it fails only for an unknown resource
	return spawn.Limit{Soft: uint64(limit.Cur), Hard: uint64(limit.Max)} //nolint:unconvert // signed on FreeBSD
}

func setLimit(resource int, limit spawn.Limit) error {
	var raw unix.Rlimit
	assign(&raw.Cur, limit.Soft)
	assign(&raw.Max, limit.Hard)
	return unix.Setrlimit(resource, &raw)
}

// assign sets a field that is signed on FreeBSD.
func assign[T int64 | uint64](field *T, value uint64) { *field = T(value) }
