package main

import "strings"

// likelyCommand returns the command that name was probably meant to be, or "".
func likelyCommand(name string, table []command) string {
	name = strings.ToLower(name)
	synonyms := map[string]string{
		"ls": "list", "ps": "list", "new": "open", "start": "open", "run": "open", "kill": "close", "rm": "close",
		"read": "tail", "log": "tail", "logs": "tail", "type": "send", "send-keys": "keys", "status": "daemon status",
	}
	if meant, ok := synonyms[name]; ok {
		return meant
	}
	best, fewest := "", 3
	for _, cmd := range table {
		if n := letterDistance(name, cmd.name); n < fewest {
			best, fewest = cmd.name, n
		}
	}
	return best
}

// letterDistance counts the letters that only one of two words has, in any order,
// so one typo counts for two at most.
func letterDistance(a, b string) (n int) {
	for _, letter := range a {
		if before, after, found := strings.Cut(b, string(letter)); found {
			b = before + after
		} else {
			n++
		}
	}
	return n + len(b)
}
