//go:build !linux

package sshtest

import "errors"

func isolate(string, *Server, string) error { return errors.ErrUnsupported }
