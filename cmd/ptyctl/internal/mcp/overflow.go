package mcp

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"unicode/utf8"
)

// overflowFiles hold the texts that were too long for a host. Output is bounded
// where it is read, so these are rare: several results in one reply, a large
// screen, a long error.
type overflowFiles struct {
	mu    sync.Mutex
	paths []string
}

// fit returns a text of at most limit bytes. Of a longer one it keeps the start,
// and more of the end, where the markers are, and says where the rest is.
func (o *overflowFiles) fit(text string, limit int) string {
	text = strings.ToValidUTF8(text, "\uFFFD") // now, since encoding would do so and lengthen it
	if len(text) <= limit {
		return text
	}
	rest := "they could not be saved, so ask for less at a time"
	if path, err := o.save(text); err == nil {
		rest = "search or read the whole result in " + path
	}
	marker := func(omitted, line int) string {
		return fmt.Sprintf("\n[%d bytes are left out here, from line %d on, to fit this client; %s]\n", omitted, line, rest)
	}
	room := max(0, limit-len(marker(len(text), len(text))))
	start, end := firstBytes(text, room/3), lastBytes(text, room-room/3)
	return strings.TrimSuffix(start, "\n") + marker(len(text)-len(start)-len(end), strings.Count(start, "\n")+1) + end
}

// firstBytes returns at most n bytes of a longer text: whole lines if those fill half
// of that, and otherwise whole characters.
func firstBytes(text string, n int) string {
	if i := strings.LastIndexByte(text[:n], '\n'); i >= n/2 {
		return text[:i+1]
	}
	for !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}

// lastBytes is firstBytes from the other end.
func lastBytes(text string, n int) string {
	end := text[len(text)-n:]
	if i := strings.IndexByte(end[:n/2], '\n'); i >= 0 {
		return end[i+1:]
	}
	return strings.ToValidUTF8(end, "")
}

// save writes a file that only the user can read.
func (o *overflowFiles) save(text string) (path string, err error) {
	file, err := os.CreateTemp("", "ptyctl-result-*.txt")
	if err != nil {
		return "", err
	}
	o.mu.Lock()
	o.paths = append(o.paths, file.Name())
	o.mu.Unlock()
	_, err = file.WriteString(text)
	return file.Name(), errors.Join(err, file.Close())
}

func (o *overflowFiles) remove() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, path := range o.paths {
		_ = os.Remove(path) // the model may have done so
	}
	o.paths = nil
}
