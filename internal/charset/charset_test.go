package charset

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func mustLookup(t *testing.T, name string) *Charset {
	t.Helper()
	cs, err := Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return cs
}

// decodeInPieces returns what is decoded before the stream ends, and at its end.
func decodeInPieces(cs *Charset, raw string, size int) (before, atEnd string) {
	var text []byte
	decoder := cs.NewDecoder()
	for piece := range slices.Chunk([]byte(raw), size) {
		text = decoder.Append(text, piece, false)
	}
	return string(text), string(decoder.Append(nil, nil, true))
}

func TestTextSurvivesBothWaysHoweverItIsSplit(t *testing.T) {
	for _, test := range []struct{ names, text, raw string }{
		{"gbk GBK cp936 gb2312 GB2312", "a你好誠", "a\xc4\xe3\xba\xc3\xd5\x5c"},
		{"gb18030", "你😀ß\ufffd", "\xc4\xe3\x94\x39\xfc\x36\x81\x30\x89\x38\x84\x31\xa4\x37"},
		{"big5 cp950", "包十功═", "\xa5\x5d\xa4\x51\xa5\x5c\xa2\xa4"},
		{"shift_jis Shift-JIS sjis cp932", `表ｱ\`, "\x95\x5c\xb1\\"},
		{"euc-jp", "表é", "\xc9\xbd\x8f\xab\xb1"},
		{"euc-kr cp949", "한", "\xc7\xd1"},
		{"latin1 ISO-8859-1", "é", "\xe9"},
		{"windows-1252 cp1252", "é€", "\xe9\x80"},
		{"cp437 cp850", "é│", "\x82\xb3"},
	} {
		for name := range strings.FieldsSeq(test.names) {
			cs := mustLookup(t, name)
			if raw, err := cs.Encode(test.text); raw != test.raw || err != nil {
				t.Errorf("%s: Encode = %q, %v; want %q", name, raw, err, test.raw)
			}
			var raw strings.Builder
			if err := cs.Copy(&raw, iotest.OneByteReader(strings.NewReader(test.text))); raw.String() != test.raw || err != nil {
				t.Errorf("%s: Copy = %q, %v; want %q", name, raw.String(), err, test.raw)
			}
			for size := range len(test.raw) {
				if text, atEnd := decodeInPieces(cs, test.raw, size+1); text != test.text || atEnd != "" {
					t.Errorf("%s in pieces of %d = %q and %q, want %q", name, size+1, text, atEnd, test.text)
				}
			}
		}
	}
}

func TestEveryAliasLeadsToAnEncoding(t *testing.T) {
	for alias := range aliases {
		if cs := mustLookup(t, alias); (cs == nil) != (alias == "utf8") {
			t.Errorf("%s = %v", alias, cs)
		}
	}
}

func TestNamesThatCannotWorkAreRefused(t *testing.T) {
	for names, want := range map[string]string{
		"klingon auto utf-32 utf-7":                    "unknown encoding",
		"utf-16 UTF-16LE iso-2022-jp hz-gb-2312 cp037": "cannot be used",
	} {
		for name := range strings.FieldsSeq(names) {
			if _, err := Lookup(name); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), name) {
				t.Errorf("%s: error = %v, want %q", name, err, want)
			}
		}
	}
}

func TestAnUnfinishedCharacterTakesNoControlCharacterWithIt(t *testing.T) {
	for _, test := range []struct{ name, start, want string }{
		{"gbk", "\xc4", "\ufffd"},
		{"gb18030", "\x81\x30", "\ufffd0"},
		{"big5", "\xa5", "\ufffd"},
		{"shift_jis", "\x95", "\ufffd"},
		{"euc-jp", "\x8f", "\ufffd"},
		{"euc-kr", "\xc7", "\ufffd"},
	} {
		cs := mustLookup(t, test.name)
		for _, control := range []string{"\n", "\x1b", "\a"} {
			if text, _ := decodeInPieces(cs, test.start+control, 1); text != test.want+control {
				t.Errorf("%s: %q = %q", test.name, test.start+control, text)
			}
		}
		if text, atEnd := decodeInPieces(cs, test.start, 1); text != "" || atEnd != test.want {
			t.Errorf("%s: %q = %q, and %q at the end", test.name, test.start, text, atEnd)
		}
	}
}

func TestWhatCannotBeEncodedIsNamed(t *testing.T) {
	for _, test := range []struct{ name, text, want string }{
		{"gbk", "你😀", `gbk has no character '😀' (U+1F600)`},
		{"latin1", "€", `latin1 has no character '€' (U+20AC)`},
		{"gb18030", "a\xe4\xbd", "the byte 0xe4 is not UTF-8"},
	} {
		cs := mustLookup(t, test.name)
		_, encodeErr := cs.Encode(test.text)
		for _, err := range []error{encodeErr, cs.Copy(new(strings.Builder), strings.NewReader(test.text))} {
			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("%s: error = %v, want %q", test.name, err, test.want)
			}
		}
	}
}
