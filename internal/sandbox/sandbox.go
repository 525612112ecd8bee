// Package sandbox is the built-in confiner, and what any sandbox needs to know
// about paths and about the look of a denial.
package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Landlock is a spawn.Confiner for Linux. Elsewhere it refuses everything.
type Landlock struct {
	// MaxABI, if set, leaves the features of later Landlock versions unused.
	MaxABI int
}

// maxLinks is how many symbolic links Linux follows in one path.
const maxLinks = 40

// Reaches reports whether someone who may write in dir can change what the
// absolute path leads to: because it lies in dir, or a link on its way does.
// The path need not exist.
func Reaches(dir, path string) bool {
	info, err := os.Stat(dir)
	if err != nil {
		return false
	}
	pending := []string{path}
	for links := 0; len(pending) > 0; links++ {
		if links > maxLinks {
			return true
		}
		for path, pending = pending[0], pending[1:]; ; path = filepath.Dir(path) {
			if step, err := os.Stat(path); err == nil && os.SameFile(step, info) {
				return true
			}
			if target, err := os.Readlink(path); err == nil {
				if !filepath.IsAbs(target) {
					parent, _ := filepath.EvalSymlinks(filepath.Dir(path)) // it exists, since the link does
					target = filepath.Join(parent, target)
				}
				pending = append(pending, target)
			}
			if path == filepath.Dir(path) {
				break
			}
		}
	}
	return false
}

// LooksDenied reports whether a failed command's output has the words in which
// programs report a refused access. The kernel tells nobody else of a denial.
func LooksDenied(output string) bool {
	output = strings.ToLower(output)
	return slices.ContainsFunc([]string{
		"permission denied", "operation not permitted", "read-only file system", "eacces",
		"cross-device link", "无效的跨设备链接", // how Landlock refuses a hard link
		"is denied",                        // .NET and Windows
		"权限不够", "不允许的操作", "拒绝访问", "拒絕不符權限", // glibc and Windows in Chinese
	}, func(words string) bool { return strings.Contains(output, words) })
}
