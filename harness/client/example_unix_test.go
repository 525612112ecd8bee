//go:build unix

package client_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ptyctl/ptyctl/harness/client"
	"github.com/ptyctl/ptyctl/ptycore"
)

func Example() {
	ctx, c := context.Background(), client.Client{Owner: "example"}
	if _, err := c.Open(ctx, client.OpenOptions{Preset: "sh", Name: "calc"}); err != nil {
		log.Fatal(err)
	}
	defer c.Close(ctx, "calc")
	reply, err := c.Send(ctx, "calc", "echo $((6 * 7))", client.SendOptions{})
	if err != nil {
		log.Print(err)
	}
	fmt.Print(reply.Output)
	// Output: 42
}

func ExampleClient_Events() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	c := client.Client{Owner: "example"}
	defer c.Close(ctx, "login")

	events, err := c.Events(ctx)
	if err == nil {
		_, err = c.Open(ctx, client.OpenOptions{Name: "login", Program: []string{"sh", "-c", "stty -echo; printf 'Password: '; read p"}})
	}
	if err != nil {
		log.Print(err)
		return
	}
	for event, err := range events {
		if err != nil {
			log.Print(err)
		} else if event.Status.Kind == ptycore.Secret {
			fmt.Printf("%s asks %q\n", event.Name, event.Status.Prompt)
			break
		}
	}
	// Output: login asks "Password: "
}
