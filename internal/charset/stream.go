package charset

import (
	"bufio"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

// lowestTrailByte is the least that any Charset has after a character's first byte.
// Control characters are below it.
const lowestTrailByte = '0'

// A Decoder converts a stream to UTF-8. Bytes that are no character become U+FFFD.
type Decoder struct {
	transformer transform.Transformer
	held        []byte // the start of a character
}

// NewDecoder returns a Decoder for one stream.
func (c *Charset) NewDecoder() *Decoder { return &Decoder{transformer: c.encoding.NewDecoder()} }

// Append appends the text of the stream's next bytes to dst. An unfinished character is
// held back until more comes, unless the stream has ended.
func (d *Decoder) Append(dst, p []byte, ended bool) []byte {
	if len(d.held) > 0 {
		p = slices.Concat(d.held, p)
	}
	// x/text would wait for a character's whole length, even past a newline or an ESC.
	ended = ended || len(p) > 0 && p[len(p)-1] < lowestTrailByte
	dst = slices.Grow(dst, len(p)*utf8.UTFMax)
	written, read, _ := d.transformer.Transform(dst[len(dst):cap(dst)], p, ended) // With that room, only p can be short.
	d.held = append(d.held[:0], p[read:]...)
	return dst[:len(dst)+written]
}

// NewWriter returns a writer that decodes to w. Close ends the stream, and leaves w open.
func (c *Charset) NewWriter(w io.Writer) io.WriteCloser {
	return &decodingWriter{to: w, decoder: c.NewDecoder()}
}

type decodingWriter struct {
	to      io.Writer
	decoder *Decoder
	buffer  []byte
}

func (w *decodingWriter) Write(p []byte) (int, error) {
	if err := w.pass(p, false); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (w *decodingWriter) Close() error { return w.pass(nil, true) }

func (w *decodingWriter) pass(p []byte, ended bool) (err error) {
	if w.buffer = w.decoder.Append(w.buffer[:0], p, ended); len(w.buffer) > 0 {
		_, err = w.to.Write(w.buffer)
	}
	return err
}

// Copy encodes the UTF-8 text of r to w as it comes, until r ends or has a character
// that c cannot hold.
func (c *Charset) Copy(w io.Writer, r io.Reader) (err error) {
	pieces := bufio.NewScanner(r)
	pieces.Split(scanWholeCharacters)
	var encoded []byte
	for pieces.Scan() {
		if encoded, err = c.appendEncoded(encoded[:0], pieces.Text()); err != nil {
			return err
		}
		if _, err := w.Write(encoded); err != nil {
			return err
		}
	}
	return pieces.Err()
}

// scanWholeCharacters is a [bufio.SplitFunc] that takes all but an unfinished character.
func scanWholeCharacters(data []byte, atEOF bool) (n int, token []byte, _ error) {
	for n < len(data) && (atEOF || utf8.FullRune(data[n:])) {
		_, size := utf8.DecodeRune(data[n:])
		n += size
	}
	if n == 0 {
		return 0, nil, nil
	}
	return n, data[:n], nil
}
