// Package trial has no code of its own. Its benchmarks measure ptyctl beside its
// peers (make bench), and its tests abuse a real daemon (make soak). They need Linux.
package trial
