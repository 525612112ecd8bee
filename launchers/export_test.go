package launchers

import "io/fs"

// WithDisk returns m with other files.
func (m Machine) WithDisk(stat func(path string) (fs.FileInfo, error)) Machine {
	m.stat = stat
	return m
}

// WithRegistry returns m with another registry.
func (m Machine) WithRegistry(r registryReader) Machine {
	m.registry = r
	return m
}
