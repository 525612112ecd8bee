//go:build unix

package harness_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/ptycore"
)

// Mount two entries, and carry out the calls that a model makes.
func ExampleHost_Mount() {
	ctx, agent := context.Background(), exampleCaller()
	defer os.RemoveAll(agent.Dir)

	var host harness.Host
	defer host.Close()

	tools := map[string]harness.Tool{}
	for _, tool := range host.Mount(harness.Settings{}, harness.PTY, harness.Terminal) {
		tools[tool.Name] = tool // give the model its Name, Description and InputSchema
	}
	answer := func(name, arguments string) string {
		result, err := tools[name].Call(ctx, agent, []byte(arguments))
		if err != nil {
			return err.Error() // it tells the model what to do instead
		}
		return result.Text
	}

	answer("shell_open", `{"preset": "sh", "name": "calc"}`)
	fmt.Println(answer("pty_send", `{"id": "calc", "data": "echo $((6 * 7))"}`))
	// Output:
	// 42
	// [exit code: 0]
}

// Give an entry its own settings, and hear when a job ends.
func ExampleSettings() {
	ctx, agent := context.Background(), exampleCaller()
	defer os.RemoveAll(agent.Dir)

	endings := make(chan harness.Ending, 1)
	host := harness.Host{OnEnd: func(e harness.Ending) { endings <- e }}
	defer host.Close()

	tools := host.Mount(harness.Settings{Configure: func(config *presets.Config) {
		config.DefaultShell = "sh"
		config.AllowShellChoice = false
	}}, harness.Shell)

	shell := tools[0]
	result, err := shell.Call(ctx, agent, []byte(`{"command": "exit 3", "run_in_background": true}`))
	if err != nil {
		log.Print(err)
		return
	}
	ending := <-endings
	fmt.Println(ending.Owner, ending.JobID == result.Value.(harness.Ran).JobID)
	// Output:
	// agent-1 true
}

// Hear when a session wants a password, without reading its output.
func ExampleHost_Events() {
	ctx, agent := context.Background(), exampleCaller()
	defer os.RemoveAll(agent.Dir)

	var host harness.Host
	defer host.Close()
	open := host.Mount(harness.Settings{}, harness.PTY)[0]

	events := host.Events(ctx, ptycore.EventFilter{Owner: agent.Owner})
	if _, err := open.Call(ctx, agent, []byte(`{"name": "login", "command": "stty -echo; printf 'Password: '; read p"}`)); err != nil {
		log.Print(err)
		return
	}

	for event := range events {
		if event.Status.Kind == ptycore.Secret {
			fmt.Printf("%s asks %q\n", event.Name, event.Status.Prompt)
			break
		}
	}
	// Output:
	// login asks "Password: "
}

// exampleCaller has a temporary home, so that no user's config or rc file counts.
func exampleCaller() harness.Caller {
	home, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	return harness.Caller{Owner: "agent-1", Dir: home, Env: []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}}
}
