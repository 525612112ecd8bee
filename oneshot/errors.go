package oneshot

import "errors"

// The kinds of error, for [errors.Is]. After any of them, nothing has run.
var (
	// ErrNoJob means that the owner has no such job, or has it no longer.
	ErrNoJob = errors.New("no such job")

	// ErrLimit means that the owner has all the jobs or kept shells that it may.
	ErrLimit = errors.New("too many jobs or kept shells")

	// ErrInvalid means that the [Command] or [Line] cannot be run as it is.
	ErrInvalid = errors.New("invalid argument")

	// ErrClosed means that [Registry.Close] has been called.
	ErrClosed = errors.New("registry is closed")
)
