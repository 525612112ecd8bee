package ptycore

import (
	"maps"
	"os"
	"sync"
)

// A diskBudget bounds the spill files of a registry's logs together.
type diskBudget struct {
	limits logLimits
	create func() (*os.File, error) // nil for createSpillFile

	mu    sync.Mutex
	used  map[*outputLog]int64
	total int64
}

func (d *diskBudget) createFile() (*os.File, error) {
	if d.create != nil {
		return d.create()
	}
	return createSpillFile()
}

// charge notes that a log's files have grown or shrunk.
func (d *diskBudget) charge(log *outputLog, bytes int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.used == nil {
		d.used = map[*outputLog]int64{}
	}
	d.total += bytes
	if d.used[log] += bytes; d.used[log] == 0 {
		delete(d.used, log)
	}
}

// enforce drops files until the budget is met: first those of exited sessions,
// and then those of whoever has the most.
func (d *diskBudget) enforce() {
	for {
		d.mu.Lock()
		if d.total <= d.limits.orDefault().total {
			d.mu.Unlock()
			return
		}
		used := maps.Clone(d.used)
		d.mu.Unlock()

		var victim *outputLog
		var most int64
		for log, bytes := range used {
			if log.isSealed() {
				bytes += d.limits.orDefault().session
			}
			if bytes > most {
				victim, most = log, bytes
			}
		}
		if victim == nil || !victim.dropSegment() {
			return
		}
	}
}
