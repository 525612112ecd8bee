package main

import (
	"regexp"
	"slices"
	"strconv"
	"testing"
)

// Every command pays for what any package does as it starts.
func TestOurPackagesDoLittleAtTheStart(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	traced := u
	traced.env = append(slices.Clone(u.env), "GODEBUG=inittrace=1")
	_, trace, _ := traced.try("version")
	inits := regexp.MustCompile(`(?m)^init (github.com/ptyctl/\S+) .* (\d+) allocs`).FindAllStringSubmatch(trace, -1)
	if len(inits) == 0 {
		t.Fatalf("no package of ours is in\n%s", trace)
	}
	for _, init := range inits {
		if allocations, _ := strconv.Atoi(init[2]); allocations > 200 {
			t.Errorf("%s allocates %d times; use package lazy, or sync.OnceValue", init[1], allocations)
		}
	}
}
