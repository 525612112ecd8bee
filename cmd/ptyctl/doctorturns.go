package main

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/ptycore"
)

// statusStepFailed is the exit status of a check that ran, and found a fault.
const statusStepFailed = 1

// A turnsReport is a check, and the machine on which it ran.
type turnsReport struct {
	Version  string `json:"version"`
	Platform string `json:"platform"`
	OS       string `json:"os"`
	Console  string `json:"console,omitempty"` // only on Windows
	api.TurnCheck
}

// withTurnsFlags is the define of doctor, which does plain unless it is given --turns.
func withTurnsFlags(plain action) func(*pflag.FlagSet) action {
	return func(flags *pflag.FlagSet) action {
		var in api.CheckTurnsInput
		turns := flags.Bool("turns", false, "check turns, output and exit codes in a session of one shell")
		durationFlag(flags, &in.TimeoutMs, "timeout", "with --turns: wait `DURATION` for each reply (default 10s)")
		return func(c *cli, args []string) error {
			switch in.Preset = cmp.Or(args...); {
			case *turns:
				return c.checkTurns(in)
			case flags.Changed("timeout"):
				return usageError("doctor: --timeout goes with --turns")
			}
			return plain(c, args)
		}
	}
}

func (c *cli) checkTurns(in api.CheckTurnsInput) error {
	defer c.startReaper()()
	c.host = localHost()
	defer c.host.Close()
	var release func()
	c.ctx, release = signal.NotifyContext(c.ctx, os.Interrupt, syscall.SIGTERM) // so that it still removes its files
	defer release()
	check, err := call(c, api.CheckTurns, in)
	if err != nil {
		return err
	}
	for _, note := range check.Notes { // They are not in the JSON, which is for others to read.
		fmt.Fprintln(c.stderr, "ptyctl: "+note)
	}
	if !check.OK {
		c.status = statusStepFailed
	}
	report := turnsReport{Version: version(), Platform: runtime.GOOS + "/" + runtime.GOARCH, OS: osBuild(), TurnCheck: check}
	report.Console, _ = ptycore.Console() // The check has run in this process.
	return c.print(report, report.text())
}

func (r turnsReport) text() string {
	header := [][]string{{"ptyctl", r.Version + " " + r.Platform}, {"os", r.OS}}
	if r.Console != "" {
		header = append(header, []string{"console", r.Console})
	}
	header = append(header, []string{"preset", r.Preset}, []string{"shell", cmp.Or(r.Shell, "unknown")})

	var rows [][]string
	counts, wrongButCertain := map[api.StepResult]int{}, 0
	for _, step := range r.Steps {
		counts[step.Result]++
		result, took, remark := string(step.Result), fmt.Sprintf("%5d ms", step.DurationMs), step.Reason
		switch step.Result {
		case api.StepSkipped:
			took = ""
		case api.StepFailed:
			result, remark = "FAIL", "wanted "+step.Wanted+"; got "+step.Got
		}
		if step.WrongButCertain {
			wrongButCertain++
			remark = "WRONG BUT CERTAIN: " + remark
		}
		rows = append(rows, []string{result, step.Name, took, remark})
	}
	total := fmt.Sprintf("%d passed, %d guessed, %d failed, %d skipped",
		counts[api.StepPassed], counts[api.StepGuessed], counts[api.StepFailed], counts[api.StepSkipped])
	if wrongButCertain > 0 {
		total += fmt.Sprintf("; %d WRONG BUT CERTAIN", wrongButCertain)
	}
	return strings.Join([]string{table(header), table(rows), total}, "\n")
}
