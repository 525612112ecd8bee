// Package oneshot runs commands over pipes: to their end within a deadline, as
// background jobs, or in a shell that is kept between commands.
//
// [Run] is all that one command needs. A [Registry] holds jobs and kept shells
// for their owners. Output of any size takes bounded memory, and a command's
// processes end with it.
package oneshot
