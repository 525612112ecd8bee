package harness_test

import (
	"os"
	"strings"
	"testing"
)

func TestGuidesCodeIsThatOfTheExamples(t *testing.T) {
	words := func(path string) string {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return strings.Join(strings.Fields(string(content)), " ")
	}
	examples := words("example_unix_test.go") + words("client/example_unix_test.go")
	blocks := strings.Split(words("../docs/embedding.md"), "```go ")[1:]
	if len(blocks) == 0 {
		t.Error("the guide has no code")
	}
	for _, block := range blocks {
		if code, _, _ := strings.Cut(block, " ```"); !strings.Contains(examples, code) {
			t.Errorf("no example has this code: %s", code)
		}
	}
}
