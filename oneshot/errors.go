package oneshot

import (
	"errors"
	"fmt"
)

// Errors from this package wrap one of these where it applies.
var (
	ErrNoJob   = errors.New("no such job")
	ErrLimit   = errors.New("too many jobs or kept shells")
	ErrInvalid = errors.New("invalid argument")
	ErrClosed  = errors.New("registry is closed")
)

// A refusal is one of the sentinels, in words that fit the case.
type refusal struct {
	error
	kind error
}

func refuse(kind error, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), kind}
}

func (r refusal) Unwrap() error { return r.kind }
