// Package ptycore keeps terminals open for a program that drives them.
//
// A [Registry] holds sessions, each of which belongs to an owner. A [Session]
// is a program on a terminal, and a log of all that it printed. [Session.Send]
// types into it and returns as soon as there is something to act on, with the
// new output and whose turn it is. [Session.History] lists the commands that a shell
// has run, and [Session.Tail] reads any part of the output again.
//
// Cancelling a call's context never ends a session, and consumes no output.
// Everything here is safe for concurrent use.
package ptycore
