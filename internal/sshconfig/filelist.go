package sshconfig

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// fileList returns the files of an option that takes several. ssh prints them with no
// quotes, so "/a b" may be one file or two. Only the line that set them can say.
func (r resolver) fileList(key string, o, given options) []string {
	printed := o.get(key)
	files := splitPaths(printed)
	if !slices.ContainsFunc(strings.Split(printed, " ")[1:], func(word string) bool { return !isFullPath(word) }) {
		return files
	}
	lines := given.all(key)
	if lines == nil {
		lines = r.fileLists().all(key)
	}
	// A line for another host fits only if its tokens swallow a space, so the longest counts.
	most := 0
	for _, line := range lines {
		if found := splitLike(words(line), printed); len(found) > most {
			files, most = found, len(found)
		}
	}
	return files
}

// fileLists returns the lines that name files of host keys in the configs that ssh reads,
// for whichever host.
func (r resolver) fileLists() options {
	l := newLister(r.home)
	switch r.file {
	case "none":
	case "":
		l.include(filepath.Join(r.home, ".ssh", "config"), nil)
		l.include(r.path(filepath.Join(systemDir, "ssh_config")), nil)
	default:
		l.include(r.file, nil)
	}
	return l.fileLists
}

// splitLike splits a printed list into the paths that were written, or returns nil
// if it is not those.
func splitLike(written []string, printed string) []string {
	var groups []string
	for _, path := range written {
		literals := expandable().Split(path, -1)
		for i := range literals {
			literals[i] = regexp.QuoteMeta(literals[i])
		}
		groups = append(groups, "("+strings.Join(literals, ".*")+")")
	}
	pattern, err := regexp.Compile("^" + strings.Join(groups, " ") + "$")
	if err != nil || !pattern.MatchString(printed) { // It fails for a path that is not UTF-8.
		return nil
	}
	return pattern.FindStringSubmatch(printed)[1:]
}

// splitPaths splits a list whose line is not known, as ssh's default is not. After a full
// path, only another full path starts a new entry, since homes have spaces in their names.
func splitPaths(list string) (paths []string) {
	for word := range strings.SplitSeq(list, " ") {
		if last := len(paths) - 1; last >= 0 && isFullPath(paths[last]) && !isFullPath(word) {
			paths[last] += " " + word
		} else {
			paths = append(paths, word)
		}
	}
	return paths
}

func isFullPath(path string) bool {
	return strings.IndexAny(path, `/\~%$`) == 0 || strings.Index(path, ":") == 1 || strings.HasPrefix(path, programData)
}
