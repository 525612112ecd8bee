package harness

import (
	"runtime"
	"strings"

	"github.com/ptyctl/ptyctl/internal/charset"
	"github.com/ptyctl/ptyctl/launchers"
)

// checkEncodable refuses, before a command starts, input that it could not be given later.
func checkEncodable(encoding string, inputs ...string) error {
	cs, err := charset.Lookup(encoding)
	if err == nil {
		_, err = cs.Encode(strings.Join(inputs, "\n"))
	}
	if err != nil {
		return invalid("the command was not run: %v", err)
	}
	return nil
}

// encodingNotes says why the encoding that a caller named has no effect, if so. A preset's
// gets no note, since one preset serves both terminals and pipes.
func encodingNotes(named string, launch launchers.Launch, onTerminal bool) []string {
	switch cs, _ := charset.Lookup(named); {
	case cs == nil:
	case launch.Encoding == "":
		return []string{"the encoding " + named + " was not applied, because PowerShell runs commands with UTF-8 pipes"}
	case onTerminal && launch.Remote == nil && runtime.GOOS == "windows":
		return []string{"the encoding " + named + " was not applied, because a Windows console converts to UTF-8 by itself"}
	}
	return nil
}
