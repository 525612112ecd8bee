package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/ptyctl/ptyctl/cmd/ptyctl/internal/daemon"
	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
)

func sandboxFlag(flags *pflag.FlagSet, mode *string) {
	flags.StringVar(mode, "sandbox", "", "confine writes: `MODE` is read-only, workspace-write or danger-full-access")
}

// localHost carries out operations in this process, and keeps what they confine
// away from the daemon's folder, as the daemon does.
func localHost() *harness.Host {
	home, _ := daemon.FindHome() // without a daemon folder there is nothing to protect
	return &harness.Host{Protected: []string{string(home)}}
}

// doWithApproval is do. If the operation needs approval, it asks the person at the
// terminal, and calls again after a yes.
func (c *cli) doWithApproval(req harness.Request) (harness.Result, error) {
	result, err := c.do(req)
	refusal, ok := errors.AsType[*harness.Error](err)
	if !ok || refusal.Approval == nil || !isTerminal(c.stdin) || !isTerminal(c.stderr) {
		return result, err
	}
	question := refusal.Approval
	fmt.Fprintf(c.stderr, "ptyctl: the sandbox in force is %s. Run this with %s?\n  %s\n[y/N] ", question.InForce, question.Mode, printable(question.Command))
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(c.stdin).ReadString('\n') // no answer is a no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-c.ctx.Done():
		return result, c.ctx.Err()
	case answer := <-answers:
		if answer != "y" && answer != "yes" {
			return result, fmt.Errorf("%w, and nothing was run", harness.ErrApprovalDenied)
		}
	}
	req.Caller.Approved = question.Mode
	return c.do(req)
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (c *cli) noteSandbox(box api.Sandbox) {
	switch {
	case box.Unconfined():
		c.note("unconfined: %s cannot be enforced here, and allow_unconfined is set", box.Mode)
	case box.Denied:
		c.note("access was probably denied by the %s sandbox; to ask for more, give exec or open --sandbox %s", box.Mode, api.WiderMode(box.Mode))
	}
}
