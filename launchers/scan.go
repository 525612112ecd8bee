package launchers

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

// scanTimeout is the deadline of each probe in a scan. A cold WSL distribution
// can take far longer, and is then listed without its shells.
const scanTimeout = 5 * time.Second

// A Finding is what a scan learned about one preset or terminal program.
type Finding struct {
	Name    string `json:"name"`              // as Request.Preset or Machine.Window takes it
	Group   string `json:"group"`             // as in presets.Descriptor, or "custom", "ssh" or "terminal"
	Summary string `json:"summary,omitempty"` // a few words for a person

	// Usable says that it is installed and that ptyctl can start it.
	Usable     bool     `json:"usable"`
	Executable string   `json:"executable,omitempty"` // empty if it is not installed
	FoundIn    string   `json:"foundIn,omitempty"`    // "PATH", "registry", "config" and so on
	Probed     []string `json:"probed,omitempty"`     // the places tried, in order
	Source     string   `json:"source"`               // "builtin" or "custom"
	Overrode   bool     `json:"overrode"`             // as Launch.Overrode
	Note       string   `json:"note,omitempty"`       // why it is not usable, or what else to know
}

// Find lists every preset and terminal program, installed or not, as far as
// that can be told without starting a process.
func (m Machine) Find(cfg presets.Config) []Finding {
	var found []Finding
	for _, f := range m.builtinFindings(cfg) {
		if _, replaced := cfg.Presets[f.Name]; !replaced {
			found = append(found, f)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Presets)) {
		f := m.find(cfg, name)
		f.Name, f.Group = name, "custom"
		found = append(found, f)
	}
	found = append(found, m.sshFindings()...)
	for _, t := range m.terminals(cfg) {
		found = append(found, m.findTerminal(cfg, t))
	}
	return found
}

func (m Machine) builtinFindings(cfg presets.Config) (found []Finding) {
	cfg.Presets = nil
	for _, d := range presets.Builtin() {
		f := m.find(cfg, d.Name)
		found = append(found, f)
		if d.Subsystems == nil || !f.Usable {
			continue
		}
		for _, subsystem := range slices.Sorted(maps.Keys(d.Subsystems)) {
			top, _, _ := strings.Cut(d.Subsystems[subsystem][0], `\`)
			if m.exists(m.join(f.Executable, `..\..\..`, top)) {
				found = append(found, m.find(cfg, d.Name+":"+strings.ToLower(subsystem)))
			}
		}
		for _, shell := range d.Shells[1:] { // the first is the preset itself
			found = append(found, m.find(cfg, d.Name+":"+shell))
		}
	}
	return found
}

func (m Machine) find(cfg presets.Config, name string) Finding {
	f := Finding{Name: name, Source: "custom"}
	p, err := m.choose(cfg, Request{Preset: name})
	if err != nil {
		f.Note = err.Error()
		return f
	}
	hit, err := p.locate(m.Dir)
	f.Group, f.Summary, f.Source = p.Group, p.Summary, p.source
	f.Probed, f.Overrode = hit.probed, p.overrode()
	if err != nil {
		f.Note = err.Error()
		return f
	}
	f.Executable, f.FoundIn, f.Usable = hit.found, hit.foundIn, p.NoOpen == "" || p.Run != nil
	switch {
	case p.NoOpen != "":
		f.Note = p.NoOpen
	case p.Dialect == presets.Container && p.target == "":
		f.Note = targetOf(p.Descriptor).needed(name)
	case p.name != name:
		f.Note = "runs " + p.name
	}
	return f
}

// Scan returns what Find does, and adds what only a probe can tell: the WSL
// distributions with their shells, the images and the running containers. Each
// probe has a deadline, and one that fails leaves a note.
func (m Machine) Scan(ctx context.Context, cfg presets.Config) []Finding {
	found := m.Find(cfg)
	groups := make([][]Finding, len(found))
	var wg sync.WaitGroup
	for i, f := range found {
		groups[i] = []Finding{f}
		if !f.Usable || f.Group == "terminal" || f.Group == sshFamily {
			continue
		}
		switch p, err := m.choose(cfg, Request{Preset: f.Name}); {
		case err != nil || p.Name != f.Name || p.target != "": // only a family, such as wsl or podman, has targets to list
		case p.Dialect == presets.WSL:
			wg.Go(func() { groups[i] = m.scanWSL(ctx, p.Descriptor, f) })
		case p.Dialect == presets.Container && targetOf(p.Descriptor).list != nil:
			wg.Go(func() { groups[i] = m.scanEngine(ctx, p.Descriptor, f) })
		}
	}
	wg.Wait()
	return slices.Concat(groups...)
}

// forTarget returns the finding for a target of f, which is a preset like d.
func (f Finding) forTarget(d presets.Descriptor, target, foundIn string) Finding {
	f.Name, f.Group, f.FoundIn, f.Note, f.Probed = f.Name+target, d.Group, foundIn, "", nil
	return f
}

// scanEngine lists an engine's images, or its running containers.
func (m Machine) scanEngine(ctx context.Context, d presets.Descriptor, engine Finding) []Finding {
	kind := targetOf(d)
	targets, err := m.runScanProbe(ctx, d, engine.Executable, "", kind.list...)
	if err != nil {
		engine.Note = "cannot list its " + kind.plural + ": " + err.Error()
	}
	found := []Finding{engine}
	slices.Sort(targets)
	for _, target := range slices.Compact(targets) {
		if !strings.Contains(target, "<none>") {
			found = append(found, engine.forTarget(d, ":"+target, d.Unix[0]+" "+kind.list[0]))
		}
	}
	return found
}

func (m Machine) scanWSL(ctx context.Context, d presets.Descriptor, wsl Finding) []Finding {
	distros, err := m.runScanProbe(ctx, d, wsl.Executable, "", "-l", "-q")
	// Docker Desktop's own distributions are not for people.
	distros = slices.DeleteFunc(distros, func(name string) bool {
		return !isPlainName(name) || strings.HasPrefix(name, "docker-desktop")
	})
	if err != nil {
		wsl.Usable, wsl.Note = false, "cannot list its distributions: "+err.Error()
	} else if len(distros) == 0 {
		wsl.Usable, wsl.Note = false, "it has no distribution; install one with: wsl --install"
	}

	script := "for s in " + strings.Join(d.Shells, " ") + `; do command -v "$s" >/dev/null && echo "$s"; done; exit 0` + "\n"
	groups := make([][]Finding, len(distros))
	var wg sync.WaitGroup
	for i, name := range distros {
		wg.Go(func() {
			distro := wsl.forTarget(d, ":"+name, "wsl -l")
			shells, err := m.runScanProbe(ctx, d, wsl.Executable, script, "-d", name, "-e", "sh")
			if err != nil {
				distro.Note = "its shells are not known: " + err.Error()
			}
			groups[i] = []Finding{distro}
			for _, shell := range d.Shells {
				if slices.Contains(shells, shell) {
					groups[i] = append(groups[i], distro.forTarget(d, "/"+shell, "PATH in "+name))
				}
			}
		})
	}
	wg.Wait()
	return append([]Finding{wsl}, slices.Concat(groups...)...)
}

// runScanProbe runs one probe of a scan, and returns the lines that it printed.
func (m Machine) runScanProbe(ctx context.Context, d presets.Descriptor, executable, stdin string, args ...string) ([]string, error) {
	env := m.environment()
	env.apply(d.Env)
	spec := spawn.Spec{Executable: executable, Args: args, Env: env.entries}
	return m.probeLines(ctx, scanTimeout, spec, stdin)
}
