package conhost

import (
	"regexp"

	"github.com/ptyctl/ptyctl/internal/vt"
)

var (
	wholeCSI  = regexp.MustCompile(`^\x1b\[.*[@-~]$`)
	keyCSI    = regexp.MustCompile(`^\x1b\[([\d;]*[A-DFHP-SZ]|([1-6]|1[57-9]|2[0134])(;\d*)?~)$`)
	cursorKey = regexp.MustCompile(`^\x1b\[[A-DFH]$`)
)

// knownKeys returns what a program gets of p on Windows 10, which drops a CSI
// that names no key, and encodes cursor keys as the program has asked.
// Once keys[i] is taken, so are ends[i] bytes of p.
func knownKeys(p []byte, appCursor bool) (keys []byte, ends []int) {
	for start, token := range vt.Tokens(p) {
		if wholeCSI.Match(token.Data) && !keyCSI.Match(token.Data) {
			continue
		}
		keys = append(keys, token.Data...)
		if appCursor && cursorKey.Match(token.Data) {
			keys[len(keys)-2] = 'O'
		}
		for i := range token.Data {
			ends = append(ends, start+i+1)
		}
	}
	return keys, ends
}
