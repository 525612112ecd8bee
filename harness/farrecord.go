package harness

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// This file keeps a record of each far daemon in Host.State, so that the next host finds its sessions.

const (
	recordVersion = 1

	// heldOwnerGrace is how long the far sessions of an owner that was held outlast a restart, unless it is held again.
	heldOwnerGrace = time.Hour
)

// A farRecord is a file NAME.json. The host that uses it locks NAME.lock. docs/remote.md states the format.
type farRecord struct {
	Version     int           `json:"version"`
	Name        string        `json:"name"`
	Destination destination   `json:"destination"`
	Keep        time.Duration `json:"keepNs"`
	Sessions    []heldSession `json:"sessions"`
}

// A recordFile is a host's use of one record.
type recordFile struct {
	mu       sync.Mutex
	path     string // empty if the host keeps no records
	lock     *flock.Flock
	released bool
}

func lockOf(path string) *flock.Flock { return flock.New(strings.TrimSuffix(path, ".json") + ".lock") }

// saveRecord writes a far daemon's record. A crash leaves the old one or the new.
func (hd *holder) saveRecord() error {
	if hd.isLocal() {
		return nil
	}
	f := &hd.far.record
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.path == "" || f.released {
		return nil
	}
	if err := f.write(hd.record()); err != nil {
		return fmt.Errorf("the session cannot be written down, and so would not outlive this daemon: %w", err)
	}
	return nil
}

func (hd *holder) record() farRecord {
	far := hd.far
	return farRecord{Version: recordVersion, Name: far.name, Destination: far.destination, Keep: far.keep, Sessions: hd.snapshot()}
}

func (f *recordFile) write(record farRecord) error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	if f.lock == nil {
		f.lock = lockOf(f.path)
	}
	if _, err := f.lock.TryLock(); err != nil { // Nobody else knows the name yet.
		return err
	}
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(f.path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), f.path)
}

// releaseRecord leaves the record to another host, or removes it if it has no session.
func (hd *holder) releaseRecord() {
	if hd.isLocal() {
		return
	}
	f := &hd.far.record
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.released || f.lock == nil {
		f.released = true
		return
	}
	f.released = true
	empty := len(hd.record().Sessions) == 0
	if empty {
		_ = os.Remove(f.path) // The next host removes an empty one too.
	}
	if _ = f.lock.Close(); empty {
		_ = os.Remove(f.lock.Path())
	}
}

// releaseRecordIfDetached lets the next host have the record. While a session is being
// opened that must wait, since the next host would take it for one that a crash has left.
func (hd *holder) releaseRecordIfDetached() {
	hs := &hd.host.holders
	hs.mu.Lock()
	detached := hs.detached
	hs.mu.Unlock()
	if detached && !slices.ContainsFunc(hd.snapshot(), func(s heldSession) bool { return s.Opening && s.Closing.IsZero() }) {
		hd.releaseRecord()
	}
}

// adoptRecords takes over the far daemons that an earlier host has left.
func (h *Host) adoptRecords() {
	if h.State == "" {
		return
	}
	hs := &h.holders
	hs.adopting.Lock()
	defer hs.adopting.Unlock()
	entries, _ := os.ReadDir(h.State) // It comes with the first record.
	known := hs.unreadable
	hs.unreadable = map[string]error{}
	for _, entry := range entries {
		path := filepath.Join(h.State, entry.Name())
		if filepath.Ext(path) != ".json" || hs.detached ||
			len(hs.where(func(hd *holder) bool { return !hd.isLocal() && hd.far.record.path == path })) > 0 {
			continue
		}
		lock := lockOf(path)
		if free, _ := lock.TryLock(); !free {
			continue
		}
		record, err := readRecord(path)
		if err == nil {
			h.adopt(record, lock)
			continue
		}
		if _ = lock.Close(); !errors.Is(err, os.ErrNotExist) {
			hs.unreadable[path] = fmt.Errorf("the far sessions in %s cannot be used: %w; repair the file, or remove it to give them up", path, err)
			if known[path] == nil {
				log.Print(hs.unreadable[path])
			}
		}
	}
}

func readRecord(path string) (record farRecord, _ error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return record, err
	}
	switch err := json.Unmarshal(data, &record); {
	case record.Version > recordVersion:
		return record, errors.New("a newer ptyctl has written it")
	case err != nil || record.Version != recordVersion || record.Name+".json" != filepath.Base(path):
		return record, cmp.Or(err, errors.New("it is not a record of ptyctl's"))
	}
	return record, nil
}

func (h *Host) adopt(record farRecord, lock *flock.Flock) {
	h.holders.mu.Lock()
	hd := h.newFarHolder(record, nil)
	hd.far.record.lock = lock
	for _, s := range record.Sessions {
		s.holder = hd
		hd.sessions[s.Info.SessionID] = &s
	}
	hd.users++
	h.holders.all = append(h.holders.all, hd)
	h.holders.mu.Unlock()
	defer hd.update(func() { hd.users-- })

	for _, s := range record.Sessions {
		switch id := s.Info.SessionID; {
		case !s.listed():
			hd.closeLater(id)
		case s.Held:
			time.AfterFunc(heldOwnerGrace, func() {
				if !h.holds.has(s.Info.Owner) {
					_ = h.closeHeld(func(s heldSession) bool { return s.Info.SessionID == id }) // It goes on trying by itself.
				}
			})
		}
	}
}

// unreadableRecords says which far sessions a listing lacks.
func (h *Host) unreadableRecords() (notes []string) {
	h.holders.adopting.Lock()
	defer h.holders.adopting.Unlock()
	for _, err := range h.holders.unreadable {
		notes = append(notes, err.Error())
	}
	slices.Sort(notes)
	return notes
}
