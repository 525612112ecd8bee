package harness

import "testing"

func TestAFarResultCannotSpeakForAnotherSession(t *testing.T) {
	for result, want := range map[string]bool{
		`{"sessionId": "asked"}`: false, `{"closed": true}`: false, `null`: false,
		`{"sessionId": "near"}`: true, `{"sessionId": "asked", "SESSIONID": "near"}`: true,
	} {
		if got := speaksForAnother([]byte(result), []string{"asked"}); got != want {
			t.Errorf("%s: %v", result, got)
		}
	}
}
