// Package inherit decides what a child process takes from this one besides its
// environment: its umask, its resource limits, and no descriptor but the standard three.
package inherit
