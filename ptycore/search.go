package ptycore

import (
	"context"

	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/internal/turn"
	"github.com/ptyctl/ptyctl/ptycore/internal/render"
)

const (
	// maxContext bounds the lines on each side of a match.
	maxContext = 1000

	// maxMatches bounds one page of a search.
	maxMatches = 10_000
)

// Found is a reply of lines that match, and where each lies.
type Found struct {
	Reply
	Matches []Match `json:"matches,omitempty"`
}

// A Match says where a matching line lies.
type Match struct {
	// Cursor is the offset in the log at which the line begins.
	Cursor int64 `json:"cursor"`

	// Command is the number of the command that printed it, if one did.
	Command CommandNumber `json:"command,omitempty"`
}

// Search is Tail with a Grep, and also says where each match lies. In the output, each
// stretch of matches and their Context comes under a line such as
// "[match at cursor 812, in command 3]". After 10,000 matches it says More.
func (s *Session) Search(opts TailOptions) (found Found, err error) {
	defer s.recoverAsError(&err)
	defer s.log.Hold()()
	if err := opts.check(); err != nil {
		return found, err
	}
	if opts.Grep == nil {
		return found, fault.Errorf(ErrInvalid, "there is no pattern to search for")
	}
	sel, err := s.selectOutput(opts)
	if err != nil {
		return found, err
	}
	found.Reply, err = s.searchPage(sel.newSearch(opts), sel, opts, func(match render.Match) bool {
		if len(found.Matches) == maxMatches {
			return false
		}
		found.Matches = append(found.Matches, Match{Cursor: match.Offset, Command: CommandNumber(match.Command)})
		return true
	})
	return found, err
}

// newSearch returns a search whose first match has its context, though Last has cut
// the selection short of that.
func (sel selection) newSearch(opts TailOptions) *render.Search {
	search := render.NewSearch(sel.view, opts.Context)
	search.Precede(turn.Span{From: sel.start, To: sel.span.From})
	return search
}

func (s *Session) searchPage(search *render.Search, sel selection, opts TailOptions, found func(render.Match) bool) (Reply, error) {
	var page Reply
	var result render.Result
	err := page.write(opts.Output, func(emit func([]byte) error) (err error) {
		result, err = search.Page(context.Background(), sel.span, opts.limit(), emit, found)
		return err
	})
	reply := sel.reply(s, result.End)
	reply.Output, reply.Dropped = page.Output, result.Dropped
	return reply, err
}
