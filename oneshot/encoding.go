package oneshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/ptyctl/ptyctl/internal/charset"
	"github.com/ptyctl/ptyctl/internal/fault"
	"github.com/ptyctl/ptyctl/spawn"
)

// An encodedProcess makes a Process in another encoding look like one in UTF-8.
type encodedProcess struct {
	Process
	charset *charset.Charset
	stop    func() // has the process ended

	stdin          *io.PipeReader // nil if there is none
	stdinErr       chan error
	stdout, stderr io.WriteCloser
}

// encoded returns process itself if the encoding is UTF-8.
func encoded(process Process, encoding string, stop func()) (Process, error) {
	switch cs, err := charset.Lookup(encoding); {
	case err != nil:
		return nil, fault.Errorf(ErrInvalid, "%v", err)
	case cs != nil:
		return &encodedProcess{Process: process, charset: cs, stop: stop, stdinErr: make(chan error, 1)}, nil
	}
	return process, nil
}

func (p *encodedProcess) Start(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) error {
	p.stdout, p.stderr = p.charset.NewWriter(stdout), p.charset.NewWriter(stderr)
	if stdin == nil {
		return p.Process.Start(ctx, nil, p.stdout, p.stderr)
	}
	var input *io.PipeWriter
	p.stdin, input = io.Pipe()
	err := p.Process.Start(ctx, p.stdin, p.stdout, p.stderr)
	if err == nil {
		go p.encodeInput(input, stdin)
	}
	return err
}

// encodeInput leaves the input open after an error, so that the command is ended before
// it can take a part for the whole.
func (p *encodedProcess) encodeInput(input *io.PipeWriter, stdin io.Reader) {
	if err := p.charset.Copy(input, stdin); err != nil && !errors.Is(err, io.ErrClosedPipe) {
		p.stdinErr <- fmt.Errorf("the command was ended, because its input cannot be passed on: %w", err)
		p.stop()
		return
	}
	_ = input.Close()
}

func (p *encodedProcess) Wait() (spawn.Exit, error) {
	exit, err := p.Process.Wait()
	_, _ = p.stdout.Close(), p.stderr.Close() // At most a U+FFFD is left, which a writer that has failed can do without.
	if p.stdin != nil {
		_ = p.stdin.Close()
	}
	select {
	case stdinErr := <-p.stdinErr:
		return exit, cmp.Or(err, stdinErr)
	default:
		return exit, err
	}
}
