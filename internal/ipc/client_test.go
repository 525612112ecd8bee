package ipc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
)

func TestRequestIsSentAgainOnlyIfItWasNotAdmitted(t *testing.T) {
	for _, admitted := range []bool{false, true} {
		attempts := 0
		connect := func(context.Context) (net.Conn, error) {
			attempts++
			dies := attempts == 1
			conn, daemon := net.Pipe()
			go func() {
				defer daemon.Close()
				if _, err := ReadMessage(daemon, new(bytes.Buffer), KindStatus); err == nil && (admitted || !dies) {
					_ = WriteMessage(daemon, KindAdmitted, nil)
				}
				if !dies {
					_ = WriteMessage(daemon, KindResult, []byte("{}"))
				}
			}()
			return conn, nil
		}
		_, err := Client{Home: Home(t.TempDir())}.roundTrip(t.Context(), connect, KindStatus, nil, streams{})
		failed, _ := errors.AsType[*Failure](err)
		if admitted && (failed == nil || failed.Code != CodeUnavailable || !strings.Contains(failed.Message, "went away")) || !admitted && err != nil {
			t.Errorf("admitted %v: got %v after %d attempts", admitted, err, attempts)
		}
	}
}

// Other tests shorten these times, so as not to wait them out.
func TestManualGivesTheRealTimes(t *testing.T) {
	manual, err := os.ReadFile("../../docs/daemon.md")
	if err != nil {
		t.Fatal(err)
	}
	probeGap := 2 * admitTimeout / TimeoutSteps
	for _, want := range []string{
		fmt.Sprintf("delays the others by %v s", starterWait.Seconds()),
		fmt.Sprintf("after %v to %v s", admitTimeout.Seconds(), (admitTimeout + probeGap).Seconds()),
		fmt.Sprintf("every %v s", probeGap.Seconds()),
		fmt.Sprintf("waited for, for %v s", shutdownTimeout.Seconds()),
	} {
		if !bytes.Contains(manual, []byte(want)) {
			t.Errorf("the manual does not say %q", want)
		}
	}
}
