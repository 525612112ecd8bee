package presets_test

import (
	"fmt"
	"log"

	"github.com/ptyctl/ptyctl/presets"
)

func Example() {
	doc, err := presets.ReadDocument("no-such-file.toml") // the user's is at ConfigPath(os.Environ())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(doc.Set("max_sessions", "16"))
	fmt.Println(doc.Set("max_session", "16"))
	cfg, _ := doc.Config() // doc.Save would write it
	fmt.Println(cfg.MaxSessions, cfg.Timeout)
	// Output:
	// <nil>
	// no-such-file.toml: max_session: unknown key; did you mean max_sessions?
	// 16 2m0s
}
