// Package farboot turns a shell on another machine into a link to ptyctl's daemon there.
//
// It types a few commands into a plain sh, and reads one line in answer to each. Nothing
// is typed before that line has come, so the shell's reading ahead takes nothing that was
// meant for a program. Other lines, such as a start-up file's, are skipped.
package farboot

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/relay"
	"github.com/ptyctl/ptyctl/internal/shquote"
)

const (
	// maxSkipped bounds what the far side may print before an answer.
	maxSkipped = 256 << 10

	// copyChunk is how much of the binary must get through to count as progress.
	copyChunk = 64 << 10
)

// findHome sets a missing HOME as login would. A user with no account has the root folder, as in Docker.
const findHome = `[ -n "$HOME" ] || { u=$(id -un 2>/dev/null); case $u in *[!A-Za-z0-9._-]*) ;; ?*) eval "HOME=~$u" ;; esac; ` +
	`case $HOME in /*) ;; *) HOME=/ ;; esac; export HOME; }; `

var (
	// ErrUnusable says that ptyctl cannot run there, and that trying again would not help.
	ErrUnusable = errors.New("ptyctl cannot run there")

	// ErrNoDaemon says that the daemon was not to be started, and is not running.
	ErrNoDaemon = errors.New("its daemon is no longer running there")
)

// Options say which daemon to reach.
type Options struct {
	Name  string        // of the daemon, among those of the far user
	Start bool          // start it if it is not running
	Keep  time.Duration // how long it keeps its sessions with no link

	// Env has KEY=VALUE entries for the far ptyctl, such as those that choose its folders.
	Env []string

	// Programs are the places of ptyctl on this machine, best first. A binary for the far
	// side is one of them, or lies beside one.
	Programs []string

	// Progress is called after each step, and while the binary is copied.
	Progress func()

	// Note is told what the user should know, such as that a binary was copied.
	Note func(string)
}

// Connect has the shell replace itself with a relay to the daemon. What it returns
// reads the link from then on, in place of shell.
func Connect(shell io.ReadWriter, opts Options) (io.Reader, error) {
	b := boot{opts, shell, bufio.NewReader(shell)}
	var exports strings.Builder
	for _, entry := range opts.Env {
		fmt.Fprintf(&exports, "export %s; ", shquote.POSIX(entry))
	}
	// say prints an answer, and speaks prints the protocol of a ptyctl.
	machine, err := b.ask(exports.String() + findHome + `say() { printf '\n%s%s\n' ` + shquote.POSIX(relay.Prefix) + ` "$(printf %s "$*" | tr '\n' ' ')"; }; ` +
		`speaks() { "$1" daemon link </dev/null 2>&1 | head -c 300; }; ` +
		`p=$(command -v ptyctl); say "$(uname -s)|$(uname -m)|${p:+$(speaks "$p")}"`)
	if err != nil {
		return nil, err
	}
	system, rest, _ := strings.Cut(machine, "|")
	processor, onPath, _ := strings.Cut(rest, "|")
	if onPath != relay.Version {
		if onPath != "" {
			opts.Note("the ptyctl on the far PATH is of another version, so a copy of this one is used")
		}
		if err := b.useCopy(system, processor); err != nil {
			return nil, err
		}
	}
	return b.answers, b.startRelay()
}

type boot struct {
	Options
	shell   io.Writer
	answers *bufio.Reader
}

// ask runs commands, which the braces make the shell read whole before it runs any.
func (b boot) ask(commands string) (string, error) {
	go func() { _, _ = io.WriteString(b.shell, "{ "+commands+"; }\n") }() // If it fails, so does the read.
	return b.answer()
}

func (b boot) answer() (string, error) {
	for skipped := 0; skipped < maxSkipped; {
		line, err := b.answers.ReadSlice('\n')
		if answer, ok := strings.CutPrefix(string(line), relay.Prefix); ok && err == nil {
			b.Progress()
			return strings.TrimSpace(answer), nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", err
		}
		skipped += len(line)
	}
	return "", unusable("the far side printed over %d KiB in place of an answer; it must run a POSIX sh", maxSkipped>>10)
}

// useCopy sets $p to a binary in the far user's cache, and copies it there unless its hash is right.
func (b boot) useCopy(system, processor string) error {
	bin, err := findBinary(b.Programs, system, processor)
	if err != nil {
		return err
	}
	sum, err := b.ask(`d=${XDG_CACHE_HOME:-$HOME/.cache}/ptyctl; p=$d/ptyctl-` + bin.sum[:16] + `; ` +
		`sum() { { sha256sum || shasum -a 256; } <"$1"; } 2>/dev/null; ` +
		`if sum /dev/null >/dev/null; then say "$(sum "$p")"; else say missing; fi`)
	if err == nil && sum == "missing" {
		return unusable("the far side has neither sha256sum nor shasum, to check a copy of ptyctl; put ptyctl on its PATH")
	}
	if err == nil && !strings.HasPrefix(sum, bin.sum) {
		err = b.copy(bin)
	}
	if err != nil {
		return err
	}
	said, err := b.ask(`e=$(speaks "$p"); [ "$e" = ` + shquote.POSIX(relay.Version) + ` ] || rm -f "$p"; say "$e"`)
	if err != nil || said == relay.Version {
		return err
	}
	return bin.explain(said)
}

// copy writes the binary under a temporary name, which it loses only once its hash is right. After
// a failure the shell exits, or it would take the rest of the binary for commands. cat is
// there for its error, which names a full disk where busybox's head does not.
func (b boot) copy(bin binary) error {
	said, err := b.ask(fmt.Sprintf(`t=$p.$$; e=$(exec 2>&1; umask 077; mkdir -p "$d" && : >"$t") || { say "$e"; exit; }; `+
		`find "$d" -name 'ptyctl-*' -mtime +30 -exec rm -f {} + 2>/dev/null; say send; `+
		`e=$(exec 2>&1; head -c %d | cat >"$t" && case $(sum "$t") in %s*) chmod 700 "$t" && mv -f "$t" "$p" ;; *) echo its hash is wrong; false ;; esac) || `+
		`{ rm -f "$t"; say "$e"; exit; }; say "copied $p"`, len(bin.data), bin.sum))
	if err == nil && said == "send" {
		go b.send(bin.data)
		said, err = b.answer()
	}
	if err != nil {
		return err
	}
	path, ok := strings.CutPrefix(said, "copied ")
	if !ok {
		return unusable("ptyctl cannot be copied to the far user's cache: %s; %s", printable(said), chooseFolder)
	}
	b.Note("copied ptyctl to " + printable(path) + " on the far side")
	return nil
}

const chooseFolder = "put ptyctl on the far PATH, or name a folder that can be written to and run from, with --env XDG_CACHE_HOME=DIR"

func (b boot) send(data []byte) {
	for chunk := range slices.Chunk(data, copyChunk) {
		if _, err := b.shell.Write(chunk); err != nil {
			return // The answer says why.
		}
		b.Progress()
	}
}

func (b boot) startRelay() error {
	said, err := b.ask(`exec "$p" daemon link ` + shquote.POSIX(relay.Request{Name: b.Name, Start: b.Start, Keep: b.Keep}.String()))
	switch {
	case err != nil || said == relay.Ready:
		return err
	case said == relay.NoDaemon:
		return ErrNoDaemon
	}
	return unusable("ptyctl's daemon cannot start there: %s", printable(said))
}

func unusable(format string, args ...any) error { return fault.Errorf(ErrUnusable, format, args...) }

// printable makes the far side's words safe for a message.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, fmt.Sprintf("%.400s", text))
}
