package spawn

// Limits are the umask and resource limits of a Unix process. Windows ignores them.
type Limits struct {
	// Umask holds the permission bits that new files do not get.
	Umask int `json:"umask"`

	// Resources has each limit under its name in prlimit(1), such as "nofile". One that
	// is left out is inherited, and one that the system does not have is ignored.
	Resources map[string]Limit `json:"resources,omitempty"`
}

// A Limit bounds one resource, in the units of setrlimit(2).
type Limit struct {
	Soft uint64 `json:"soft"`
	Hard uint64 `json:"hard"`
}
