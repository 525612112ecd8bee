package ptycore

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/ptycore/internal/outlog"
	"github.com/ptyctl/ptyctl/spawn"
)

func recordedPuppet(t *testing.T) (*puppet, *os.File) {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "test.cast"))
	if err != nil {
		t.Fatal(err)
	}
	return newPuppet(t, outlog.Limits{}, Options{Size: spawn.Size{Cols: 80, Rows: 24}, Record: file}), file
}

func TestRecordingHasOutputAndResizesAtOnceAndNoInput(t *testing.T) {
	p, file := recordedPuppet(t)
	p.print("\"q\"\r\n\xe4\xb8")
	p.print("\xad\xff\x1b[")
	p.print("m")
	if err := p.Type(t.Context(), []byte("hunter2\r")); err != nil {
		t.Fatal(err)
	}
	p.resize(spawn.Size{Cols: 100, Rows: 30})
	p.print("end")

	var cast []byte // as a kill would leave it, with the session still open
	for written := p.recorder.written.Next(); ; written = p.recorder.written.Next() {
		if cast, _ = os.ReadFile(file.Name()); bytes.Contains(cast, []byte(`"end"`)) {
			break
		}
		<-written
	}
	lines := slices.Collect(strings.Lines(string(cast)))
	var header struct{ Version, Width, Height int }
	if err := json.Unmarshal([]byte(lines[0]), &header); err != nil || header.Version != 2 || header.Width != 80 || header.Height != 24 {
		t.Errorf("the header is %s (%v)", lines[0], err)
	}
	var got []string
	var last float64
	for _, line := range lines[1:] {
		var seconds float64
		var code, data string
		if err := json.Unmarshal([]byte(line), &[]any{&seconds, &code, &data}); err != nil || seconds < last {
			t.Errorf("after %v s comes %s (%v)", last, line, err)
		}
		got, last = append(got, code+" "+data), seconds
	}
	if want := []string{"o \"q\"\r\n", "o 中\ufffd", "o \x1b[m", "r 100x30", "o end"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFailedRecordingIsReportedAndCostsNoOutput(t *testing.T) {
	p, file := recordedPuppet(t)
	file.Close()
	p.print("still here")
	if got := p.shows(ScreenText).Text; !strings.HasPrefix(got, "still here") {
		t.Errorf("the screen is %q", got)
	}
	if err := p.Close(); !errors.Is(err, os.ErrClosed) || !strings.Contains(err.Error(), "recording is incomplete") {
		t.Errorf("Close: %v", err)
	}
}
