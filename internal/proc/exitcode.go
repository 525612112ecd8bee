package proc

// signalBase is what shells add to a signal's number to make an exit code.
const signalBase = 128

// SignalExitCode returns the exit code that stands for death by a signal: 128+N,
// as shells report it.
func SignalExitCode(signal int) int { return signalBase + signal }
