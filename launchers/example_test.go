package launchers_test

import (
	"fmt"
	"log"
	"testing"

	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
)

func Example() {
	// Every machine has a default shell. presets.LoadConfig reads the user's choice.
	launch, err := launchers.Local(nil, "").Resolve(presets.DefaultConfig(), launchers.Request{Env: []string{"CI=1"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(launch.Source, launch.Spec.Env[len(launch.Spec.Env)-1])
	// Output: builtin CI=1
}

func BenchmarkResolve(b *testing.B) {
	m := launchers.Local(nil, "")
	for b.Loop() {
		if _, err := m.Resolve(presets.Config{}, launchers.Request{}); err != nil {
			b.Fatal(err)
		}
	}
}
