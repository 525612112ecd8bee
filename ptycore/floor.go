package ptycore

import (
	"runtime"
	"sync"
	"time"
)

// A flood read at full speed takes two cores, and on a small machine a command
// in another session then waits for the scheduler's next tick, or two.
const (
	// A pump gives way after each burst of output: for a pause, if another session
	// has had input within the floor time. That leaves a flood about 20 MB/s.
	burstBytes = 32 << 10
	burstPause = time.Millisecond
	floorTime  = 100 * time.Millisecond

	// A pump whose reads never block may be on the thread that was polling, and the
	// runtime takes 10 ms to notice. Yielding has another thread take the poller
	// over, but wakes that thread, so it is done only after so many bursts.
	yieldBursts = 8
)

// The floor is had by the session that was last given input, for a moment.
type floor struct {
	mu      sync.Mutex
	session string
	until   time.Time
}

func (f *floor) take(session string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.session, f.until = session, time.Now().Add(floorTime)
}

// giveWay is called by a session's pump after its nth burst.
func (f *floor) giveWay(session string, n int64) {
	f.mu.Lock()
	taken := f.session != session && time.Now().Before(f.until)
	f.mu.Unlock()
	switch {
	case taken:
		time.Sleep(burstPause)
	case n%yieldBursts == 0:
		runtime.Gosched()
	}
}
