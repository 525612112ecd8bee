//go:build unix

package ptycore_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

func Example() {
	ctx := context.Background()
	var sessions ptycore.Registry
	defer sessions.Close()

	shell, _, err := sessions.Open(ctx, "agent", ptycore.Options{
		Spec: spawn.Spec{Executable: "bash", Args: []string{"--norc"}},
		Hook: presets.HookBash,
	})
	if err != nil {
		log.Print(err)
		return
	}
	for _, text := range []string{`read -sp "PIN: " pin; echo "${#pin} digits"`, "1234"} {
		reply, err := shell.Send(ctx, text, ptycore.SendOptions{})
		if err != nil {
			log.Print(err)
			return
		}
		fmt.Printf("%s: %q\n", reply.Status.Kind, reply.Output)
	}
	// Output:
	// secret: "PIN: "
	// prompt: "4 digits\n"
}
