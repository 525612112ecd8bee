package harness

import "testing"

func TestOnlyAnEnginesProofMeansThatAContainerIsGone(t *testing.T) {
	for words, gone := range map[string]bool{
		`Error: no container with name or ID "box" found: no such container`:                        true,
		"Error: can only create exec sessions on running containers: container state improper":      true,
		"Error response from daemon: No such container: box":                                        true,
		"Error: No such container: box":                                                             true,
		"Error response from daemon: Container 3f2a is not running":                                 true,
		"a warning\r\n" + `Error from server (NotFound): pods "box" not found`:                      true,
		`Error from server (NotFound): namespaces "dev" not found`:                                  true,
		"error: cannot exec into a container in a completed pod; current phase is Failed":           true,
		`error: Internal error occurred: unable to upgrade connection: container not found ("box")`: true,
		"error: unable to upgrade connection: pod does not exist":                                   true,

		"": false,
		"Cannot connect to the Docker daemon at unix:///x. Is the docker daemon running?":                   false,
		"Error response from daemon: Container box is paused, unpause the container before exec":            false,
		"Error: unable to connect to Podman socket: connect: no such file or directory":                     false,
		"The connection to the server localhost:8080 was refused - did you specify the right host or port?": false,
		`Error from server (Forbidden): pods "box" is forbidden: User "u" cannot get resource "pods"`:       false,
		"Error from server (NotFound): the server could not find the requested resource":                    false,
		`Error from server (NotFound): nodes "n1" not found`:                                                false,
		"error: You must be logged in to the server (Unauthorized)":                                         false,
		`error: context "old" does not exist`:                                                               false,
		"sh: tr: not found":                                                                                 false,
	} {
		if containerGone(words) != gone {
			t.Errorf("%q: want %v", words, gone)
		}
	}
}
