// Package charset converts between UTF-8 and the encoding that a program is stated to
// use. It never guesses an encoding, and never substitutes a character in input.
package charset

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

// aliases are the names in common use that IANA lacks, or that x/text has only a
// superset for.
var aliases = map[string]string{
	"utf8": "utf-8", "ascii": "us-ascii", "latin-1": "latin1",
	"gb2312": "gbk", "euc-cn": "gbk", "cp54936": "gb18030",
	"cp950": "big5", "big5-hkscs": "big5",
	"cp932": "shift_jis", "sjis": "shift_jis", "shift-jis": "shift_jis", "windows-31j": "shift_jis", "eucjp": "euc-jp",
	"cp949": "euc-kr", "euckr": "euc-kr",
	"cp874": "windows-874", "cp1250": "windows-1250", "cp1251": "windows-1251", "cp1252": "windows-1252",
	"cp1253": "windows-1253", "cp1254": "windows-1254", "cp1255": "windows-1255", "cp1256": "windows-1256",
	"cp1257": "windows-1257", "cp1258": "windows-1258",
}

// A Charset is a stateless encoding in which ASCII stands for itself. A nil Charset is
// UTF-8, for which Encode changes nothing.
type Charset struct {
	name     string
	encoding encoding.Encoding
}

// Lookup returns the Charset with a name, in any case. It is nil for UTF-8 and for "".
func Lookup(name string) (*Charset, error) {
	enc, err := ianaindex.IANA.Encoding(cmp.Or(aliases[strings.ToLower(name)], name, "utf-8"))
	switch {
	case err != nil || enc == nil:
		return nil, fmt.Errorf("unknown encoding %q; use a name such as gbk, gb18030, big5, shift_jis, euc-kr, windows-1252, cp437 or utf-8", name)
	case enc == unicode.UTF8:
		return nil, nil
	case !keepsASCII(enc):
		return nil, fmt.Errorf("the encoding %s cannot be used, because it gives ASCII bytes another meaning, "+
			"and shells and terminals rely on those; pipe the program through iconv instead", name)
	}
	return &Charset{name, enc}, nil
}

// keepsASCII is false for UTF-16 and EBCDIC, and for the encodings that switch state by
// ASCII bytes, such as ISO-2022-JP.
func keepsASCII(enc encoding.Encoding) bool {
	ascii := make([]byte, utf8.RuneSelf)
	for i := range ascii {
		ascii[i] = byte(i)
	}
	decoded, err := enc.NewDecoder().String(string(ascii))
	return err == nil && decoded == string(ascii)
}

// Encode converts UTF-8 text. Its error names the first character that c cannot hold.
func (c *Charset) Encode(text string) (string, error) {
	if c == nil {
		return text, nil
	}
	encoded, err := c.appendEncoded(nil, text)
	return string(encoded), err
}

func (c *Charset) appendEncoded(dst []byte, text string) ([]byte, error) {
	encoder := c.encoding.NewEncoder()
	var from, to [utf8.UTFMax]byte
	for i, r := range text {
		switch {
		case r < utf8.RuneSelf:
			dst = append(dst, byte(r))
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			return nil, fmt.Errorf("the byte %#x is not UTF-8, so it cannot be converted to %s", text[i], c.name)
		case c.encoding == traditionalchinese.Big5 && standardBig5()[r] != "":
			dst = append(dst, standardBig5()[r]...)
		default:
			n, _, err := encoder.Transform(to[:], utf8.AppendRune(from[:0], r), true)
			if err != nil {
				return nil, fmt.Errorf("%s has no character %q (%[2]U)", c.name, r)
			}
			dst = append(dst, to[:n]...)
		}
	}
	return dst, nil
}
