package harness

import "regexp"

// goneWords match the lines in which podman, docker and kubectl say that a container is not there to enter.
var goneWords = regexp.MustCompile(`(?im)^(?:` +
	`Error(?: response from daemon)?: (?:.*\bno such container\b|container \S+ is not running` +
	`|can only create exec sessions on running containers)` +
	`|Error from server \(NotFound\): (?:pods|namespaces) "[^"]+" not found` +
	`|error: cannot exec into a container in a completed pod` +
	`|error: (?:Internal error occurred: )?unable to upgrade connection: (?:container not found|pod does not exist))`)

// containerGone reports whether an engine's words prove that a container or pod is deleted,
// or no longer running. An engine that cannot be reached, or that refuses, proves nothing.
// Podman says of a paused container what it says of a stopped one.
func containerGone(stderr string) bool { return goneWords.MatchString(stderr) }
