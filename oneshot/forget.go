package oneshot

import (
	"fmt"
	"slices"
	"time"
)

const (
	// An owner's finished jobs are kept for a day at most: maxRead that were read to
	// their end, and maxUnread that were not.
	maxRead        = 64
	maxUnread      = 256
	maxFinishedAge = 24 * time.Hour

	// maxForgotten bounds the ids, of all owners, whose fate can still be told.
	maxForgotten = 4096
)

// A forgottenJob is what is left of a job that prune has dropped.
type forgottenJob struct{ id, owner, reason string }

// prune drops the finished jobs that are too many or too old, and old reports. A job counts
// from when it was last read to its end, or else from when it ended: never from when it started.
func (r *Registry) prune() {
	r.unreported = slices.DeleteFunc(r.unreported, func(u unreportedEnd) bool { return time.Since(u.ended) > maxFinishedAge })
	type group struct {
		owner string
		read  bool
	}
	type finished struct {
		*Job
		group group
		since time.Time
	}
	var jobs []finished
	for _, j := range slices.Backward(r.jobs) {
		if j.kind != background || j.running() {
			continue
		}
		since, read := j.readAt()
		if !read {
			since = j.ended
		}
		jobs = append(jobs, finished{j, group{j.owner, read}, since})
	}
	slices.SortStableFunc(jobs, func(a, b finished) int { return b.since.Compare(a.since) })
	count := map[group]int{}
	for _, j := range jobs {
		switch count[j.group]++; {
		case time.Since(j.ended) > maxFinishedAge:
			r.forget(j.Job, "that was over a day ago")
		case j.group.read && count[j.group] > maxRead:
			r.forget(j.Job, fmt.Sprintf("it was read, as %d other finished jobs have been since", maxRead))
		case count[j.group] > maxUnread:
			r.forget(j.Job, fmt.Sprintf("%d jobs that ended later are unread too", maxUnread))
		}
	}
}

func (r *Registry) forget(j *Job, why string) {
	reason := "it was lost"
	if exit := j.result.Exit; exit != nil {
		reason = fmt.Sprintf("it ended with code %d", exit.Code)
	}
	reason += ", and " + why
	if unread := j.stdout.unread() + j.stderr.unread(); unread > 0 {
		reason += fmt.Sprintf("; %d bytes of its output were never read", unread)
	}
	r.jobs = slices.DeleteFunc(r.jobs, func(other *Job) bool { return other == j })
	r.forgotten = append(r.forgotten[max(0, len(r.forgotten)+1-maxForgotten):], forgottenJob{j.id, j.owner, reason})
}

func (r *Registry) whyForgotten(owner, id string) (reason string, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, f := range r.forgotten {
		if f.owner == owner && f.id == id {
			return f.reason, true
		}
	}
	return "", false
}
