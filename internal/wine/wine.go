// Package wine tells Wine from Windows, and holds what must be done
// differently there.
package wine

// Running reports whether this is a Windows program running under Wine.
func Running() bool { return running() }
