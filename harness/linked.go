package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/harness/internal/link"
	"github.com/ptyctl/ptyctl/internal/relay"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

// This file is the holder's side of a link: it carries out what another daemon forwards.

const opLink api.Op[relay.Request, struct{}] = relay.Operation

// The operations that only a link can ask for.
const (
	opFollow         api.Op[struct{}, struct{}]       = "follow"
	opNews           api.Op[newsInput, string]        = "news"
	opOpenFar        api.Op[farOpenInput, api.Opened] = "open_far"
	opTakeTranscript api.Op[api.CloseInput, struct{}] = "take_transcript"
)

func linkOperations() []operation {
	return []operation{define(opFollow, follow), define(opNews, news), define(opOpenFar, openForLink), define(opTakeTranscript, takeTranscript)}
}

// A forwardedCall is a Request on a link.
type forwardedCall struct {
	Operation    string          `json:"operation"`
	Input        json.RawMessage `json:"input,omitempty"`
	Owner        string          `json:"owner"`
	Conversation string          `json:"conversation,omitempty"`
	Patience     time.Duration   `json:"patience,omitempty"`
	MaxOutput    int             `json:"maxOutput,omitempty"`
	Output       bool            `json:"output,omitempty"`
	Stderr       bool            `json:"stderr,omitempty"`
	Waited       time.Duration   `json:"waited,omitempty"`
	OnlyNews     bool            `json:"onlyNews,omitempty"`
	OnlyLooks    bool            `json:"onlyLooks,omitempty"` // see [link.Incoming.OnlyLooks]

	// One of these is set. Another machine is never told the caller's environment.
	Local    *localCaller `json:"local,omitempty"`
	Settings *farSettings `json:"settings,omitempty"`
}

// A localCaller is the rest of a Caller. Its texts need not be UTF-8.
type localCaller struct {
	Env      []api.Text    `json:"env"`
	Dir      api.Text      `json:"dir"`
	Limits   *spawn.Limits `json:"limits,omitempty"`
	Sandbox  spawn.Mode    `json:"sandbox,omitempty"`
	Approved spawn.Mode    `json:"approved,omitempty"`
}

// farSettings are the part of the caller's config that holds on another machine, whose own is not read.
type farSettings struct {
	TailLines       int           `json:"tailLines"`
	MaxOutputBytes  int           `json:"maxOutputBytes"`
	Grace           time.Duration `json:"grace"`
	KeepTranscripts time.Duration `json:"keepTranscripts"`
}

func settingsOf(config presets.Config) *farSettings {
	return &farSettings{config.TailLines, config.MaxOutputBytes, config.Grace, config.KeepTranscripts}
}

func (s *farSettings) config() presets.Config {
	config := presets.DefaultConfig()
	config.TailLines, config.MaxOutputBytes = s.TailLines, s.MaxOutputBytes
	config.MaxSessions = math.MaxInt // The caller counts its sessions everywhere.
	config.Grace, config.KeepTranscripts = s.Grace, s.KeepTranscripts
	return config
}

// A forwardedResult is a Result on a link, with its text still in parts.
type forwardedResult struct {
	Value   json.RawMessage `json:"value,omitempty"`
	Output  string          `json:"output,omitempty"`
	Markers markers         `json:"markers,omitempty"`
	Failure *Error          `json:"failure,omitempty"`

	// LastEvent is the time of the holder's latest event, so that those which the call
	// has caused can be heard before its result, as they are in one host.
	LastEvent int64 `json:"lastEvent,omitempty"`
}

// links are those through which other daemons use a host.
type links struct {
	server    link.Server
	lastEvent atomic.Int64

	mu    sync.Mutex
	open  int
	lease *time.Timer // closes the host once no link has come for long
}

func serveLink(ctx context.Context, c call, in relay.Request) (none struct{}, _ error) {
	if c.stdin == nil || c.output == nil {
		return none, invalid("link needs a request with a Stdin and an Output")
	}
	if _, err := io.WriteString(c.output, relay.ReadyLine); err != nil {
		return none, err
	}
	h := c.host
	defer h.links.use(in.Keep, func() { _ = h.Close() })() // There is nobody to tell.
	ctx, cancel := until(ctx, h.gone)
	defer cancel()
	return none, h.links.server.Serve(ctx, struct {
		io.Reader
		io.Writer
	}{c.stdin, c.output}, c.answerForwarded)
}

// use counts a link until the function that it returns is called. If keep is set, expire is
// called that long after the last has ended.
func (ls *links) use(keep time.Duration, expire func()) (end func()) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.open++; ls.lease != nil {
		ls.lease.Stop()
	}
	return func() {
		ls.mu.Lock()
		defer ls.mu.Unlock()
		if ls.open--; ls.open == 0 && keep > 0 {
			ls.lease = time.AfterFunc(keep, expire)
		}
	}
}

// answerForwarded is a link's handler. c is the link's own call, whose caller is the relay.
func (c call) answerForwarded(ctx context.Context, in *link.Incoming) []byte {
	value, text, err := c.runForwarded(ctx, in)
	result := forwardedResult{Output: text.output, Markers: text.markers, LastEvent: c.host.links.lastEvent.Load()}
	if err == nil {
		result.Value, err = json.Marshal(value)
	}
	if err != nil {
		result = forwardedResult{Failure: Classify(err)}
	}
	body, _ := json.Marshal(result) // Its fields always encode.
	if len(body) > link.MaxBody {
		body, _ = json.Marshal(forwardedResult{Failure: Classify(invalid("a result of %d bytes is over the limit of %d MiB", len(body), link.MaxBody>>20))})
	}
	return body
}

func (c call) runForwarded(ctx context.Context, in *link.Incoming) (_ any, _ toolText, err error) {
	defer func() {
		if cause := recover(); cause != nil { // The value could quote input, which may be a password.
			log.Printf("ptyctl: panic in a forwarded call: %T\n%s", cause, debug.Stack())
			err = errors.New("the daemon that holds the session hit a bug; please report it, with that daemon's log")
		}
	}()
	var f forwardedCall
	if err := json.Unmarshal(in.Body, &f); err != nil {
		return nil, toolText{}, fmt.Errorf("a forwarded call cannot be read: %w", err)
	}
	op, err := findOperation(slices.Concat(operations(), linkOperations()), f.Operation)
	if err != nil {
		return nil, toolText{}, err
	}
	c = call{Caller: c.Caller, host: c.host, settings: f.Settings, forwarded: in, waited: f.Waited + in.Waited, onlyNews: f.OnlyNews}
	c.Owner, c.Conversation, c.Patience, c.MaxOutput = cmp.Or(f.Owner, defaultOwner), f.Conversation, f.Patience, f.MaxOutput
	if l := f.Local; l != nil {
		c.Env, c.Dir, c.Limits, c.Sandbox, c.Approved = append([]string{}, api.ConvertStrings[string](l.Env)...), string(l.Dir), l.Limits, l.Sandbox, l.Approved
	}
	if f.OnlyLooks {
		in.OnlyLooks()
	}
	if f.Output {
		c.output = lossyWriter{in.Output(), in}
	}
	if f.Stderr {
		c.stderr = in.Stderr()
	}
	if op.entry != "" && c.Conversation != "" { // for the screens that it has seen; the front does the mentions
		c.inbox = c.host.inboxOf(c.Owner)
	}
	return op.run(ctx, c, f.Input)
}

// follow writes every owner's events, a line each, after one with no type that has the time
// when it began. It returns when a host that has handed over holds nothing more.
func follow(ctx context.Context, c call, _ struct{}) (none struct{}, err error) {
	h := c.host
	following, cancel := context.WithCancel(ctx)
	defer cancel()
	events := h.Events(following, ptycore.EventFilter{})
	defer h.subscribe(ptycore.EventFilter{}, func(event Event) { h.links.lastEvent.Store(event.Time.UnixNano()) })()
	go h.whenEmpty(following, cancel)

	lines := json.NewEncoder(c.output)
	if err := lines.Encode(ptycore.Event{Time: time.Now()}); err != nil {
		return none, err
	}
	for event := range events {
		if err := lines.Encode(event); err != nil {
			return none, err
		}
	}
	return none, ctx.Err()
}
