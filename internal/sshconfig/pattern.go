package sshconfig

import "strings"

// Match reports whether name fits one of OpenSSH's patterns, with * and ?.
func Match(pattern, name string) bool {
	star, resume := -1, 0
	p := 0
	for n := 0; n < len(name); {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			star, resume = p, n
			p++
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == name[n]):
			p, n = p+1, n+1
		case star >= 0:
			resume++
			p, n = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// MatchList reports whether name fits one of the patterns, and none that starts with !.
func MatchList(patterns []string, name string) (matched bool) {
	for _, pattern := range patterns {
		if pattern, negated := strings.CutPrefix(pattern, "!"); Match(pattern, name) {
			if negated {
				return false
			}
			matched = true
		}
	}
	return matched
}
