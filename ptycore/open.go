package ptycore

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/hook"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/internal/wine"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore/internal/pty"
	"github.com/ptyctl/ptyctl/ptycore/internal/unpaint"
	"github.com/ptyctl/ptyctl/spawn"
)

const (
	// How long Open waits for a first turn. A shell has start-up files to run.
	programStartup = 2 * time.Second
	shellStartup   = 10 * time.Second

	// startupBytes bounds the output in Open's reply.
	startupBytes = 16 << 10

	idPrefix      = "pty-"
	idBytes       = 5
	maxNameLength = 64
)

// Options say what session to open. Only Spec or Start is needed.
type Options struct {
	// Spec is the program to run. Its environment gains PTYCTL_SESSION, the
	// session's id, and TERM=xterm-256color unless it has a TERM of its own.
	Spec spawn.Spec

	// Hook names the kind of shell that Spec runs. With it, replies tell exactly
	// where each command ends, and give its exit code.
	Hook presets.Hook

	// ID, if set, is the session's id, for a caller that must know it beforehand. [NewID] makes one.
	ID string

	// Name, if set, stands for the id in Get. It is unique among the owner's sessions.
	Name string

	// Label says in listings what was opened, such as a preset's name.
	Label string

	// Size is the terminal's size. Zero means 120x40.
	Size spawn.Size

	// Encoding names what the program reads and writes, such as "gbk". Empty means UTF-8.
	// The session itself speaks UTF-8 either way: output is decoded before it is logged,
	// and input that cannot be encoded is refused with [ErrInvalid]. A Windows
	// pseudoconsole of this machine converts by itself, so there it has no effect.
	Encoding string

	// IdleTimeout, if set, ends the session after that long with no new output.
	IdleTimeout time.Duration

	// MaxSessions and Grace override the registry's, for a host whose settings
	// change while it runs.
	MaxSessions int
	Grace       time.Duration

	// Record, if set, gets the output and resizes in asciicast v2 format. If Open
	// succeeds, the session closes it when it ends.
	Record io.WriteCloser

	// Transcripts, if it has a Dir and a Keep, gets the session's output and history as they come.
	Transcripts Transcripts

	// Wait, if set, has Open reply as [Session.Wait] does, so that the output counts as
	// read. It waits as long as Open otherwise would, unless it has a Timeout or an Until.
	Wait *WaitOptions

	// Start, if set, provides the terminal, and Spec only describes it. The
	// context bounds the start and no more.
	Start func(context.Context, spawn.Size) (Terminal, error)

	// Relay, if set, says that Spec's program only relays a terminal that is elsewhere, as a
	// container engine's client does. The session then gives it no hook, and does not probe it.
	Relay Relay
}

// Open starts a session, and returns when its program is ready for input or has
// ended, or else after 2 seconds (10 for a shell). The reply shows what it has
// printed. That is still unread, except what a shell printed before its first prompt.
//
// If ctx ends first, the session is closed again, since nobody would know its id.
func (r *Registry) Open(ctx context.Context, owner string, opts Options) (*Session, Reply, error) {
	s, err := r.start(ctx, identity{owner: owner}, opts)
	if err != nil {
		return nil, Reply{}, err
	}
	reply, err := s.firstReply(ctx, opts)
	if err != nil {
		return nil, Reply{}, errors.Join(err, s.Close())
	}
	return s, reply, nil
}

// Start starts a session that is its caller's alone, and returns at once. It is in no
// list and under no cap, OnExit does not hear of it, and only its own Close ends it.
// Its log does count towards the registry's limit on disk space.
func (r *Registry) Start(ctx context.Context, opts Options) (*Session, error) {
	return r.start(ctx, identity{unlisted: true}, opts)
}

func (r *Registry) start(ctx context.Context, id identity, opts Options) (*Session, error) {
	opts.Size = cmp.Or(opts.Size, spawn.Size{Cols: 120, Rows: 40})
	opts.Grace = cmp.Or(opts.Grace, r.Grace, defaultGrace)
	if err := opts.check(); err != nil {
		return nil, err
	}
	s := newSession(r, id, opts)
	if err := r.admit(s, opts.MaxSessions); err != nil {
		return nil, err
	}
	if err := s.start(ctx, opts); err != nil {
		s.abandon()
		return nil, err
	}
	return s, nil
}

// firstReply waits for a new session's first turn.
func (s *Session) firstReply(ctx context.Context, opts Options) (_ Reply, err error) {
	defer s.recoverAsError(&err)
	defer s.log.Hold()()
	wait := *cmp.Or(opts.Wait, &WaitOptions{MaxBytes: startupBytes})
	hasTimeout := wait.Timeout > 0 || wait.Until != nil
	switch {
	case hasTimeout:
	case opts.Hook != "":
		wait.Timeout = shellStartup
	default:
		wait.Timeout = programStartup
	}
	c, deadline := s.begin(wait), wait.deadline()
	defer c.end()
	waitCtx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	first := c.await(waitCtx, &goal{pastPrompts: wait.Exit})
	if first.timedOut = first.timedOut && hasTimeout; first.status.Kind == Prompt && first.Phase > turn.Executing {
		s.hook.noteLoaded()
	}
	switch {
	case opts.Wait != nil || ctx.Err() != nil:
		return c.conclude(ctx, deadline, first)
	case first.status.Kind == Prompt:
		return c.reply(ctx, deadline, first)
	case first.status.Kind != Exited:
		s.calls.noteReply(s.turnOf(first.observation), Reply{}, nil, nil)
	}
	return s.deliver(ctx, deadline, first.observation, clip([]turn.Span{{To: first.limit}}, first.limit), wait)
}

func (o Options) check() error {
	switch err := o.Size.Check(); {
	case err != nil:
		return fault.Errorf(ErrInvalid, "%v", err)
	case o.IdleTimeout < 0 || o.Grace < 0 || o.MaxSessions < 0:
		return fault.Errorf(ErrInvalid, "the idle timeout, grace and session limit cannot be negative")
	case o.Start == nil && o.Spec.Executable == "":
		return fault.Errorf(ErrInvalid, "there is no program to run")
	case o.ID != "" && !isID(o.ID):
		return fault.Errorf(ErrInvalid, "%.40q is not a session's id", o.ID)
	case len(o.Name) > maxNameLength:
		return fault.Errorf(ErrInvalid, "the name is %d bytes long; the limit is %d", len(o.Name), maxNameLength)
	case strings.HasPrefix(o.Name, idPrefix) || strings.HasPrefix(o.Name, "-"):
		return fault.Errorf(ErrInvalid, "the name %q would read as an id or a flag; start it with something else", o.Name)
	case strings.ContainsFunc(o.Name, func(r rune) bool { return !unicode.IsPrint(r) }):
		return fault.Errorf(ErrInvalid, "the name %q holds a character that does not print", o.Name)
	case o.Wait != nil:
		return o.Wait.check()
	}
	return nil
}

// start gives an admitted session its terminal, and sets it going.
func (s *Session) start(ctx context.Context, opts Options) (err error) {
	defer s.recoverAsError(&err)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life.ending, cancel)()
	if err := ctx.Err(); err != nil {
		return err
	}
	cs, err := opts.charset()
	if err != nil {
		return err
	}

	kept, err := s.createTranscript(opts)
	if err != nil {
		return err
	}
	if opts.Start != nil {
		s.term, err = opts.Start(ctx, opts.Size)
	} else {
		err = s.startProcess(ctx, opts, cs == nil)
	}
	if err != nil {
		kept.Discard()
		return err
	}
	if s.prober = proberOf(s.term); s.registry.wrapProber != nil {
		s.prober = s.registry.wrapProber(s.prober)
	}
	quirks := s.prober.Quirks()
	config := turn.Config{Size: opts.Size, Shell: string(opts.Hook), Nonce: s.hook.installed.Nonce(), Quirks: quirks.Quirks}
	s.filter.filter = unpaint.New(unpaint.Options{Size: opts.Size, Console: quirks.Repaints, Remote: opts.Start != nil, Cmd: opts.Hook == presets.HookCmd})
	if remote, ok := s.term.(remoteTerminal); ok {
		config.Nonce = remote.Nonce()
	}
	s.hook.env = opts.Spec.Env
	if cs != nil {
		encoded := newEncodedTerminal(s.term, s.prober, cs)
		s.term, s.prober = encoded, encoded
	}
	s.setUp(config)
	s.recorder = newRecorder(opts.Record, opts.Size, s.identity.openedAt, s.contain)
	s.keeper = s.keepTranscript(kept, opts.Transcripts.Keep)
	close(s.life.started)
	s.publish(EventOpened, Status{Kind: Running}, 0)
	s.updateWatch(true)
	go s.run(opts.IdleTimeout, opts.Grace)
	return nil
}

func (s *Session) startProcess(ctx context.Context, opts Options, isUTF8 bool) error {
	spec, err := complete(opts.Spec, s.ID())
	if err != nil {
		return err
	}
	s.identity.dir = spec.Dir
	if opts.Hook != "" && pty.BreaksLongMarks() {
		spec.Env = append(spec.Env, hook.ShortMarks)
	}
	if opts.Relay != nil {
		return s.startRelay(ctx, opts, spec, isUTF8)
	}
	if !wine.Running() { // Its console would show the marks as text.
		if s.hook.installed, spec, err = hook.Install(opts.Hook, spec); err != nil {
			return err
		}
	}
	term, err := pty.StartEncoded(spec, opts.Size, isUTF8)
	if err != nil {
		return fmt.Errorf("start %s: %w", spec.Executable, err)
	}
	s.term, s.identity.pid = term, term.PID()
	s.hook.pid, s.hook.spec = term.PID(), spec
	return nil
}

// complete fills in what a Spec leaves to its defaults.
func complete(spec spawn.Spec, id string) (_ spawn.Spec, err error) {
	if spec.Dir, err = filepath.Abs(spec.Dir); err != nil {
		return spec, fault.Errorf(ErrInvalid, "the current folder is gone: %v", err)
	}
	switch info, err := os.Stat(spec.Dir); {
	case errors.Is(err, fs.ErrNotExist):
		return spec, fault.Errorf(ErrInvalid, "the folder %s does not exist", spec.Dir)
	case err != nil:
		return spec, fault.Errorf(ErrInvalid, "the folder cannot be used: %v", err)
	case !info.IsDir():
		return spec, fault.Errorf(ErrInvalid, "%s is not a folder", spec.Dir)
	}
	switch {
	case filepath.Base(spec.Executable) == spec.Executable:
		if spec.Executable, err = exec.LookPath(spec.Executable); err != nil {
			return spec, err
		}
	case !filepath.IsAbs(spec.Executable):
		spec.Executable = filepath.Join(spec.Dir, spec.Executable)
	}

	const term = "TERM=xterm-256color"
	if spec.Env == nil {
		spec.Env = append(os.Environ(), term)
	}
	spec.Env = slices.Concat([]string{term}, spec.Env, []string{"PTYCTL_SESSION=" + id})
	return spec, nil
}

func isID(text string) bool {
	digits, ok := strings.CutPrefix(text, idPrefix)
	random, err := hex.DecodeString(digits)
	return ok && err == nil && len(random) == idBytes
}

// NewID returns a session id so unlikely to come twice that an old one never finds a
// new session, even after a restart.
func NewID() string {
	var random [idBytes]byte
	rand.Read(random[:])
	return idPrefix + hex.EncodeToString(random[:])
}
