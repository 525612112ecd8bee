//go:build !linux

package sshtest

import "errors"

func isolate(string, *Server, Options) error { return errors.ErrUnsupported }
