package harness

import (
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/ptycore"
)

func TestSlowSubscriberIsToldWhatItLost(t *testing.T) {
	var host Host
	events := host.Events(t.Context(), ptycore.EventFilter{Owner: "mine"})
	for range maxQueuedEvents + 5 {
		host.publish(Event{Event: ptycore.Event{Owner: "mine"}})
		host.publish(Event{Event: ptycore.Event{Owner: "another's"}})
	}
	if err := host.Close(); err != nil {
		t.Fatal(err)
	}
	var seq, dropped int64
	for event := range events {
		if seq += 1 + event.Dropped; event.Seq != seq {
			t.Fatalf("got %+v, want number %d", event, seq)
		}
		dropped += event.Dropped
	}
	if seq != maxQueuedEvents+5 || dropped != 5 {
		t.Errorf("of %d events, %d were dropped", seq, dropped)
	}
}

func TestGuessIsWordedAsOne(t *testing.T) {
	for _, kind := range []ptycore.Kind{ptycore.Prompt, ptycore.Input, ptycore.Secret} {
		for _, certain := range []bool{false, true} {
			status := ptycore.Status{Kind: kind, Certain: certain, ExitCode: new(0)}
			for _, text := range []string{statusMarkers(status).String(), mention(Event{Event: ptycore.Event{Status: status}})} {
				if strings.Contains(text, "probably") == certain {
					t.Errorf("with certain = %v: %s", certain, text)
				}
			}
		}
	}
}
