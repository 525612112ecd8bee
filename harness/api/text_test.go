package api

import (
	"encoding/json"
	"errors"
	"testing"

	"pgregory.net/rapid"
)

func TestTextCarriesAnyBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent := SendInput{Typing: Typing{Data: Text(rapid.SliceOf(rapid.Byte()).Draw(t, "data"))}}
		var got SendInput
		data, err := Send.Encode(sent)
		if err := errors.Join(err, json.Unmarshal(data, &got)); err != nil || got.Data != sent.Data {
			t.Fatalf("got %q, %v", got.Data, err)
		}
	})
}

func TestStringThatJSONWouldAlterIsRefused(t *testing.T) {
	for id, want := range map[string]error{"\xff": ErrNotUTF8, "\\\xff": ErrNotUTF8, "\ufffd": nil, `\ufffd`: nil, `\\ufffd`: nil} {
		if _, err := Close.Encode(CloseInput{ID: id}); !errors.Is(err, want) {
			t.Errorf("%q: error = %v, want %v", id, err, want)
		}
	}
}
