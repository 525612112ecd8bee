package vt

import (
	"encoding/binary"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

const tabWidth = 8

// Width returns the cells that text takes, which has no control characters.
func Width(text string) (cells int) {
	for _, r := range text {
		cells += runeWidth(r)
	}
	return cells
}

// runeWidth returns the cells that a character takes, as wcwidth does in any
// locale but the old East Asian ones, since that is how programs count.
func runeWidth(r rune) int {
	switch {
	case r < 0x300:
		return 1
	case 0x4e00 <= r && r <= 0x9fff:
		return 2
	}
	return rareWidth(r)
}

func rareWidth(r rune) int {
	switch {
	case 0x370 <= r && r <= 0x482, 0x2500 <= r && r < 0x25fd: // Greek, Cyrillic, boxes and bars
		return 1
	case 0xff01 <= r && r <= 0xff60, 0x3000 <= r && r <= 0x3029, // Chinese punctuation
		0x3041 <= r && r <= 0x3096, 0x30a0 <= r && r <= 0x30ff, 0xac00 <= r && r <= 0xd7a3: // kana and Hangul
		return 2
	case 0x1fa70 <= r && r <= 0x1faff: // the block where new emoji go
		return 2
	case unicode.Is(unicode.Prepended_Concatenation_Mark, r): // formats, but visible
		return 1
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf), 0x1160 <= r && r <= 0x11ff: // and Hangul vowels and finals
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// isControl reports whether r is a C0 or C1 control character.
func isControl(r rune) bool { return r < ' ' || del <= r && r < 0xa0 }

// asciiPrefix returns how many printable ASCII characters p starts with.
func asciiPrefix(p []byte) int {
	const ones = 0x0101010101010101
	i := 0
	for ; i+8 <= len(p); i += 8 {
		// A top bit shows in one of the three for a byte outside ' ' to '~'.
		if w := binary.LittleEndian.Uint64(p[i:]); (w|(w+ones)|(w-' '*ones))&(0x80*ones) != 0 {
			break
		}
	}
	for i < len(p) && ' ' <= p[i] && p[i] < del {
		i++
	}
	return i
}

// hanPrefix returns how many characters from U+4E00 to U+9FFF p starts with, up
// to limit. Each takes three bytes and two cells.
func hanPrefix(p []byte, limit int) (n int) {
	for ; n < limit && len(p) >= 3; n, p = n+1, p[3:] {
		if c := uint32(p[0])<<16 | uint32(p[1])<<8 | uint32(p[2]); c < 0xe4b880 || c > 0xe9bfbf || c&0xc0c0 != 0x8080 {
			break
		}
	}
	return n
}

// fit returns the bytes and cells of the longest prefix of p that is valid
// UTF-8, has only characters that take cells, and takes no more than room.
func fit(p []byte, room int) (n, cells int) {
	for n < len(p) && cells < room {
		if p[n] < utf8.RuneSelf {
			run := asciiPrefix(p[n:min(len(p), n+room-cells)])
			if run == 0 {
				break
			}
			n, cells = n+run, cells+run
			continue
		}
		if run := hanPrefix(p[n:], (room-cells)/2); run > 0 {
			n, cells = n+3*run, cells+2*run
			continue
		}
		r, size := utf8.DecodeRune(p[n:])
		w := runeWidth(r)
		if size == 1 || w == 0 || cells+w > room || isControl(r) {
			break
		}
		n, cells = n+size, cells+w
	}
	return n, cells
}
