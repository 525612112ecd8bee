package charset

import (
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/traditionalchinese"
)

// standardBig5 has the codes of Big5 proper. x/text's encoder prefers a duplicate in the
// Hong Kong extension for characters as common as 包, and plain Big5, as Windows and
// glibc have it, lacks those codes.
var standardBig5 = sync.OnceValue(func() map[rune]string {
	codes, decoder := map[rune]string{}, traditionalchinese.Big5.NewDecoder()
	for _, block := range [][2]int{{0xa140, 0xc67e}, {0xc940, 0xf9dc}} {
		for number := block[0]; number <= block[1]; number++ {
			code := string([]byte{byte(number >> 8), byte(number)})
			text, _ := decoder.String(code) // What is no code becomes U+FFFD.
			if r, _ := utf8.DecodeRuneInString(text); r != utf8.RuneError {
				codes[r] = code
			}
		}
	}
	return codes
})
