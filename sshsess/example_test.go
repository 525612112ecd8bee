package sshsess_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
	"github.com/ptyctl/ptyctl/sshsess"
)

// A target is checked before anything is dialled.
func Example() {
	_, err := sshsess.Open(context.Background(), sshsess.Target{Host: "deploy@prod:2222", ConfigFile: "none"}, sshsess.Shell{}, spawn.Size{Cols: 80, Rows: 24})
	fmt.Println(err)
	// Output: "deploy@prod:2222" has a port in it; write ssh://deploy@prod:2222, or give the port apart from the host
}

func ExampleOpen() {
	ctx := context.Background()
	var sessions ptycore.Registry
	defer sessions.Close()
	session, _, err := sessions.Open(ctx, "me", ptycore.Options{
		Hook: presets.HookPlain,
		Start: func(ctx context.Context, size spawn.Size) (ptycore.Terminal, error) {
			return sshsess.Open(ctx, sshsess.Target{Host: "prod"}, sshsess.Shell{Dir: "/srv"}, size)
		},
	})
	if err != nil {
		log.Print(err)
		return
	}
	reply, err := session.Send(ctx, "uptime", ptycore.SendOptions{})
	fmt.Println(reply.Output, err)
}

func ExamplePool_Command() {
	var pool sshsess.Pool
	defer pool.Close()
	process := pool.Command("me", sshsess.Target{Host: "prod"}, sshsess.Shell{}, "uptime")
	result, err := oneshot.Run(context.Background(), oneshot.Command{Process: process})
	fmt.Println(result.Stdout.Text, err)
}
