package outlog

import (
	"maps"
	"os"
	"sync"
)

// A Disk bounds the spill files of a registry's logs together. The zero value is
// ready to use.
type Disk struct {
	Limits Limits

	// Create makes a spill file. Nil means a private one in the temporary folder.
	Create func() (*os.File, error)

	mu    sync.Mutex
	used  map[*Log]int64
	total int64
}

func (d *Disk) createFile() (*os.File, error) {
	if d.Create != nil {
		return d.Create()
	}
	return createSpillFile()
}

// charge notes that a log's files have grown or shrunk.
func (d *Disk) charge(log *Log, bytes int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.used == nil {
		d.used = map[*Log]int64{}
	}
	d.total += bytes
	if d.used[log] += bytes; d.used[log] == 0 {
		delete(d.used, log)
	}
}

// enforce drops files until the budget is met: first those of exited sessions,
// and then those of whoever has the most.
func (d *Disk) enforce() {
	for {
		d.mu.Lock()
		if d.total <= d.Limits.orDefault().Total {
			d.mu.Unlock()
			return
		}
		used := maps.Clone(d.used)
		d.mu.Unlock()

		var victim *Log
		var most int64
		for log, bytes := range used {
			if log.isSealed() {
				bytes += d.Limits.orDefault().Session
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
