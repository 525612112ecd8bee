package harness

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/ptyctl/ptyctl/harness/api"
)

// A far session's transcript is written in its daemon's temporary folder, and moves to the
// caller's when the session is closed. So it is read like any other, even once the pod is gone.

// What a far daemon may have written here for one session, well above a transcript's own limits.
const (
	maxTranscriptBytes = 256 << 20
	maxTranscriptFiles = 256
)

func (h *Host) transcriptsForLinks() string { return filepath.Join(h.Journal, "transcripts") }

// takeTranscript writes a closed session's transcript as a tar archive.
func takeTranscript(_ context.Context, c call, in api.CloseInput) (none struct{}, _ error) {
	dir := filepath.Join(c.host.transcriptsForLinks(), filepath.Base(in.ID))
	archive := tar.NewWriter(c.output)
	if err := archive.AddFS(os.DirFS(dir)); err != nil {
		return none, err
	}
	return none, archive.Close()
}

func (hd *holder) fetchTranscript(ctx context.Context, s heldSession, f forwarding) error {
	id := s.Info.SessionID
	part := filepath.Join(s.Transcripts, id+".part")
	defer os.RemoveAll(part)
	r, w := io.Pipe()
	unpacked := make(chan error)
	go func() {
		err := unpack(io.LimitReader(r, maxTranscriptBytes), part)
		r.CloseWithError(err)
		unpacked <- err
	}()
	c := hd.host.ownCall(s.Info.Owner)
	c.output = w
	_, err := ask(ctx, hd, c, opTakeTranscript, api.CloseInput{ID: id}, f)
	w.CloseWithError(err)
	if unpackErr := <-unpacked; err == nil && unpackErr == nil {
		err = errors.Join(os.RemoveAll(filepath.Join(s.Transcripts, id)), os.Rename(part, filepath.Join(s.Transcripts, id)))
	} else if err == nil {
		err = unpackErr
	}
	if err != nil && !s.Opening {
		return fmt.Errorf("the transcript of %s could not be fetched: %w", id, err)
	}
	return nil
}

// unpack writes an archive's files into a new private folder. It takes nothing but plain names.
func unpack(r io.Reader, dir string) error {
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	archive := tar.NewReader(r)
	for range maxTranscriptFiles {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg || !filepath.IsLocal(header.Name) || filepath.Base(header.Name) != header.Name || header.Size > maxTranscriptBytes {
			return fmt.Errorf("it has a file %.40q", header.Name)
		}
		file, err := os.OpenFile(filepath.Join(dir, header.Name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, archive)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return errors.New("it has too many files")
}
