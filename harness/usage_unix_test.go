//go:build unix

package harness_test

import "testing"

// A daemon stays for as long as anything is held.
func TestWhatCanStillBeUsedOrReadIsHeld(t *testing.T) {
	a := newAgent(t)
	want := func(when string, wantLive, wantHeld int) {
		t.Helper()
		if live, held := a.host.Usage(); live != wantLive || held != wantHeld {
			t.Errorf("%s: %d live and %d held, want %d and %d", when, live, held, wantLive, wantHeld)
		}
	}
	a.call("open", `{"preset": "sh", "name": "s"}`)
	a.call("send", `{"id": "s", "data": "exit", "exit": true}`)
	want("an exited session", 0, 1)
	a.call("exec", `{"shell": "sh", "command": "true", "session": "k"}`)
	want("and a kept shell", 1, 2)
	a.call("exec", `{"shell": "sh", "command": "sleep 300", "run_in_background": true}`)
	want("and a job", 2, 3)
	a.call("close_all", "{}")
	want("closed", 0, 0)
}
