//go:build unix

package ptycore

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/spawn"
)

func TestAKeptTranscriptReadsAsItsSessionDid(t *testing.T) {
	opts := cleanShell(t, "bash")
	opts.Transcripts = Transcripts{Dir: t.TempDir(), Keep: time.Hour}
	d := drive(t, opts)
	d.send("seq 100000; echo 你好")
	d.is(d.send("read -sp Password: x"), Secret)
	d.send("hunter2")
	if err := d.Resize(spawn.Size{Cols: 50, Rows: 10}); err != nil {
		t.Fatal(err)
	}
	d.send(`printf '\e[?1049hfull\e[?1049lafter\n'; false`)
	d.send("exit 4")
	d.ended()

	type reading struct {
		Text, Raw, Third, Screen string
		Code                     int
		Commands                 []string
	}
	read := func(s *Session) (r reading) {
		d := &driver{Session: s, t: t}
		all := d.tail(TailOptions{Since: new(int64(0))})
		r.Text, r.Raw, r.Third = all.Output, d.tail(TailOptions{Since: new(int64(0)), Raw: true}).Output, d.tail(TailOptions{Command: 3}).Output
		r.Code, _ = all.Status.Code()
		var screen strings.Builder
		if _, err := s.WriteScreen(t.Context(), &screen, ScreenANSI); err != nil {
			t.Fatal(err)
		}
		r.Screen = screen.String()
		history, _ := s.History(0)
		for _, c := range history {
			r.Commands = append(r.Commands, c.Text)
		}
		return r
	}
	want := read(d.Session)
	if err := d.Close(); err != nil {
		t.Fatal(err)
	}

	if _, err := opts.Transcripts.Open("another", d.ID()); !errors.Is(err, ErrOwned) {
		t.Errorf("another owner got %v", err)
	}
	kept, err := opts.Transcripts.Open("test", d.ID())
	if err != nil {
		t.Fatal(err)
	}
	defer kept.Close()
	got := read(kept)
	if !reflect.DeepEqual(got, want) || got.Code != 4 || len(got.Commands) != 4 || !strings.Contains(got.Text, "100000\n你好\n") || strings.Contains(got.Raw, "hunter2") {
		t.Errorf("got %.300v\nwant %.300v", got, want)
	}
	if _, err := kept.Send(t.Context(), "x", SendOptions{}); !errors.Is(err, ErrExited) {
		t.Errorf("a send gave %v", err)
	}
}

func TestNothingStartsWhoseTranscriptCannotBeKept(t *testing.T) {
	opts := script(t, "true")
	opts.Transcripts = Transcripts{Dir: filepath.Join(t.TempDir(), "file"), Keep: time.Hour}
	writeFile(t, opts.Transcripts.Dir, "")
	r := newRegistry(t)
	if _, _, err := r.Open(t.Context(), "test", opts); err == nil || !strings.Contains(err.Error(), "transcript cannot be kept") || r.Len() != 0 {
		t.Errorf("got %v, and %d sessions", err, r.Len())
	}
}

// Otherwise, if its holder were killed, its time would count from its last output.
func TestAQuietSessionShowsThatItLives(t *testing.T) {
	t.Parallel()
	opts := cleanShell(t, "bash")
	opts.Transcripts = Transcripts{Dir: t.TempDir(), Keep: time.Second}
	journal := filepath.Join(opts.Transcripts.Dir, drive(t, opts).ID(), "session.jsonl")
	for began := time.Now(); time.Since(began) < patience; time.Sleep(20 * time.Millisecond) {
		if info, err := os.Stat(journal); err == nil && info.ModTime().Sub(began) > time.Second {
			return
		}
	}
	t.Error("its journal is not touched")
}
