package turncheck

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/internal/lazy"
)

// privateNames maps what a report must not show to what stands for it.
type privateNames map[string]string

// A shorter value would be found in any text, and tells little.
const minName, minSecret = 3, 6

var (
	namingVariable = lazy.Regexp(`(?i)^(HOME|USERPROFILE|USER|USERNAME|LOGNAME|USERDOMAIN|COMPUTERNAME|TMPDIR|TEMP|TMP)$`)
	secretVariable = lazy.Regexp(`(?i)TOKEN|SECRET|PASS|KEY|CREDENTIAL|AUTH|COOKIE`)

	// These also find the names of another machine, which are not known here.
	userAtHost = lazy.Regexp(`[\pL\d._-]+@[\pL\d._-]+`)
	homeFolder = lazy.Regexp(`(?i)([/\\](?:home|Users)[/\\])[^/\\\s]+`)
)

// addEnv adds the variables that name the user or look like secrets.
func (p privateNames) addEnv(env []string) {
	for _, entry := range env {
		key, value, _ := strings.Cut(entry, "=")
		if namingVariable().MatchString(key) || secretVariable().MatchString(key) && len(value) >= minSecret {
			p.add(value, key)
		}
	}
}

func (p privateNames) add(value, label string) {
	if len(value) >= minName && p[value] == "" {
		p[value] = "<" + label + ">"
	}
}

// hide must come before a text is cut, since it would not know half of a name.
func (p privateNames) hide(text string) string {
	var pairs []string
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	for _, value := range slices.SortedFunc(maps.Keys(p), longestFirst) {
		pairs = append(pairs, value, p[value])
	}
	text = strings.NewReplacer(pairs...).Replace(userAtHost().ReplaceAllString(text, "<USER>@<HOST>"))
	return homeFolder().ReplaceAllString(text, "$1<USER>")
}
