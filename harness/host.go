// Package harness defines every operation of ptyctl, once, and lets a Go program
// mount them as tools for a model, with no daemon.
//
// A [Host] holds the sessions. [Host.Mount] returns the tools of the entries
// that the program chooses to offer, and [Tool.Call] carries one out for a
// [Caller]. That is all that an agent loop needs. [Host.Call] serves ptyctl's
// own front ends: the command line, the daemon, the MCP server and the web page.
package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"sync"
	"time"

	"github.com/ptyctl/ptyctl/internal/relay"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
	"github.com/ptyctl/ptyctl/sshsess"
)

// A Host holds the sessions of every entry, so that they count towards one
// max_sessions however often an entry is mounted. The zero Host is ready for use,
// by any number of goroutines. Close it to end its sessions.
type Host struct {
	// Confiner, if set, enforces sandboxes in place of the built-in Landlock.
	Confiner spawn.Confiner

	// Approver, if set, asks a person whether one call may have a wider sandbox.
	// Without it such a call fails with an [Error] that has the question.
	Approver func(context.Context, Caller, Approval) (yes bool, err error)

	// Protected lists absolute paths that, like the config, a confined command
	// must not be able to change. A workspace that contains one is refused.
	Protected []string

	// Journal, if set, is a private folder where the host notes the temporary files that it
	// makes for callers, so that ptyctl's next daemon can remove those of a killed one.
	Journal string

	// State, if set, is a private folder where the host notes the sessions that it opens in
	// remote daemons. They then outlast Close, and the next Host with that State has them.
	State string

	// OnEnd, if set, hears of each session and job that has ended, for whatever
	// reason, in a goroutine of its own. Set it before the first call.
	OnEnd func(Ending)

	initOnce                          sync.Once
	closed, gone                      chan struct{} // when Close has begun, and when it has ended
	handedOver                        chan struct{}
	setClosed, setGone, setHandedOver func()

	sessions    ptycore.Registry
	commands    oneshot.Registry
	records     sessionRecords
	connections sshsess.Pool
	lost        lostCommands
	attachments attachments
	viewers     viewers
	names       nameLocks
	starts      startGate

	holds   ownerHolds
	holders holders
	links   links

	subscribers sync.Map // of func(Event), for the events that are not the registry's
	inboxes     inboxes
	notifiers   notifiers
}

// init connects the parts of a zero Host, at its first use.
func (h *Host) init() {
	h.initOnce.Do(func() {
		h.closed, h.gone, h.handedOver = make(chan struct{}), make(chan struct{}), make(chan struct{})
		h.setHandedOver = sync.OnceFunc(func() { close(h.handedOver) })
		h.setGone = sync.OnceFunc(func() { close(h.gone) })
		h.setClosed = sync.OnceFunc(func() { close(h.closed) })
		if h.OnEnd != nil {
			h.sessions.OnExit = h.notifySessionEnd
		}
		h.adoptRecords()
	})
}

// A Caller is whoever a call is made for.
type Caller struct {
	// Owner keeps one agent's sessions from another's. Empty means "default".
	Owner string

	// Env is the environment in which the config and programs are found, and
	// which sessions get. Nil means this process's.
	Env []string

	// Dir is the folder where sessions start, and to which paths are relative.
	// Empty means this process's.
	Dir string

	// Limits are the umask and resource limits that sessions and commands get. Nil means
	// this process's. One above this process's hard limit is lowered, and a note says so.
	Limits *spawn.Limits

	// Sandbox is the mode in force. Empty means the config's.
	Sandbox spawn.Mode

	// Approved is a wider mode that a person has granted to this one call, in
	// answer to an [Error.Approval]. It must never come from a model.
	Approved spawn.Mode

	// Patience, if set, shortens a command's default timeout, for a caller that gives
	// up on slow calls. Where it can, a command that outlasts it goes on as a job.
	Patience time.Duration

	// MaxOutput, if set, bounds the bytes of output in a tool's result, for a caller that
	// cuts long results. Markers come on top, and seldom take 2 KiB.
	MaxOutput int

	// Conversation names the model's context, for an owner that outlives one: a screen is
	// given as its changes only to the conversation that has seen it whole. [Tool.Call]
	// supplies a name if there is none. [Host.Call] takes none to mean that no model calls,
	// and then leaves the news of the owner's other sessions for one that does.
	Conversation string
}

// A Request asks [Host.Call] for one operation.
type Request struct {
	Caller    Caller
	Operation string

	// Input is a JSON object. Empty means {}. An unknown field is an error.
	Input json.RawMessage

	// Output, if set, gets the output of an operation that has no bound on it,
	// as it is read. Tools have bounds, and never write to it.
	Output io.Writer

	// Stderr, together with Output, gets a one-shot command's two streams as they
	// come, perhaps at the same time. Stdin is its input. Tools use neither.
	Stderr io.Writer
	Stdin  io.Reader
}

// Call carries out any operation, including those that are meant for people and
// cross owners. For a name that a model chose, use [Tool.Call]. An error is an
// [*Error]. Cancelling ctx ends the call and no session.
func (h *Host) Call(ctx context.Context, req Request) (Result, error) {
	if req.Operation != relay.Operation { // Its caller is another machine's, for which this one's config is not read.
		req.Caller.Owner = cmp.Or(req.Caller.Owner, defaultOwner)
		call{Caller: req.Caller, host: h}.updateNotifier()
	}
	return h.call(ctx, req, nil)
}

func (h *Host) call(ctx context.Context, req Request, configure func(*presets.Config)) (Result, error) {
	h.init()
	op, err := findOperation(operations(), req.Operation)
	if err == nil && op.name != relay.Operation {
		err = h.checkCurrent()
	}
	if err != nil {
		return Result{}, Classify(err)
	}
	req.Caller.Owner = cmp.Or(req.Caller.Owner, defaultOwner)
	c := call{Caller: req.Caller, host: h, configure: configure}
	if op.entry == "" {
		c.output, c.stderr, c.stdin = req.Output, req.Stderr, req.Stdin
	} else if c.Conversation != "" {
		c.inbox = h.inboxOf(c.Owner)
	}
	began := time.Now()
	value, text, err := op.run(ctx, c, req.Input)
	if err != nil {
		return Result{}, Classify(err)
	}
	text.markers = append(c.mentions(value, began), text.markers...)
	return text.result(value), nil
}

// Usage counts the sessions, commands and kept shells of every owner: those that
// live, and those that are held, which includes the ones that have exited and
// can still be read. A remote daemon's session is live only if Close would end it.
func (h *Host) Usage() (live, held int) {
	h.init()
	live, held = h.commands.Usage()
	for _, s := range h.holders.sessions(heldSession.isFar) {
		if held++; h.State == "" && s.listed() && !hasExited(s.Info) {
			live++
		}
	}
	return live + h.sessions.Live(), held + h.sessions.Len() + len(h.lost.list())
}

// CloseOwner ends an owner's sessions, commands, jobs and kept shells, and
// returns when they are gone. The error names those of which something may still run.
func (h *Host) CloseOwner(owner string) error {
	_, err := h.closeOwner(cmp.Or(owner, defaultOwner))
	return err
}

// closeOwner also reports whether the owner had anything.
func (h *Host) closeOwner(owner string) (found bool, err error) {
	h.init()
	h.inboxes.remove(owner)
	hadSessions, hadCommands, hadElsewhere := len(h.sessions.List(owner)) > 0, false, false
	err = h.records.closeAndCleanUp(func(o string) bool { return o == owner }, func() error {
		defer h.connections.CloseOwner(owner)
		return together(
			func() error { return h.sessions.CloseOwner(owner) },
			func() (err error) { hadCommands, err = h.endCommands(owner); return err },
			func() (err error) { hadElsewhere, err = h.closeOwnerElsewhere(owner); return err },
		)
	})
	return hadSessions || hadCommands || hadElsewhere, err
}

// Close is CloseOwner for every owner, but see [Host.State]. After it, nothing new can be started.
func (h *Host) Close() error {
	h.init()
	h.setClosed()
	defer h.setGone()
	return h.records.closeAndCleanUp(func(string) bool { return true }, func() error {
		defer h.connections.Close()
		return together(h.sessions.Close, h.endAllCommands, h.leaveHolders)
	})
}

const defaultOwner = "default"
