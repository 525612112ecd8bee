package ptycore

import (
	"runtime"
	"sync"
	"time"
)

// A flood read at full speed takes two cores, and on a small machine a command
// in another session then waits for the scheduler's next tick, or two.
const (
	// A pump pauses after each burst of output, if another session has had input
	// within the throttle time. That leaves a flood about 20 MB/s.
	burstBytes   = 32 << 10
	burstPause   = time.Millisecond
	throttleTime = 100 * time.Millisecond

	// A pump whose reads never block may be on the thread that was polling, and the
	// runtime takes 10 ms to notice. Yielding has another thread take the poller
	// over, but wakes that thread, so it is done only after so many bursts.
	yieldBursts = 8
)

// A floodThrottle slows busy sessions for 100 ms after another gets input.
type floodThrottle struct {
	mu      sync.Mutex
	session string
	until   time.Time
}

func (f *floodThrottle) noteInput(session string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.session, f.until = session, time.Now().Add(throttleTime)
}

// pause is called by a session's pump after its nth burst.
func (f *floodThrottle) pause(session string, n int64) {
	f.mu.Lock()
	throttled := f.session != session && time.Now().Before(f.until)
	f.mu.Unlock()
	switch {
	case throttled:
		time.Sleep(burstPause)
	case n%yieldBursts == 0:
		runtime.Gosched()
	}
}
