package ptycore

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/render"
	"github.com/ptyctl/ptyctl/spawn"
)

// watch looks at a session in every way, at random, and may resize it. It keeps the text
// of some ranges, and stop checks that each still reads the same.
func (d *driver) watch(random *rand.Rand, resizes bool) (stop func()) {
	type reading struct {
		kind render.Kind
		span turn.Span
		text string
	}
	var readings []reading
	read := func(opts TailOptions) {
		opts.Since = new(random.Int64N(d.Info().Cursor + 1))
		if reply, err := d.Tail(opts); err != nil {
			d.t.Error(err)
		} else if !reply.Status.FullScreen {
			readings = append(readings, reading{opts.kind(), turn.Span{From: *opts.Since, To: reply.Cursor}, reply.Output})
		}
	}
	looks := []func(){
		func() { d.registry.ListAll() },
		func() { _, _ = d.Screen(ScreenANSI) },
		func() { _, _ = d.History(0) },
		func() { _, _ = d.Tail(TailOptions{Command: -1}) },
		func() { _, _ = d.Tail(TailOptions{Reader: "watcher", MaxLines: 3}) },
		func() { _, _ = d.Search(TailOptions{Grep: regexp.MustCompile("a"), Context: 1}) },
		func() { read(TailOptions{}) },
		func() { read(TailOptions{Replies: true}) },
	}
	if resizes {
		looks = append(looks, func() { _ = d.Resize(spawn.Size{Cols: 120 + random.IntN(60), Rows: 10 + random.IntN(50)}) })
	}

	ctx, cancel := context.WithCancel(d.t.Context())
	var watching sync.WaitGroup
	watching.Go(func() {
		for pause := 1000; ctx.Err() == nil; pause += pause/50 + 1 { // Ever less often, since traces wait for seconds.
			looks[random.IntN(len(looks))]()
			select {
			case <-time.After(time.Duration(random.IntN(pause)) * time.Microsecond):
			case <-ctx.Done():
			}
		}
	})
	return func() {
		d.t.Helper()
		cancel()
		watching.Wait()
		for _, r := range readings {
			var text strings.Builder
			_, _ = d.view(r.kind).Render(context.Background(), r.span, func(p []byte) error {
				text.Write(p)
				return nil
			})
			if text.String() != r.text {
				d.t.Errorf("view %d of %v was %q, and is %q", r.kind, r.span, r.text, text.String())
			}
		}
	}
}

// A backgroundLines prints numbered lines as a background job would, and finds them again.
type backgroundLines struct {
	mu       sync.Mutex
	printed  []string
	received []string
}

var backgroundLine = regexp.MustCompile(`background #\d+#\n`)

func (b *backgroundLines) next() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.printed = append(b.printed, fmt.Sprintf("background #%05d#\n", len(b.printed)))
	return b.printed[len(b.printed)-1]
}

// take returns a reply's output without those lines.
func (b *backgroundLines) take(output string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.received = append(b.received, backgroundLine.FindAllString(output, -1)...)
	return backgroundLine.ReplaceAllString(output, "")
}

// check fails the test unless each line has come exactly once.
func (b *backgroundLines) check(d *driver) {
	d.t.Helper()
	slices.Sort(b.received)
	for i, line := range b.printed {
		if i >= len(b.received) || b.received[i] != line {
			raw := d.tail(TailOptions{Raw: true, Since: new(int64(0))}).Output
			at := max(0, strings.Index(raw, strings.TrimSpace(line)))
			d.t.Fatalf("%q was lost, or the line before came twice; around it is %q", line, raw[max(0, at-300):min(len(raw), at+300)])
		}
	}
	if len(b.received) > len(b.printed) {
		d.t.Errorf("%q came twice", b.received[len(b.printed)])
	}
}
