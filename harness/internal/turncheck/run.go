// Package turncheck plays short steps in a real shell, and says of each whether ptyctl told
// rightly whose turn it was, what was printed and how it ended. The steps are in steps.go.
package turncheck

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"

	"github.com/ptyctl/ptyctl/internal/lazy"
)

const (
	// busyTime is how long a running command is watched for a false turn. It also lets
	// the command start before Ctrl-C comes.
	busyTime = 500 * time.Millisecond

	// maxOutput bounds a reply from a shell that floods.
	maxOutput = 64 << 10
)

// ErrUnknownShell means that the shell on another machine is none that has steps.
var ErrUnknownShell = errors.New("unknown shell")

// Options say what to check.
type Options struct {
	// Open starts a session, and returns it with its first reply. It is called again after
	// a step has failed. Run closes each one.
	Open func(context.Context) (*ptycore.Session, ptycore.Reply, error)

	Hook    presets.Hook  // of the shell that is expected, if one is
	Timeout time.Duration // for each reply

	// The report hides the name of Host, and the private values of Env.
	Host string
	Env  []string
}

// A run is one check.
type run struct {
	Options
	names   privateNames
	scratch string
	report  api.TurnCheck

	shell   shell
	session *ptycore.Session // nil unless it is at its prompt, or in a step
	hooked  bool
}

// Run plays every step, and returns the report less its Preset. A step's failure is no error.
func Run(ctx context.Context, opts Options) (api.TurnCheck, error) {
	r := &run{Options: opts, names: privateNames{}, scratch: "ptyctl-doctor-" + rand.Text()[:10], shell: shellFor(opts.Hook)}
	defer r.close()
	hostname, _ := os.Hostname() // Without one there is none to show either.
	shortName, _, _ := strings.Cut(hostname, ".")
	for _, host := range []string{hostname, shortName, opts.Host} {
		r.names.add(host, "HOST")
	}
	r.names.addEnv(opts.Env)

	began := time.Now()
	first, err := r.open(ctx)
	if err != nil {
		return api.TurnCheck{}, err
	}
	r.add("first prompt", began, first)
	usable := r.session != nil

	began, named := time.Now(), skipped(noPrompt)
	if usable {
		if named = r.identify(ctx); r.shell.hook == "" {
			return api.TurnCheck{}, cmp.Or(ctx.Err(), fmt.Errorf("%w: asked for its name, it gave %s", ErrUnknownShell, named.Got))
		}
	}
	r.add("shell's name", began, named)

	for _, s := range steps() {
		began, row := time.Now(), skipped(noPrompt)
		if reason := s.skip.in(r.shell.hook); usable && reason != "" {
			row = skipped(reason)
		} else if usable {
			row, usable = r.reopen(ctx)
			if began = time.Now(); usable {
				row = r.play(ctx, s)
			}
		}
		if err := ctx.Err(); err != nil {
			return r.report, err
		}
		r.add(s.name, began, row)
	}
	r.report.OK = !slices.ContainsFunc(r.report.Steps, func(row api.CheckedStep) bool { return row.Result == api.StepFailed })
	return r.report, nil
}

const noPrompt = "the shell gave no prompt"

func skipped(reason string) api.CheckedStep {
	return api.CheckedStep{Result: api.StepSkipped, Reason: reason}
}

func (r *run) add(name string, began time.Time, row api.CheckedStep) {
	row.Name, row.DurationMs = name, time.Since(began).Milliseconds()
	r.report.Steps = append(r.report.Steps, row)
}

// open starts a session, and keeps it only if it comes to a prompt: a start-up file's question
// must not get a step for its answer. What those files print is never quoted.
func (r *run) open(ctx context.Context) (api.CheckedStep, error) {
	session, reply, err := r.Open(ctx)
	if err != nil {
		return api.CheckedStep{}, err
	}
	r.session, r.hooked = session, reply.Status.Certain
	r.names.add(session.Info().Cwd, "FOLDER")
	if reply.Status.Kind != ptycore.Prompt || reply.Status.FullScreen {
		r.close()
		return failed("prompt", r.describe(reply), false), nil
	}
	r.stopHistory(ctx)
	return r.judge(exchange{pattern: `^`, anyCode: true}, reply), nil
}

func (r *run) stopHistory(ctx context.Context) {
	if !r.hooked && r.shell.noHistory != "" {
		_, _ = r.send(ctx, r.shell.noHistory, nil) // The next step shows it if the shell is stuck.
	}
}

// reopen opens a session if there is none. If it cannot, the row says why.
func (r *run) reopen(ctx context.Context) (row api.CheckedStep, ok bool) {
	if r.session != nil {
		return row, true
	}
	row, err := r.open(ctx)
	if err != nil {
		row = r.failedWith("a new session", err)
	}
	return row, r.session != nil
}

func (r *run) close() {
	if r.session == nil {
		return
	}
	if err := r.session.Close(); err != nil {
		r.report.Notes = append(r.report.Notes, "a session did not close: "+err.Error())
	}
	r.session = nil
}

func (r *run) failedWith(wanted string, err error) api.CheckedStep {
	return failed(wanted, "the error "+quoteFrom(r.names.hide(err.Error()), 0), false)
}

// identify asks the shell which it is. Another machine's is not known beforehand, and a
// start-up file may have replaced the expected one.
func (r *run) identify(ctx context.Context) (row api.CheckedStep) {
	expected := r.shell
	for _, s := range slices.Concat([]shell{expected}, shells) {
		if s.hook == "" {
			continue
		}
		reply, err := r.send(ctx, s.askName, nil)
		e := exchange{pattern: "(?m)^" + s.name + "$", anyCode: true}
		answer := r.judge(e, reply)
		if err != nil {
			answer = r.failedWith("a reply", err)
		}
		if answer.Result != api.StepFailed {
			name := []rune(r.names.hide(strings.TrimSpace(regexp.MustCompile(e.pattern).FindString(reply.Output))))
			r.report.Shell = string(name[:min(len(name), maxQuoted)])
			if r.shell = s; s != expected {
				r.stopHistory(ctx)
			}
			return answer
		}
		row = cmp.Or(row, answer)
		if reply.Status.Kind != ptycore.Prompt {
			break
		}
	}
	r.close()
	return row
}

// play plays a step. It closes the session after a failure, whose state nobody knows.
func (r *run) play(ctx context.Context, s step) (row api.CheckedStep) {
	if remove := s.remove.in(r.shell.hook); remove != "" {
		defer r.remove(context.WithoutCancel(ctx), remove)
	}
	if prepare := s.prepare.in(r.shell.hook); prepare != "" {
		switch reply, err := r.send(ctx, prepare, nil); {
		case err != nil:
			r.close()
			return r.failedWith("a reply", err)
		case reply.Status.Kind != ptycore.Prompt:
			r.close()
			return r.judge(exchange{}, reply)
		case !saysOK().MatchString(reply.Output):
			return skipped("it needs " + s.needs + ", and the shell said " + quoteFrom(r.names.hide(reply.Output), 0))
		}
	}
	for _, e := range s.exchanges {
		result := r.exchange(ctx, e)
		if result.Result == api.StepFailed {
			r.close()
			return result
		}
		if row.Result != api.StepGuessed {
			row = result
		}
	}
	return row
}

var saysOK = lazy.Regexp(`(?m)^ok *$`)

// remove runs the command that removes a step's files, in a new session if need be.
func (r *run) remove(ctx context.Context, command string) {
	if _, ok := r.reopen(ctx); ok {
		if reply, _ := r.send(ctx, command, nil); reply.Status.Kind == ptycore.Prompt && saysOK().MatchString(reply.Output) {
			return
		}
	}
	r.close()
	r.report.Notes = append(r.report.Notes, r.scratch+" may be left in the shell's temporary folder; it can be deleted")
}

func (r *run) exchange(ctx context.Context, e exchange) api.CheckedStep {
	if e.resize != (spawn.Size{}) {
		if err := r.session.Resize(e.resize); err != nil {
			return r.failedWith("a resize", err)
		}
	}
	text := e.send.in(r.shell.hook)
	var reply ptycore.Reply
	var err error
	switch {
	case e.key != "":
		reply, err = r.session.Keys(ctx, []string{e.key}, ptycore.WaitOptions{Timeout: r.Timeout, MaxBytes: maxOutput})
	case e.kind == ptycore.Running:
		reply, err = r.start(ctx, text, e.output)
	default:
		reply, err = r.send(ctx, text, nil)
	}
	if err != nil {
		return r.failedWith("a reply", err)
	}
	if e.secret {
		transcript, err := r.session.Tail(ptycore.TailOptions{Grep: regexp.MustCompile(regexp.QuoteMeta(text))})
		if err != nil {
			return r.failedWith("the transcript", err)
		}
		if transcript.Output != "" {
			return failed("no echo", quoteFrom(r.names.hide(transcript.Output), 0), false)
		}
	}
	return r.judge(e, reply)
}

func (r *run) send(ctx context.Context, text string, until *regexp.Regexp) (ptycore.Reply, error) {
	wait := ptycore.WaitOptions{Timeout: r.Timeout, Until: until, MaxBytes: maxOutput}
	return r.session.Send(ctx, strings.ReplaceAll(text, scratch, r.scratch), ptycore.SendOptions{WaitOptions: wait})
}

// start sends a command that prints a line and stays busy, and watches it for a while.
func (r *run) start(ctx context.Context, text, line string) (ptycore.Reply, error) {
	first, err := r.send(ctx, text, regexp.MustCompile("(?m)^"+regexp.QuoteMeta(strings.TrimSpace(line))))
	if err != nil || first.TimedOut || first.Status.Kind != ptycore.Running {
		return first, err
	}
	reply, err := r.session.Wait(ctx, ptycore.WaitOptions{Timeout: busyTime, MaxBytes: maxOutput})
	reply.Output = first.Output + reply.Output
	return reply, err
}
