package attach

import (
	"errors"
	"testing"
	"time"
)

func TestDetachKeyIsFoundAndAllElsePassesOn(t *testing.T) {
	const pause = "pause"
	for name, tc := range map[string]struct {
		reads []string
		keys  string
		leave error
	}{
		"any other bytes":       {[]string{"a\x03\x1a\xff\x00\x1b", "[A中"}, "a\x03\x1a\xff\x00\x1b[A中", nil},
		"after other keys":      {[]string{"ls\r\x1d"}, "ls\r", errDetached},
		"after Escape":          {[]string{"\x1b", "\x1d"}, "\x1b", errDetached},
		"with Alt":              {[]string{"a\x1b\x1db"}, "a\x1db", nil},
		"kitty":                 {[]string{"a\x1b[93;5u"}, "a", errDetached},
		"kitty with Num Lock":   {[]string{"\x1b[93;133u"}, "", errDetached},
		"kitty's plain bracket": {[]string{"\x1b[93u"}, "\x1b[93u", nil},
		"modifyOtherKeys":       {[]string{"\x1b[27;5;93~"}, "", errDetached},
		"the picker's":          {[]string{"a\x1eb"}, "a", errSwitched},
		"the picker's with Alt": {[]string{"\x1b\x1e"}, "\x1e", nil},
		"the picker's in kitty": {[]string{"\x1b[54;6u"}, "", errSwitched},
		"the picker's in xterm": {[]string{"\x1b[27;6;94~"}, "", errSwitched},
		"the picker's, pasted":  {[]string{"\x1b[200~\x1e"}, "\x1b[200~\x1e", nil},
		"in a paste":            {[]string{"\x1b[20", "0~\x1d\x1b\x1d"}, "\x1b[200~\x1d\x1b\x1d", nil},
		"after a paste":         {[]string{"\x1b[200~a\x1b", "[201~\x1d"}, "\x1b[200~a\x1b[201~", errDetached},
		"after an endless one":  {[]string{"\x1b[200~", pause, "a", "\x1d"}, "\x1b[200~a", errDetached},
	} {
		var filter keyFilter
		var keys []byte
		var leave error
		now := time.Now()
		for _, read := range tc.reads {
			if read == pause {
				now = now.Add(pasteGap)
				continue
			}
			var passed []byte
			passed, leave = filter.feed([]byte(read), now)
			keys = append(keys, passed...)
		}
		if string(keys) != tc.keys || !errors.Is(leave, tc.leave) {
			t.Errorf("%s: got %q, %v; want %q, %v", name, keys, leave, tc.keys, tc.leave)
		}
	}
}
