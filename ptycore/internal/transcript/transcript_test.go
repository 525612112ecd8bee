package transcript

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/outlog"
	"github.com/ptyctl/ptyctl/spawn"
)

var size = spawn.Size{Cols: 80, Rows: 24}

func newStore(t *testing.T) Store {
	t.Helper()
	return Store{Dir: filepath.Join(t.TempDir(), "transcripts"), Keep: time.Hour}
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// begin starts a transcript, and writes some output to it.
func begin(t rapid.TB, s Store, id, output string) *Writer {
	t.Helper()
	w, err := s.Create(Header{ID: id, Size: size}, outlog.New(&outlog.Disk{}, func(int64) {}), outlog.NewIndex(size))
	must(t, err)
	w.log.Append([]byte(output))
	must(t, w.Flush())
	return w
}

func finish(t rapid.TB, w *Writer) {
	t.Helper()
	must(t, errors.Join(w.End(End{Time: time.Now(), Code: 3}), w.Close()))
	w.log.Close()
}

// read returns a transcript, the output that it has, and where that starts.
func read(t rapid.TB, s Store, id string) (kept *Kept, output string, from int64) {
	t.Helper()
	kept, err := s.Read(id)
	must(t, err)
	log := kept.OpenLog()
	defer log.Close()
	return kept, string(log.Read(nil, log.Bounds())), log.Bounds().From
}

func age(t *testing.T, s Store, id string, by time.Duration) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(s.Dir, id, "*"))
	for _, file := range files {
		must(t, os.Chtimes(file, time.Time{}, time.Now().Add(-by)))
	}
}

func TestAKeptIndexIsTheSessions(t *testing.T) {
	s := newStore(t)
	rapid.Check(t, func(t *rapid.T) {
		w, commands := begin(t, s, "pty-1", ""), 0
		defer os.RemoveAll(w.dir)
		at := func() int64 { return w.log.Bounds().To }
		t.Repeat(map[string]func(*rapid.T){
			"print": func(t *rapid.T) { w.log.Append([]byte(rapid.StringN(1, 20, -1).Draw(t, "output"))) },
			"hide":  func(t *rapid.T) { w.index.Hide(turn.Span{From: rapid.Int64Range(0, at()).Draw(t, "from"), To: at()}) },
			"alt":   func(t *rapid.T) { w.index.SetAltScreen(at(), rapid.Bool().Draw(t, "on")) },
			"resize": func(t *rapid.T) {
				w.index.Resize(at(), spawn.Size{Cols: rapid.IntRange(20, 99).Draw(t, "cols"), Rows: 9})
			},
			"flush": func(t *rapid.T) { must(t, w.Flush()) },
			"anew":  func(*rapid.T) { w.journalLimit = 0 },
			"command": func(t *rapid.T) {
				commands++
				when := time.Unix(int64(commands), 0).UTC()
				w.index.PutCommand(turn.Command{
					Number: commands, Text: rapid.String().Draw(t, "text"), By: turn.ByCaller, Started: when, Ended: when,
					Output: turn.Span{From: at(), To: at()}, ExitCode: new(commands),
				})
			},
		})
		printed := string(w.log.Read(nil, w.log.Bounds()))
		finish(t, w)
		kept, output, _ := read(t, s, "pty-1")
		got, _ := kept.Index.TakeChanges(true)
		if want, _ := w.index.TakeChanges(true); output != printed || !reflect.DeepEqual(entryOf(got), entryOf(want)) {
			t.Fatalf("got %q and %+v\nwant %q and %+v", output, got, printed, want)
		}
	})
}

func TestVersion1Opens(t *testing.T) {
	s := Store{Dir: t.TempDir()}
	must(t, os.CopyFS(s.Dir, os.DirFS("testdata/v1")))
	kept, output, _ := read(t, s, s.IDs()[0])
	commands := kept.Index.Commands(0)
	if kept.Name != "构建" || kept.End.Code != 4 || len(commands) != 2 || commands[0].Text != "echo 你好; false" || *commands[0].ExitCode != 1 {
		t.Fatalf("got %+v, with %+v", kept, commands)
	}
	if first := commands[0].Output; output[first.From:first.To] != "你好\r\n" {
		t.Errorf("got %q of %q", output[first.From:first.To], output)
	}
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("they have the access of the user's own folder")
	}
	s := newStore(t)
	finish(t, begin(t, s, "pty-1", "secret"))
	must(t, filepath.Walk(s.Dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestWhatIsCutShortNeverPassesForWhole(t *testing.T) {
	s := newStore(t)
	w := begin(t, s, "pty-1", "output")
	w.index.PutCommand(turn.Command{Number: 1, Ended: time.Now(), ExitCode: new(0), Output: turn.Span{To: 6}})
	finish(t, w)
	for _, name := range []string{journalName, outputName(0)} {
		file := filepath.Join(w.dir, name)
		whole, _ := os.ReadFile(file)
		for n := range len(strings.TrimSuffix(string(whole), "\n")) {
			must(t, os.WriteFile(file, whole[:n], 0o600))
			kept, err := s.Read("pty-1")
			if err != nil && (name != journalName || n >= strings.Index(string(whole), "\n")) {
				t.Fatalf("%s cut at %d: %v", name, n, err)
			}
			if err == nil && (kept.End.Reason != ReasonInterrupted || slices.ContainsFunc(kept.Index.Commands(0), func(c outlog.Command) bool { return c.ExitCode != nil })) {
				t.Fatalf("%s cut at %d: %+v", name, n, kept)
			}
		}
		must(t, os.WriteFile(file, whole, 0o600))
	}
}

func TestForeignFilesHarmNothingAndAreLeft(t *testing.T) {
	s := newStore(t)
	finish(t, begin(t, s, "pty-1", "output"))
	foreign := map[string]string{
		"notes/a.txt": "mine", "pty-2": "a file", "pty-1/.DS_Store": "x", "pty-1/-000000000000001.out": "x",
		"pty-3/" + journalName: "\x00\x00", "pty-4/" + journalName: `{"format":"ptyctl-transcript","version":2,"size":"new"}`,
	}
	for name, text := range foreign {
		file := filepath.Join(s.Dir, name)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)))
	}
	age(t, s, "notes", 2*time.Hour)
	age(t, s, "pty-4", 2*time.Hour)
	s.Sweep()
	for name := range foreign {
		_, err := os.Stat(filepath.Join(s.Dir, name))
		must(t, err)
	}
	if kept, output, _ := read(t, s, "pty-1"); output != "output" || kept.End.Code != 3 {
		t.Errorf("got %q and %+v", output, kept.End)
	}
	for id, want := range map[string]string{"pty-2": "not exist", "pty-3": "damaged", "pty-4": "newer", "../transcripts/pty-1": "not exist"} {
		if _, err := s.Read(id); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", id, err, want)
		}
	}
}

func TestATranscriptLastsForTheShorterTime(t *testing.T) {
	for _, c := range []struct {
		keep, age time.Duration
		lasts     bool
	}{
		{time.Hour, 59 * time.Minute, true},
		{time.Hour, 61 * time.Minute, false},
		{time.Minute, 2 * time.Minute, false},
		{9 * time.Hour, 2 * time.Hour, false},
		{0, 59 * time.Minute, true},
		{0, 61 * time.Minute, false},
	} {
		s := newStore(t)
		finish(t, begin(t, s, "pty-1", "over"))
		live := begin(t, s, "pty-2", "idle")
		age(t, s, "pty-1", c.age)
		age(t, s, "pty-2", c.age)
		s.Keep = c.keep
		_, err := s.Read("pty-1")
		if s.Sweep(); (err == nil) != c.lasts || slices.Contains(s.IDs(), "pty-1") != c.lasts || !slices.Contains(s.IDs(), "pty-2") {
			t.Errorf("%+v: got %v, and %v are left", c, err, s.IDs())
		}
		finish(t, live)
	}
}

func TestTheOldestGivesWay(t *testing.T) {
	const chunk = copyBytes
	s := newStore(t)
	s.Limits = Limits{File: chunk, Session: 4 * chunk, Total: 10 * chunk}
	for i, id := range []string{"pty-1", "pty-2", "pty-3"} {
		finish(t, begin(t, s, id, strings.Repeat("x", 9*chunk)+"end"))
		age(t, s, id, time.Duration(9-i)*time.Minute)
	}
	total := int64(0)
	for _, f := range s.folders() {
		total += f.size
	}
	_, output, from := read(t, s, "pty-3")
	if total > s.Limits.Total+chunk || slices.Contains(s.IDs(), "pty-1") || from != 5*chunk || output != strings.Repeat("x", 4*chunk)+"end" {
		t.Errorf("%v take %d bytes, and the last has %d from %d", s.IDs(), total, len(output), from)
	}

	var live []*Writer
	for _, id := range []string{"pty-4", "pty-5", "pty-6", "pty-7"} {
		live = append(live, begin(t, s, id, strings.Repeat("x", 9*chunk)))
	}
	if excess := s.Sweep(); excess > 2*int64(len(live))*chunk/2 || len(s.IDs()) != len(live) {
		t.Errorf("%v are over the total by %d", s.IDs(), excess)
	}
	for _, w := range live {
		finish(t, w)
	}
}

func TestAMissingFileCountsAsDroppedWithAllBeforeIt(t *testing.T) {
	s := newStore(t)
	s.Limits = Limits{File: copyBytes, Session: 1 << 30, Total: 1 << 30}
	w := begin(t, s, "pty-1", strings.Repeat("x", 2*copyBytes)+"end")
	finish(t, w)
	must(t, os.Remove(filepath.Join(w.dir, outputName(copyBytes))))
	if _, output, from := read(t, s, "pty-1"); output != "end" || from != 2*copyBytes {
		t.Errorf("got %d bytes from %d", len(output), from)
	}
}

func TestFilesThatAreDeletedUnderTheWriterAreWrittenAgain(t *testing.T) {
	s := newStore(t)
	w := begin(t, s, "pty-1", "first ")
	must(t, os.Remove(filepath.Join(w.dir, outputName(0))))
	w.log.Append([]byte("second"))
	w.SetQuirks(turn.Quirks{HardWraps: true})
	finish(t, w)
	if kept, output, _ := read(t, s, "pty-1"); output != "first second" || !kept.HardWraps {
		t.Errorf("got %q, and %+v", output, kept.Header)
	}
}
