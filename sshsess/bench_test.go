//go:build unix

package sshsess_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// BenchmarkCommand runs true on one server in three ways, in turn, and reports
// the time on a kept connection as a share of each of OpenSSH's.
func BenchmarkCommand(b *testing.B) {
	r := newRig(b, sshd(), "StrictHostKeyChecking accept-new")
	r.run("true")
	dir, err := os.MkdirTemp("", "mux") //nolint:usetesting // A socket's path must be short.
	if err != nil {
		b.Fatal(err)
	}
	defer os.RemoveAll(dir)
	control := "-S" + filepath.Join(dir, "socket")
	ssh := func(args ...string) {
		if err := exec.Command("ssh", append([]string{"-F", r.client.Config}, args...)...).Run(); err != nil {
			b.Fatalf("ssh %q: %v", args, err)
		}
	}
	ssh(control, "-MNf", "prod")
	defer ssh(control, "-O", "exit", "prod")

	// Each way runs several times in a row, as a script would, since that is when
	// delayed acknowledgements cost the most.
	const row = 5
	var kept, master, fresh time.Duration
	measure := func(total *time.Duration, run func()) {
		start := time.Now()
		for range row {
			run()
		}
		*total += time.Since(start)
	}
	for b.Loop() {
		measure(&kept, func() { r.run("true") })
		measure(&master, func() { ssh(control, "prod", "true") })
		measure(&fresh, func() { ssh("prod", "true") })
	}
	b.ReportMetric(0, "ns/op")
	for unit, total := range map[string]time.Duration{"kept-ms": kept, "master-ms": master, "fresh-ms": fresh} {
		b.ReportMetric(total.Seconds()*1000/float64(b.N*row), unit)
	}
	b.ReportMetric(kept.Seconds()/master.Seconds(), "kept/master")
	b.ReportMetric(kept.Seconds()/fresh.Seconds(), "kept/fresh")
}
