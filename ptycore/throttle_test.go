package ptycore

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAFloodIsThrottledOnlyJustAfterAnotherSessionsInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRegistry(t)
		talker := driveIn(t, r, playing(""))
		// stalls reports whether a flood that begins now is left waiting on the clock.
		stalls := func() bool {
			flood := newSession(r, identity{owner: "test"}, Options{Size: talker.Info().Size})
			defer flood.Close()
			if err := flood.start(t.Context(), playing(strings.Repeat("x", 200<<10))); err != nil {
				t.Fatal(err)
			}
			synctest.Wait()
			return flood.Info().Cursor < 200<<10
		}
		before := stalls()
		talker.must(talker.Send(t.Context(), "hello", SendOptions{WaitOptions: WaitOptions{NoWait: true}}))
		during := stalls()
		time.Sleep(throttleTime)
		if after := stalls(); before || !during || after {
			t.Errorf("it stalled before, during and after: %v, %v, %v", before, during, after)
		}
	})
}
