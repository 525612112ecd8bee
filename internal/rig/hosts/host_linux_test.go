package hosts

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// A host is how to run one agent host for a single prompt.
type host struct {
	name, program string
	owner         string // how its owners' names begin
	toolPrefix    string
	write         func(http.ResponseWriter, Answer)
	args          func(modelURL string) []string
	files         map[string]string // in its home
	cap           int               // the longest ASCII result that it shows whole
	output        int               // nearly the most output that ptyctl gives it uncut
	wrapping      *regexp.Regexp    // what it puts around a result, which is the group
}

var (
	claude = host{
		name: "claude", program: "claude", owner: "mcp-claude-code-", toolPrefix: "mcp__ptyctl__", write: WriteAnthropic,
		args: func(string) []string {
			return []string{"-p", "go", "--permission-mode", "default", "--allowedTools", "mcp__ptyctl"}
		},
		cap: 50_000, output: 46_000, wrapping: regexp.MustCompile(`(?s)^(.*?)(?:\n\nThis tool's input schema was not in your prompt.*)?$`),
	}

	// codex has a model that is not in Codex's list, which gets the lowest cap.
	codex = host{
		name: "codex", program: "codex", owner: "mcp-codex-", write: WriteOpenAI, args: codexArgs("mock"),
		cap: 12_000, output: 9_000, wrapping: regexp.MustCompile(`(?s)^Wall time: [\d.]+ seconds\nOutput:(.*)$`),
	}

	// codexCodeMode has one of the listed models, most of which call tools from a script.
	codexCodeMode = host{
		name: "codex-code-mode", program: "codex", owner: "mcp-codex-", write: WriteOpenAIScript, args: codexArgs("gpt-6.2-sol"),
		cap: 40_000, output: 9_000, wrapping: regexp.MustCompile(`(?s)^Script completed\nWall time [\d.]+ seconds\nOutput:\n(.*)$`),
	}

	gemini = host{
		name: "gemini", program: "gemini", owner: "mcp-gemini-cli-", toolPrefix: "mcp_ptyctl_", write: WriteGoogle,
		args: func(string) []string { return []string{"-m", "gemini-2.5-pro", "-p", "go"} },
		files: map[string]string{".gemini/settings.json": `{
			"security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}},
			"privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false}}`},
		cap: 40_000, output: 36_000, wrapping: regexp.MustCompile(`(?s)^<untrusted_context>\n(.*)\n</untrusted_context>$`),
	}

	allHosts = []host{claude, codex, codexCodeMode, gemini}
)

func codexArgs(model string) func(string) []string {
	return func(url string) []string {
		return []string{
			"exec", "--skip-git-repo-check", "go", "-m", model, "-c", "model_provider=mock",
			"-c", fmt.Sprintf(`model_providers.mock={name="mock",base_url="%s/v1",wire_api="responses"}`, url),
			"-c", "check_for_update_on_startup=false", "-c", "analytics.enabled=false",
		}
	}
}

// run runs a subtest in namespaces of its own, with a user who has followed a set-up.
func (h host) run(t *testing.T, name string, s setUp, test func(*user)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		if os.Getenv("PTYCTL_TEST_HOSTS") == "" {
			t.Skip("make test-hosts runs this")
		}
		t.Parallel()
		testenv.Need(t, h.program)
		if Isolated(t) {
			test(newUser(t, h, s))
		}
	})
}

// inEachHost runs a test with each host's first set-up in the manual.
func inEachHost(t *testing.T, test func(*user)) {
	t.Helper()
	t.Parallel()
	for _, h := range allHosts {
		h.run(t, h.name, firstSetUp(t, h), test)
	}
}
