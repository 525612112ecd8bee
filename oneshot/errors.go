package oneshot

import "errors"

// Errors from this package wrap one of these where it applies.
var (
	ErrNoJob   = errors.New("no such job")
	ErrLimit   = errors.New("too many jobs or kept shells")
	ErrInvalid = errors.New("invalid argument")
	ErrClosed  = errors.New("registry is closed")
)
