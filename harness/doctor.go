package harness

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
)

const (
	// maxParallelChecks keeps a doctor's probes from slowing each other past their deadlines.
	maxParallelChecks = 4

	// promptTimeout is how long a shell that has not been ready at its opening gets to prompt.
	promptTimeout = 20 * time.Second

	// doctorOwnerPrefix starts the owner of a check's sessions. The web page's notify.js knows it too.
	doctorOwnerPrefix = "ptyctl-doctor-"
)

// newDoctorOwner returns an owner for a check's sessions, which then take none of the caller's
// session slots, and notify nobody of their questions.
func newDoctorOwner() string { return doctorOwnerPrefix + strings.ToLower(rand.Text()[:6]) }

func doctor(ctx context.Context, c call, in api.DoctorInput) (api.Diagnosis, error) {
	config, err := c.config()
	if err != nil {
		return api.Diagnosis{}, err
	}
	if in.Preset != "" {
		if in.LocalOnly && !c.isLocal(config, asRequested(config, in.Preset)) {
			return api.Diagnosis{Presets: []launchers.Report{}}, nil
		}
		report, err := c.checkPreset(ctx, config, in.Preset, !in.LocalOnly)
		return api.Diagnosis{OK: report.OK, Presets: []launchers.Report{report}}, err
	}

	var names []string
	isEngine := map[string]bool{}
	for _, f := range c.machineForScan(config).Scan(ctx, config) {
		if f.Group == "ssh" || f.Group == "custom" && (c.isRemote(config, f.Name) || c.isPod(config, f.Name)) {
			continue // not dialled unless asked for
		}
		isImage := f.Group == "container" && strings.Contains(f.Name, ":") // not started unless asked for
		if f.Group == "custom" || f.Usable && f.Group != "terminal" && !isImage {
			names, isEngine[f.Name] = append(names, f.Name), f.Group == "container"
		}
	}
	if !slices.Contains(names, config.DefaultShell) && c.defaultIsApart(config) {
		names = append(names, cmp.Or(config.DefaultShell, presets.Auto))
	}
	out := api.Diagnosis{OK: len(names) > 0, Presets: make([]launchers.Report, len(names))}
	var wg sync.WaitGroup
	slots := make(chan struct{}, maxParallelChecks)
	for i, name := range names {
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			report, err := c.checkPreset(ctx, config, name, true)
			if report.Preset = name; err != nil {
				report.Problem = err.Error()
			}
			if isEngine[name] && !report.OK { // One that is installed need not be running.
				report.OK, report.Problem, report.Notes = true, "", append(report.Notes, report.Problem)
			}
			out.Presets[i] = report
		})
	}
	wg.Wait()
	for _, report := range out.Presets {
		out.OK = out.OK && report.OK
	}
	return out, ctx.Err()
}

// isLocal reports whether a preset opens here, and not in WSL, in a container or
// over ssh.
func (c call) isLocal(config presets.Config, preset string) bool {
	launch, err := c.resolveOnly(config, preset)
	return err == nil && launch.Confinable
}

// defaultIsApart reports whether checking every preset would miss what is wrong with the
// default shell, as it would with one that is given by its path.
func (c call) defaultIsApart(config presets.Config) bool {
	launch, err := c.resolveOnly(config, "")
	if err != nil {
		return config.DefaultShell != presets.Auto
	}
	named, _ := c.resolveOnly(config, launch.Preset)
	return launch.Confinable && !isSameFile(launch.Spec.Executable, named.Spec.Executable)
}

// asRequested returns no name for the default shell, since a request cannot name it by its path.
func asRequested(config presets.Config, preset string) string {
	if preset == config.DefaultShell {
		return ""
	}
	return preset
}

// checkPreset is Machine.Check, in the sandbox. If it opens, it also tries a session.
func (c call) checkPreset(ctx context.Context, config presets.Config, preset string, opens bool) (launchers.Report, error) {
	preset = asRequested(config, preset)
	name, confinable := preset, true
	_, _ = c.machine().Resolve(config, launchers.Request{Preset: preset, Mode: launchers.Version, Admit: func(n string, ok bool) error {
		name, confinable = n, ok
		return errors.ErrUnsupported // stops Resolve: only Admit's arguments were needed
	}})
	machine, err := c.confinedMachine(config, name, confinable)
	if err != nil {
		return launchers.Report{}, err
	}
	launch, refusal := c.resolveOnly(config, preset)
	if launch.Remote != nil { // The session comes first, since no command can run on a host that asks for a password.
		report := launchers.Report{Preset: launch.Preset, Executable: launch.Spec.Executable}
		if status := c.checkSession(ctx, preset, launch, &report); !report.OK || status.Kind == ptycore.Secret {
			return report, nil
		}
		tested, err := c.checkRemote(ctx, config, preset)
		tested.Notes = append(report.Notes, tested.Notes...)
		return tested, err
	}
	report, err := machine.Check(ctx, config, preset)
	d, _ := presets.Lookup(report.Preset)
	if neverOpens := refusal != nil && (d.NoOpen != "" || d.Dialect == presets.Container); err == nil && report.OK && opens && !neverOpens {
		c.checkSession(ctx, preset, launch, &report)
	}
	return report, err
}

// checkSession opens a preset as `ptyctl open` does, closes it again, and gives the report
// its verdict. It returns the session's status.
func (c call) checkSession(ctx context.Context, preset string, launch launchers.Launch, report *launchers.Report) ptycore.Status {
	c.Owner = newDoctorOwner()
	c.configure = func(config *presets.Config) { config.KeepTranscripts = 0 }
	isShell := launch.Hook != "" || !launch.Confinable
	in := api.OpenInput{Preset: preset}
	if launch.Confinable { // A shell may write its history as it ends. A far side may take no variables.
		in.Env = map[string]api.Text{"PTYCTL_NO_HISTORY": "1"}
	}
	opened, err := perform(ctx, c, api.Open, in)
	reply := opened.Reply
	if err == nil && isShell && reply.Status.Kind == ptycore.Running {
		var wait api.WaitInput
		wait.ID, wait.TimeoutMs = opened.SessionID, promptTimeout.Milliseconds()
		var next api.Turn
		next, err = perform(ctx, c, api.Wait, wait)
		reply = next.Reply
	}
	if opened.SessionID != "" {
		_, closeErr := perform(context.WithoutCancel(ctx), c, api.Close, api.CloseInput{ID: opened.SessionID})
		err = cmp.Or(err, closeErr)
	}
	err = cmp.Or(err, c.host.CloseOwner(c.Owner)) // for its connections, and a container that failed to start

	said := strings.Join(strings.Fields(reply.Output), " ")
	report.Notes = append(report.Notes, opened.Notes...)
	switch code, hasCode := reply.Status.Code(); {
	case err != nil:
		report.Problem = "it does not open: " + err.Error()
	case reply.Status.Kind == ptycore.Exited && (isShell || code != 0 || !hasCode):
		report.Problem = strings.TrimSuffix(fmt.Sprintf("it ended%s as soon as it was opened: %.300s", endText(reply.Status), said), ": ")
	case reply.Status.Kind == ptycore.Running && isShell:
		report.Problem = strings.TrimSuffix(fmt.Sprintf("it opened, and gave no prompt within %v: %.300s", promptTimeout, said), ": ")
	case reply.Status.Kind == ptycore.Secret:
		report.Notes = append(report.Notes, fmt.Sprintf("it opens as far as the question %q", reply.Status.Prompt))
	}
	report.OK = report.Problem == ""
	return reply.Status
}
