package attach

import (
	"testing"
	"time"
)

func TestDetachKeyIsFoundAndAllElsePassesOn(t *testing.T) {
	const pause = "pause"
	for name, tc := range map[string]struct {
		reads  []string
		keys   string
		detach bool
	}{
		"any other bytes":       {[]string{"a\x03\x1a\xff\x00\x1b", "[A中"}, "a\x03\x1a\xff\x00\x1b[A中", false},
		"after other keys":      {[]string{"ls\r\x1d"}, "ls\r", true},
		"after Escape":          {[]string{"\x1b", "\x1d"}, "\x1b", true},
		"with Alt":              {[]string{"a\x1b\x1db"}, "a\x1db", false},
		"kitty":                 {[]string{"a\x1b[93;5u"}, "a", true},
		"kitty with Num Lock":   {[]string{"\x1b[93;133u"}, "", true},
		"kitty's plain bracket": {[]string{"\x1b[93u"}, "\x1b[93u", false},
		"modifyOtherKeys":       {[]string{"\x1b[27;5;93~"}, "", true},
		"in a paste":            {[]string{"\x1b[20", "0~\x1d\x1b\x1d"}, "\x1b[200~\x1d\x1b\x1d", false},
		"after a paste":         {[]string{"\x1b[200~a\x1b", "[201~\x1d"}, "\x1b[200~a\x1b[201~", true},
		"after an endless one":  {[]string{"\x1b[200~", pause, "a", "\x1d"}, "\x1b[200~a", true},
	} {
		var filter keyFilter
		var keys []byte
		var detach bool
		now := time.Now()
		for _, read := range tc.reads {
			if read == pause {
				now = now.Add(pasteGap)
				continue
			}
			var passed []byte
			passed, detach = filter.feed([]byte(read), now)
			keys = append(keys, passed...)
		}
		if string(keys) != tc.keys || detach != tc.detach {
			t.Errorf("%s: got %q, %v; want %q, %v", name, keys, detach, tc.keys, tc.detach)
		}
	}
}
