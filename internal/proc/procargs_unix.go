//go:build unix

package proc

import (
	"encoding/binary"
	"path"
	"slices"
	"strings"
)

// parseProcArgs reads macOS's kern.procargs2: the number of arguments, the program's file,
// padding, the arguments, and the environment unless the program is one of the system's.
func parseProcArgs(data []byte) (Program, bool) {
	if len(data) < 4 {
		return Program{}, false
	}
	count := int(int32(binary.NativeEndian.Uint32(data)))
	file, rest, _ := strings.Cut(string(data[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	if count < 1 || count >= len(words) {
		return Program{}, false
	}
	program := Program{Name: path.Base(file), Args: words[:count]}
	if end := slices.Index(words[count:], ""); end > 0 {
		program.Env = words[count : count+end]
	}
	return program, true
}
