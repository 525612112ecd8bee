package sshconn

// checkKeyMode passes any file, since Windows has no modes. Its access list is not read.
func checkKeyMode(string) error { return nil }
