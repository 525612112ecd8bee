package oneshot

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// An unreportedEnd is a kept shell that may have left something running, which no call has
// said yet. A shell that expires, or dies between commands, has no call to say it.
type unreportedEnd struct {
	shell *keptShell
	ended time.Time
}

// reportEnd says why something may still run of shells that the caller saw end, even if
// another call has said so.
func (r *Registry) reportEnd(shells ...*keptShell) (err error) {
	_ = r.report(func(s *keptShell) bool { return slices.Contains(shells, s) }) // They are no longer news.
	for _, s := range shells {
		err = errors.Join(err, s.survivors)
	}
	return err
}

// reportEarlier is report for the shells of one name.
func (r *Registry) reportEarlier(owner, name string) error {
	return r.report(func(s *keptShell) bool { return s.owner == owner && s.name == name })
}

// report returns the chosen unreported ends, and forgets them.
func (r *Registry) report(chosen func(*keptShell) bool) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unreported = slices.DeleteFunc(r.unreported, func(u unreportedEnd) bool {
		if !chosen(u.shell) {
			return false
		}
		err = errors.Join(err, fmt.Errorf("%v ago, %w", time.Since(u.ended).Round(time.Second), u.shell.survivors))
		return true
	})
	return err
}
