package link

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"
	"time"
)

const (
	// giveBackTime is how long a new call waits for earlier ones to give their output back.
	giveBackTime = 2 * time.Second

	// returnTime is how long an earlier client that only looks may stay away while the newest is there.
	returnTime = 30 * time.Second
)

var errSuperseded = errors.New("the client has a newer stream")

// A Handler carries out a call, and returns its result. ctx is done when the client no longer
// wants that, and not when a stream breaks.
type Handler func(ctx context.Context, call *Incoming) (result []byte)

// A Server keeps its clients' calls from one stream to the next. The zero value is ready for use.
//
// One client is taken to succeed another, as a restarted daemon does. So only the newest
// is waited for: any other's calls are given up as soon as it has no stream, and the newest
// gets their output. One whose calls only look, as after an upgrade, has returnTime.
type Server struct {
	mu      sync.Mutex
	clients []*peer     // the newest last
	ending  []*Incoming // given up, and their output is not yet given back
}

// A peer is a client, as its server knows it.
type peer struct {
	name   string
	epoch  string
	number int     // of its newest stream
	stream *stream // nil while it has none
	calls  map[uint64]*Incoming
}

func (p *peer) onlyLooks() bool {
	for _, call := range p.calls {
		if !call.onlyLooks {
			return false
		}
	}
	return true
}

// Serve answers the calls on conn until that fails or ctx is done. The caller must then close it.
func (s *Server) Serve(ctx context.Context, conn io.ReadWriter, handle Handler) error {
	st := newStream(ctx, conn)
	defer st.fail(nil)
	h, err := st.receiveHello()
	if err != nil {
		return err
	}
	p, err := s.attach(h, st)
	if err != nil {
		return err
	}
	defer s.detach(p, st)
	for {
		f, err := st.receive()
		if err == nil {
			err = s.take(p, st, f, handle)
		}
		if err != nil {
			return err
		}
	}
}

// Close gives up every call.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropClients(func(*peer) bool { return true })
}

func (s *Server) attach(h hello, st *stream) (*peer, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.clients, func(p *peer) bool { return p.name == h.Client })
	if i < 0 {
		if i = len(s.clients); h.Epoch != "" { // It was given up for a newer one, and does not succeed that.
			i = 0
		}
		s.clients = slices.Insert(s.clients, i, &peer{name: h.Client, epoch: rand.Text(), calls: map[uint64]*Incoming{}})
	}
	p := s.clients[i]
	if h.Stream <= p.number { // It was held up on its way.
		return nil, errSuperseded
	}
	if p.stream != nil {
		p.stream.fail(errSuperseded)
	}
	p.stream, p.number = st, h.Stream
	st.sendHello(hello{Epoch: p.epoch})
	s.dropEarlierClients()
	return p, nil
}

func (s *Server) detach(p *peer, st *stream) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.stream == st {
		p.stream = nil
		s.dropEarlierClients()
	}
}

// dropEarlierClients gives up, now or after returnTime, those that have a successor and no stream.
func (s *Server) dropEarlierClients() {
	newest := s.clients[len(s.clients)-1]
	s.dropClients(func(p *peer) bool { return p != newest && p.stream == nil && !p.onlyLooks() })
	for _, p := range s.clients {
		if p == newest || p.stream != nil || newest.stream == nil {
			continue
		}
		number, witness := p.number, newest.stream
		time.AfterFunc(returnTime, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			if p.number == number && newest.stream == witness { // Otherwise the network may be to blame.
				s.dropClients(func(other *peer) bool { return other == p })
			}
		})
	}
}

func (s *Server) dropClients(chosen func(*peer) bool) {
	s.clients = slices.DeleteFunc(s.clients, func(p *peer) bool {
		if !chosen(p) {
			return false
		}
		for _, call := range p.calls {
			s.forget(p, call, call.acknowledged)
		}
		if p.stream != nil {
			p.stream.fail(errSuperseded)
			p.stream = nil
		}
		return true
	})
}

func (s *Server) take(p *peer, st *stream, f frame, handle Handler) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.stream != st { // The client has repeated this, or has given it up.
		return errSuperseded
	}
	call := p.calls[f.call]
	switch {
	case f.kind == kindCall && call != nil:
		call.resume(st, f.offset)
	case f.kind == kindCall && len(f.payload) >= 8:
		p.calls[f.call] = s.start(st, f, handle)
	case f.kind == kindAck && call != nil:
		call.acknowledge(f.offset)
	case f.kind == kindDone:
		if call != nil {
			s.forget(p, call, f.offset)
		}
		st.send(frame{kind: kindForgotten, call: f.call})
	default:
		return ErrMalformed
	}
	return nil
}

func (s *Server) start(st *stream, f frame, handle Handler) *Incoming {
	call := &Incoming{
		Body: f.payload[8:], Waited: time.Duration(binary.BigEndian.Uint64(f.payload)),
		mu: &s.mu, number: f.call, stream: st, returned: make(chan struct{}), over: make(chan struct{}),
	}
	call.ctx, call.cancel = context.WithCancel(context.Background())
	earlier := slices.Clone(s.ending)
	go func() {
		defer close(call.returned)
		awaitOver(earlier)
		result := handle(call.ctx, call)
		s.mu.Lock()
		defer s.mu.Unlock()
		call.send(kindResult, result)
	}()
	return call
}

// awaitOver keeps a call from overtaking output that is about to be unread again.
func awaitOver(calls []*Incoming) {
	ctx, cancel := context.WithTimeout(context.Background(), giveBackTime)
	defer cancel()
	for _, call := range calls {
		select {
		case <-call.over:
		case <-ctx.Done():
		}
	}
}

// forget cancels a call, and has it give back the output that has not arrived.
func (s *Server) forget(p *peer, call *Incoming, arrived int64) {
	delete(p.calls, call.number)
	call.cancel()
	if call.stream = nil; arrived == allArrived {
		return
	}
	s.ending = append(s.ending, call)
	go func() {
		defer close(call.over)
		if <-call.returned; call.giveBack != nil {
			call.giveBack(arrived)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.ending = slices.DeleteFunc(s.ending, func(other *Incoming) bool { return other == call })
	}()
}
