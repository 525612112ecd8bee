// Package hosts lets tests run real agent hosts (Claude Code, Codex and Gemini CLI)
// with no network, against a scripted model. Its own tests check what that model is
// shown of ptyctl's tools: run them with make test-hosts, as root on Linux.
package hosts
