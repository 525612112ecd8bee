//go:build unix

package oneshot_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ptyctl/ptyctl/oneshot"
	"github.com/ptyctl/ptyctl/presets"
	"github.com/ptyctl/ptyctl/spawn"
)

func Example() {
	spec := spawn.Spec{Executable: "sh", Args: []string{"-c", "echo hello; exit 3"}}
	result, err := oneshot.Run(context.Background(), oneshot.Command{Spec: spec})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q, exit code %d\n", result.Stdout.Text, result.Exit.Code)
	// Output: "hello\n", exit code 3
}

func ExampleRegistry_Keep() {
	var registry oneshot.Registry
	defer registry.Close()
	shell := oneshot.Command{Spec: spawn.Spec{Executable: "sh", Args: []string{"-s"}}}
	for _, text := range []string{"name=world", "echo hello $name"} {
		result, err := registry.Keep(context.Background(), "me", shell, oneshot.Line{Shell: "main", Dialect: presets.POSIX, Text: text})
		fmt.Printf("%q %v\n", result.Stdout.Text, err)
	}
	// Output:
	// "" <nil>
	// "hello world\n" <nil>
}
