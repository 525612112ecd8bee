//go:build darwin || freebsd

package proc

// awaitExit returns at once, and the caller's wait blocks instead.
func awaitExit(int) {}
