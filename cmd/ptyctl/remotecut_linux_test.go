package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

var linkFaults = flag.Int("link-faults", 100, "how often to cut or stall the link to a remote daemon, without -short")

func TestCutsAndStallsLoseAndRepeatNothing(t *testing.T) {
	u := newRemoteUser(t)
	relay := sshtest.NewRelay(t, u.server)
	link := sshtest.NewLink(t, relay.Port)
	for _, name := range []string{"sends", "floods", "attached"} {
		u.openFar(name, "--port", fmt.Sprint(link.Port))
	}
	person := u.sit(80, 24, "attach", "attached").attached()

	// A fault waits for a step to have been made, or the link would never be up.
	var over atomic.Bool
	stepped := make(chan struct{}, 1)
	go func() {
		defer over.Store(true)
		random := rand.New(rand.NewPCG(1, 2))
		for i := range testenv.Size(10, *linkFaults) {
			select {
			case <-stepped:
			case <-t.Context().Done():
				return
			}
			time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
			switch {
			case i%50 == 25: // for good, which takes seconds to notice
				relay.Silence()
			case random.IntN(2) == 0:
				u.server.Drop()
			default:
				link.Stalled(func() {
					if time.Sleep(time.Duration(random.IntN(100)) * time.Millisecond); random.IntN(3) == 0 {
						u.server.Drop() // with bytes on their way
					}
				})
			}
		}
	}()

	ran := map[string]string{}
	steps := map[string]func(n int){
		"sends": func(n int) {
			u.expect([]string{"send", "sends", fmt.Sprintf("echo %d | tee -a ~/sends", n), "--timeout", "2m"}, 0, fmt.Sprintln(n))
		},
		"floods": func(n int) {
			const lines = 30_000
			var want strings.Builder
			for i := range lines {
				fmt.Fprintln(&want, n*lines+i)
			}
			got, notes, status := u.try("send", "floods", fmt.Sprintf("echo %d >>~/floods; seq %d %d", n, n*lines, (n+1)*lines-1), "--timeout", "2m")
			if got != want.String() || status != 0 {
				t.Errorf("flood %d: %d of %d bytes, status %d: %s", n, len(got), want.Len(), status, notes)
			}
		},
		"attached": func(n int) {
			person.press(fmt.Sprintf("echo %d >>~/attached; echo done$((%[1]d+1)).\r", n))
			person.sees(fmt.Sprintf("done%d.", n+1))
		},
	}
	counts := make(chan [2]string)
	for name, step := range steps {
		go func() {
			var all strings.Builder
			defer func() { counts <- [2]string{name, all.String()} }()
			for n := 0; !over.Load() && !t.Failed(); n++ {
				step(n)
				fmt.Fprintln(&all, n)
				select {
				case stepped <- struct{}{}:
				default:
				}
			}
		}()
	}
	for range steps {
		count := <-counts
		ran[count[0]] = count[1]
	}
	for name, want := range ran {
		if got, _ := os.ReadFile(filepath.Join(u.server.Home, name)); string(got) != want || want == "" {
			t.Errorf("%s: the commands that ran are %q, and those given %q", name, got, want)
		}
	}
	accepted, _ := u.server.Connections()
	t.Logf("%d connections; %d sends, %d floods, %d typed commands", accepted,
		strings.Count(ran["sends"], "\n"), strings.Count(ran["floods"], "\n"), strings.Count(ran["attached"], "\n"))
}
