package vt

import "testing"

func TestMouseFollowsTheModes(t *testing.T) {
	for _, tt := range []struct {
		tracking, encoding uint16
		event              MouseEvent
		want               string
	}{
		{0, 1006, MouseEvent{Action: "press", Button: "left"}, ""},
		{9, 0, MouseEvent{Action: "press", Button: "right", Ctrl: true}, "\x1b[M\"!!"},
		{9, 0, MouseEvent{Action: "release", Button: "right"}, ""},
		{1000, 0, MouseEvent{Action: "release", Button: "right", Row: 1, Col: 222}, "\x1b[M#\xff\""},
		{1000, 0, MouseEvent{Action: "press", Button: "left", Col: 223}, ""},
		{1000, 1005, MouseEvent{Action: "press", Button: "left", Col: 223}, "\x1b[M Ā!"},
		{1000, 1015, MouseEvent{Action: "press", Button: "wheel-down", Col: 4}, "\x1b[97;5;1M"},
		{1000, 1006, MouseEvent{Action: "release", Button: "middle", Alt: true, Ctrl: true}, "\x1b[<25;1;1m"},
		{1000, 1006, MouseEvent{Action: "move", Button: "left"}, ""},
		{1002, 1006, MouseEvent{Action: "move", Button: "left"}, "\x1b[<32;1;1M"},
		{1002, 1006, MouseEvent{Action: "move"}, ""},
		{1003, 1006, MouseEvent{Action: "move"}, "\x1b[<35;1;1M"},
	} {
		if got, err := Mouse(tt.event, Modes{Mouse: tt.tracking, MouseEncoding: tt.encoding}); err != nil || string(got) != tt.want {
			t.Errorf("%+v: got %q, %v", tt, got, err)
		}
	}
	for _, event := range []MouseEvent{{}, {Action: "press"}, {Action: "move", Button: "wheel-up"}, {Action: "move", Row: -1}, {Action: "press", Button: "fifth"}} {
		if _, err := Mouse(event, Modes{Mouse: 1003}); err == nil {
			t.Errorf("%+v was taken", event)
		}
	}
}
