// Package mcp offers harness tools to one client of the Model Context Protocol.
// The sessions are not here: it passes each call on, usually to the daemon.
package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/ptycore"
)

const (
	// Patience stays below the minute after which many clients give up, with room for
	// a command's grace period.
	Patience = 50 * time.Second

	progressInterval = 5 * time.Second
)

// A Backend carries out operations, as harness.Host.Call does. When a call is
// cancelled, it still returns any result that there is.
type Backend func(context.Context, harness.Request) (harness.Result, error)

// Options say what a client is offered.
type Options struct {
	Version string
	Tools   []harness.Tool // only their descriptions are used
	Backend Backend

	// Caller is who calls are made for. With no Owner, the connection is an owner of
	// its own, whose sessions and jobs are closed when it ends.
	Caller harness.Caller

	progressInterval, drainTime time.Duration
}

type server struct {
	Options
	nameOwner sync.Once
	hold      *ownerHold // nil if the owner outlives the connection
	calls     callTracker
	overflow  overflowFiles

	questions sync.Map // the calls that await the user's approval, by ticket
}

// Serve talks to a client until it hangs up or ctx is done.
func Serve(ctx context.Context, in io.ReadCloser, out io.WriteCloser, opts Options) error {
	s := &server{Options: opts}
	s.Caller.Patience = cmp.Or(s.Caller.Patience, Patience)
	s.Caller.Conversation = rand.Text()
	connected, hangUp := context.WithCancel(ctx)
	defer hangUp()
	if s.Caller.Owner == "" {
		s.hold = &ownerHold{backend: s.Backend}
		context.AfterFunc(connected, s.hold.end) // while calls finish, so that the grace periods do not add up
		defer s.hold.end()
	}
	context.AfterFunc(connected, s.overflow.remove) // at once, since a client may soon kill a server that lingers
	defer s.overflow.remove()

	protocol := sdk.NewServer(&sdk.Implementation{Name: "ptyctl", Version: s.Version}, &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		Instructions: instructions(s.Tools),
	})
	protocol.AddReceivingMiddleware(cancelledWith(ctx), s.calls.noteCancellations, s.withProgress)
	protocol.AddSendingMiddleware(emptyUnlessAllowed)
	for _, tool := range s.Tools {
		offered := &sdk.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema}
		if tool.ReadOnly {
			offered.Annotations = &sdk.ToolAnnotations{ReadOnlyHint: true}
		}
		protocol.AddTool(offered, s.handle)
	}
	if err := protocol.Run(ctx, newTransport(in, out, cmp.Or(s.drainTime, drainTime), hangUp)); err != nil && ctx.Err() == nil {
		return fmt.Errorf("the MCP connection failed: %w", err)
	}
	return nil
}

// cancelledWith returns middleware that cancels every request when serving is done.
// The SDK would wait for them.
func cancelledWith(serving context.Context) sdk.Middleware {
	return func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(serving, cancel)()
			return next(ctx, method, req)
		}
	}
}

// handle answers a tool call. Every failure is a result, which a model can read.
func (s *server) handle(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	tracked := s.calls.begin(req.ID)
	defer s.calls.end(tracked)
	reply := func(result harness.Result, err error) *sdk.CallToolResult {
		own := newToolResult(req.Params.Name, result, err)
		return s.present(clientName(req), own, s.calls.finish(ctx, tracked, own))
	}
	if req.Params.RequestState != "" {
		return reply(s.resume(ctx, req.Params)), nil
	}
	call := harness.Request{Caller: s.callerFor(clientName(req)), Operation: req.Params.Name, Input: req.Params.Arguments}
	result, err := s.call(ctx, call)
	if question := s.askApproval(req, call, err); question != nil {
		return question, nil
	}
	return reply(result, err), nil
}

// callerFor returns who a client's call is made for. The first call names the owner,
// since from protocol 2026-07-28 no handshake need come before it.
func (s *server) callerFor(client string) harness.Caller {
	s.nameOwner.Do(func() { s.Caller.Owner = cmp.Or(s.Caller.Owner, newOwner(client)) })
	caller := s.Caller
	if host, known := knownHosts[client]; known {
		caller.MaxOutput = host.maxText - markerRoom
	}
	return caller
}

func (s *server) call(ctx context.Context, req harness.Request) (harness.Result, error) {
	if err := cmp.Or(ctx.Err(), s.hold.ensure(ctx, req.Caller)); err != nil {
		return harness.Result{}, err
	}
	result, err := s.Backend(ctx, req)
	unknownID := errors.Is(err, ptycore.ErrNoSession) || errors.Is(err, oneshot.ErrNoJob)
	if err == nil || unknownID {
		_ = s.hold.ensure(ctx, req.Caller) // the call may have started another daemon; if that has gone too, nothing is left to hold
	}
	if unknownID && s.hold.lostDaemon() {
		err = fmt.Errorf("%w; ptyctl's daemon was restarted, which ended every earlier session and job, so start yours again", err)
	}
	return result, err
}

// withProgress is middleware, so that it also covers the SDK's wait for a user.
func (s *server) withProgress(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		if call, ok := req.(*sdk.CallToolRequest); ok && call.Params != nil {
			defer s.reportProgress(ctx, call)()
		}
		return next(ctx, method, req)
	}
}

// reportProgress tells the client that a call goes on, if it wants to know.
func (s *server) reportProgress(ctx context.Context, req *sdk.CallToolRequest) (stop func()) {
	token := req.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		started, ticks := time.Now(), time.Tick(cmp.Or(s.progressInterval, progressInterval))
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			waited := time.Since(started)
			_ = req.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ // if the client has gone, ctx says so
				ProgressToken: token, Progress: waited.Seconds(),
				Message: fmt.Sprintf("%s has waited %v", req.Params.Name, waited.Round(time.Second)),
			})
		}
	}()
	return func() { cancel(); <-stopped }
}
