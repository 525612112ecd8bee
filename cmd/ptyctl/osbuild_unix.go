//go:build unix

package main

import "golang.org/x/sys/unix"

// osBuild names the kernel and its release.
func osBuild() string {
	var name unix.Utsname
	if err := unix.Uname(&name); err != nil {
		return "unknown"
	}
	return unix.ByteSliceToString(name.Sysname[:]) + " " + unix.ByteSliceToString(name.Release[:])
}
