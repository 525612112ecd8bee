package outlog

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

var tinyLimits = Limits{Memory: 64, Segment: 64, Session: 256, Total: 384}

func newLog(t *testing.T, disk *Disk) *Log {
	t.Helper()
	log := New(disk, func(int64) {})
	t.Cleanup(log.Close)
	return log
}

func TestALogKeeps64MiBAndThenDrops4(t *testing.T) {
	t.Parallel()
	log := newLog(t, &Disk{})
	mebibyte := make([]byte, 1<<20)
	for range 64 {
		log.Append(mebibyte)
	}
	if held := log.Bounds(); held.From != 0 || cap(log.memory) > 256<<10 {
		t.Errorf("it holds %+v, %d bytes of it in memory", held, cap(log.memory))
	}
	log.Append(mebibyte)
	if held := log.Bounds(); held.From != 4<<20 || held.To != 65<<20 {
		t.Errorf("it holds %+v", held)
	}
}

func TestAllLogsTogetherKeep1GiB(t *testing.T) {
	disk := &Disk{}
	log := newLog(t, disk)
	log.Append(make([]byte, 1<<20))
	for _, past := range []bool{false, true} {
		// Other logs are only charged for, which saves writing a gibibyte.
		for disk.total < 1<<30 {
			disk.charge(&Log{}, 128<<10)
		}
		if past {
			disk.charge(&Log{}, 1)
		}
		if disk.enforce(); (log.Bounds().From > 0) != past {
			t.Errorf("past the limit: %v; the log holds %+v", past, log.Bounds())
		}
	}
}

// The disk fails in turn as one does with no descriptors left, and as a full one does,
// which makes a file and then refuses to write it.
func TestAFailingDiskCostsOnlyTheOldestBytes(t *testing.T) {
	readOnly := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(readOnly, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	creators := []func() (*os.File, error){
		createSpillFile,
		func() (*os.File, error) { return nil, errors.New("too many open files") },
		func() (*os.File, error) { return os.Open(readOnly) },
	}
	random, disk := rand.New(rand.NewPCG(1, 2)), &Disk{Limits: tinyLimits}
	logs, written := []*Log{newLog(t, disk), newLog(t, disk)}, make([][]byte, 2)
	for range 2000 {
		if random.IntN(10) == 0 {
			disk.Create = creators[random.IntN(len(creators))]
		}
		i := random.IntN(2)
		log, data := logs[i], bytes.Repeat([]byte{byte(random.Int())}, random.IntN(100))
		if n := len(log.segments); n > 0 && random.IntN(50) == 0 { // It fails in the middle of a file.
			log.segments[n-1].file.Close()
		}
		log.Append(data)
		written[i] = append(written[i], data...)

		held := log.Bounds()
		got := log.Read(nil, held)
		if held.To != int64(len(written[i])) || !bytes.HasSuffix(written[i], got) || len(got) < min(len(written[i]), tinyLimits.Memory/2) {
			t.Fatalf("of %d bytes it holds %+v, and reads %d", len(written[i]), held, len(got))
		}
		if a, b := logs[0].diskSize(), logs[1].diskSize(); max(a, b) > tinyLimits.Session || a+b > tinyLimits.Total || a+b != disk.total {
			t.Fatalf("the logs have %d and %d bytes on disk, and %d are accounted for", a, b, disk.total)
		}
	}
}

func TestSealedLogsGiveUpTheDiskFirst(t *testing.T) {
	disk := &Disk{Limits: tinyLimits}
	sealed, live := newLog(t, disk), newLog(t, disk)
	sealed.Append(make([]byte, 250))
	sealed.Seal()
	live.Append(make([]byte, 320))
	if lost := live.Bounds().From; lost != 0 || sealed.Bounds().From == 0 {
		t.Errorf("the live log lost %d bytes and the sealed one %d", lost, sealed.Bounds().From)
	}
}

func TestSpillFilesGoWithTheLastHold(t *testing.T) {
	dir := t.TempDir()
	for _, key := range []string{"TMPDIR", "TMP"} {
		t.Setenv(key, dir)
	}
	log := newLog(t, &Disk{})
	log.Append(make([]byte, 1<<20))
	release := log.Hold()
	log.Close()
	if got := log.Read(nil, Span{To: 1 << 20}); len(got) != 1<<20 || log.diskSize() == 0 {
		t.Errorf("read %d bytes, of which %d are on disk", len(got), log.diskSize())
	}
	release()
	if left, _ := os.ReadDir(dir); len(left) > 0 || !log.Bounds().Empty() {
		t.Errorf("%v was left, and %+v", left, log.Bounds())
	}
}
