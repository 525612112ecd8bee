package launchers

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A search looks for one executable, and remembers where it has looked.
type search struct {
	Machine
	path   string // the PATH to use
	marker string // as presets.Descriptor.Marker

	found    string
	foundIn  string // "PATH", "registry" and so on
	probed   []string
	usedPATH bool
}

// findFirst tries the candidates, written as in presets.Places, until one is there.
func (s *search) findFirst(candidates []string) bool {
	for _, candidate := range candidates {
		if s.isBare(candidate) && !strings.HasPrefix(candidate, "${") {
			s.record(candidate + " on PATH")
			hits := slices.DeleteFunc(s.which(candidate), isWSLLauncher)
			if len(hits) > 0 && s.try(hits[0], "PATH") {
				return true
			}
			continue
		}
		paths, origin := s.expand(candidate)
		for _, p := range paths {
			if s.try(s.abs(s.Dir, s.nativePath(p)), origin) {
				return true
			}
		}
	}
	return false
}

func (s *search) record(place string) {
	if !slices.Contains(s.probed, place) {
		s.probed = append(s.probed, place)
	}
}

func (s *search) try(p, origin string) bool {
	file := s.executable(p)
	s.record(cmp.Or(file, p))
	if file == "" || s.marker != "" && !s.exists(s.join(file, "..", s.marker)) {
		return false
	}
	s.found, s.foundIn = file, origin
	return true
}

// expand returns the paths that a candidate stands for, and what led to them.
func (s *search) expand(candidate string) (paths []string, origin string) {
	reference, rest, closed := strings.Cut(candidate, "}")
	reference, opened := strings.CutPrefix(reference, "${")
	if !opened || !closed {
		return []string{candidate}, "known place"
	}
	var roots []string
	kind, name, _ := strings.Cut(reference, ":")
	switch kind {
	case "which":
		origin = name + " on PATH"
		s.record("beside " + origin)
		for _, hit := range s.which(name) {
			roots = append(roots, s.join(hit, ".."))
		}
	case "registry":
		origin = "registry"
		s.record(name)
		if i := strings.LastIndex(name, `\`); i > 0 && s.registry != nil {
			roots = []string{s.registry.Value(name[:i], name[i+1:])}
		}
	case "uninstall":
		origin = "registry"
		s.record("the registry's uninstall keys")
		roots = s.installLocations(name)
	default:
		origin, roots = "known place", []string{s.getenv(reference)}
	}
	for _, root := range roots {
		if root != "" {
			paths = append(paths, strings.Trim(root, `"`)+rest)
		}
	}
	return paths, origin
}

func (m Machine) installLocations(product string) (dirs []string) {
	if m.registry == nil {
		return nil
	}
	for _, software := range []string{`HKCU\SOFTWARE`, `HKLM\SOFTWARE`, `HKLM\SOFTWARE\WOW6432Node`} {
		uninstall := software + `\Microsoft\Windows\CurrentVersion\Uninstall`
		for _, sub := range m.registry.Subkeys(uninstall) {
			if key := uninstall + `\` + sub; strings.HasPrefix(m.registry.Value(key, "DisplayName"), product) {
				dirs = append(dirs, m.registry.Value(key, "InstallLocation"))
			}
		}
	}
	return dirs
}

// which returns each program of that name on PATH. Like os/exec, it passes over
// relative entries: a folder's content must not decide what "bash" means.
func (s *search) which(name string) (hits []string) {
	s.usedPATH = true
	for dir := range strings.SplitSeq(s.path, s.listSeparator()) {
		if s.windows() {
			dir = strings.Trim(dir, `"`)
		}
		if !s.isAbs(dir) {
			continue
		}
		if file := s.executable(s.join(dir, name)); file != "" {
			hits = append(hits, file)
		}
	}
	return hits
}

// executable returns the program at p, with the extension that Windows would
// add, or "" if there is none.
func (m Machine) executable(p string) string {
	if !m.windows() {
		if info, err := m.stat(p); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return p
		}
		return ""
	}
	// PATHEXT also lists scripts, such as .js, that cannot be started as a process.
	startable := []string{".com", ".exe", ".bat", ".cmd"}
	exts := strings.Split(strings.ToLower(cmp.Or(m.getenv("PATHEXT"), strings.Join(startable, ";"))), ";")
	exts = slices.DeleteFunc(exts, func(ext string) bool { return !slices.Contains(startable, ext) })
	if slices.Contains(startable, strings.ToLower(path.Ext(p))) {
		exts = []string{""}
	}
	for _, ext := range exts {
		if info, err := m.stat(p + ext); err == nil && !info.IsDir() {
			return p + ext
		}
	}
	return ""
}

func (m Machine) exists(p string) bool {
	_, err := m.stat(p)
	return err == nil
}

// isWSLLauncher reports whether p is the bash.exe that only starts WSL.
func isWSLLauncher(p string) bool {
	dir, file := path.Split(strings.ToLower(slashed(p)))
	return (file == "bash.exe" || file == "bash") &&
		slices.Contains([]string{"system32", "sysnative", "syswow64", "windowsapps"}, path.Base(dir))
}

// describeFailure describes a search that failed.
func (s *search) describeFailure() string {
	text := "looked for " + strings.Join(s.probed, ", ")
	if s.usedPATH {
		text += " (PATH is " + cmp.Or(s.path, "empty") + ")"
	}
	return text
}
