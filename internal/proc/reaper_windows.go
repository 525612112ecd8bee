package proc

// ReapIfAsked does nothing: there is no reaper.
func ReapIfAsked() {}

// StartReaper does nothing: a job object ends its processes when its owner is gone.
func StartReaper() (stop func(), err error) { return func() {}, nil }

// WatchPath does nothing: there is no reaper.
func WatchPath(string) (unwatch func()) { return func() {} }
