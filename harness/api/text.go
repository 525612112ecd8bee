package api

import (
	"encoding/json"
	"unicode/utf8"
)

// A Text is a string whose bytes must arrive exactly, as those of a file name
// or of typed input must. In JSON it is a string, or {"base64": ...} if it is
// not UTF-8.
type Text string

type binaryText struct {
	Bytes []byte `json:"base64"`
}

// MarshalJSON implements json.Marshaler.
func (t Text) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(t)) {
		return json.Marshal(string(t))
	}
	return json.Marshal(binaryText{[]byte(t)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	var binary binaryText
	if data[0] == '{' && json.Unmarshal(data, &binary) == nil && binary.Bytes != nil {
		*t = Text(binary.Bytes)
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

// ConvertStrings turns strings into Texts, or back.
func ConvertStrings[To, From ~string](from []From) []To {
	var to []To
	for _, s := range from {
		to = append(to, To(s))
	}
	return to
}
