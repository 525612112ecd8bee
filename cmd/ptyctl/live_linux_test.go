package main

import "testing"

func TestSendShowsAFarSessionsOutputAsItComes(t *testing.T) {
	u := newRemoteUser(t)
	u.wantLiveOutput(u.openFar("far"))
}
