package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
	"github.com/ptyctl/ptyctl/presets"
)

// .ci/baseline copies the compat files into a release to list its surface, so
// they use nothing from the other test files. See docs/compatibility.md.

const releasedSurfacePath = "../../testdata/released/surface.txt"

var writeSurface = flag.String("write-surface", "", "list the surface in this `file` instead of checking it")

// A surface is a set of promises, a line each. Words at the end of a line only
// add to its promise, as a shorthand does to a flag.
type surface map[string]bool

func (s surface) add(words ...string) {
	s[strings.Join(strings.Fields(strings.Join(words, " ")), " ")] = true
}

func (s surface) lines() []string { return slices.Sorted(maps.Keys(s)) }

// withPrefixes returns the lines, and all that they promise with fewer words.
func (s surface) withPrefixes() surface {
	all := surface{}
	for line := range s {
		for words := strings.Fields(line); len(words) > 0; words = words[:len(words)-1] {
			all.add(words...)
		}
	}
	return all
}

// breaksSince lists what would stop a user of an earlier surface.
func (s surface) breaksSince(released surface) (breaks []string) {
	now, before := s.withPrefixes(), released.withPrefixes()
	for _, line := range released.lines() {
		if !now[line] {
			breaks = append(breaks, "gone or changed: "+line)
		}
	}
	required := regexp.MustCompile(`^((tool \S+) input (\S*)\.[\w-]+) \w+$`)
	for _, line := range s.lines() {
		match := required.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		field, parent := match[1], match[2]
		if match[3] != "" {
			parent += " input " + match[3]
		}
		if before[parent] && !before[field] {
			breaks = append(breaks, "new and required: "+line)
		}
	}
	return breaks
}

func TestReleasedSurfaceIsKept(t *testing.T) {
	t.Parallel()
	current := surface{}
	current.addCommands()
	current.addGlobalFlags(t)
	current.addFromSource(t, current.addTools(t))
	if *writeSurface != "" {
		if err := os.WriteFile(*writeSurface, []byte(strings.Join(current.lines(), "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		return
	}

	data, err := os.ReadFile(releasedSurfacePath)
	if err != nil {
		t.Fatal(err)
	}
	released := surfaceOf(string(data))
	for _, kind := range []string{"command", "flag", "tool", "operation", "error"} {
		if !released.withPrefixes()[kind] {
			t.Errorf("%s lists no %s", releasedSurfacePath, kind)
		}
	}
	if breaks := current.breaksSince(released); len(breaks) > 0 {
		t.Errorf("this breaks the last release; see docs/compatibility.md\n%s", strings.Join(breaks, "\n"))
	}
}

func TestReleasedSurfaceRules(t *testing.T) {
	t.Parallel()
	const tool = "tool t entry pty\n"
	for _, test := range []struct {
		released, current string
		broken            bool
	}{
		{"flag ls --all switch", "flag ls --all switch -a", false},
		{"flag ls --all switch -a", "flag ls --all switch", true},
		{"flag ls --all switch", "flag ls --all value", true},
		{"command ls", "command lsof", true},
		{"command ls result .n integer", "command ls result .n integer always", false},
		{"command ls result .n integer always", "command ls result .n integer", true},
		{"tool t input .id string", "tool t input .id string optional", false},
		{"tool t input .id string optional", "tool t input .id string", true},
		{tool, tool + "tool t input .id string optional", false},
		{tool, tool + "tool t input .id string", true},
		{tool, tool + "tool new input .id string", false},
		{tool, tool + "tool t input .size object optional\ntool t input .size.cols integer", false},
		{"tool t input .size object", "tool t input .size object\ntool t input .size.cols integer", true},
	} {
		if breaks := surfaceOf(test.current).breaksSince(surfaceOf(test.released)); (len(breaks) > 0) != test.broken {
			t.Errorf("from %q to %q: got %q", test.released, test.current, breaks)
		}
	}
}

func surfaceOf(text string) surface {
	s := surface{}
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			s.add(line)
		}
	}
	return s
}

// addCommands lists the commands, their subcommands and their flags.
func (s surface) addCommands() {
	subcommand := regexp.MustCompile(`(?:^|[(\[]|\| )([a-z]+)\b`) // as in "(path | set KEY VALUE)"
	for _, cmd := range commands() {
		s.add("command", cmd.name)
		for _, match := range subcommand.FindAllStringSubmatch(cmd.usage, -1) {
			s.add("command", cmd.name, "subcommand", match[1])
		}
		flags := pflag.NewFlagSet(cmd.name, pflag.ContinueOnError)
		cmd.define(flags)
		flags.VisitAll(func(f *pflag.Flag) { s.addFlag(cmd.name, f.Name, f.Shorthand, f.NoOptDefVal == "") })
	}
}

func (s surface) addFlag(command, name, shorthand string, takesValue bool) {
	kind := "switch"
	if takesValue {
		kind = "value"
	}
	if shorthand != "" {
		shorthand = "-" + shorthand
	}
	s.add("flag", command, "--"+name, kind, shorthand)
}

// addGlobalFlags asks the program, since these flags are in no table.
func (s surface) addGlobalFlags(t *testing.T) {
	t.Helper()
	run := func(arg string) ([]byte, error) {
		cmd := exec.Command("ptyctl", arg)
		cmd.Env = testenv.Env(t.TempDir())
		return cmd.Output()
	}
	help, err := run("--help")
	if err != nil {
		t.Fatal(err)
	}
	row := regexp.MustCompile(`(?m)^ +(?:-(\w), )?--([\w-]+)( [A-Z]+)?`)
	for _, match := range row.FindAllStringSubmatch(string(help), -1) {
		s.addFlag("ptyctl", match[2], match[1], match[3] != "")
	}
	if _, err := run("--version"); err == nil { // Help leaves it out.
		s.addFlag("ptyctl", "version", "", false)
	}
}

// An offeredSchema is a tool's input, as a model is told of it.
type offeredSchema struct {
	Type       string
	Items      *offeredSchema
	Values     *offeredSchema `json:"additionalProperties"`
	Properties map[string]*offeredSchema
	Required   []string
}

// addTools lists the tools with their entries and inputs, and returns their names.
func (s surface) addTools(t *testing.T) (names []string) {
	t.Helper()
	var host harness.Host
	defer host.Close()
	settings := harness.Settings{Env: testenv.Env(t.TempDir()), Configure: func(config *presets.Config) {
		// Other settings hide some fields.
		config.AllowShellChoice, config.AllowBackground, config.Sandbox, config.DefaultShell = true, true, "workspace-write", "wsl"
	}}
	for _, entry := range []harness.Entry{harness.PTY, harness.Terminal, harness.Shell, harness.SSH, harness.WSL} {
		for _, tool := range host.Mount(settings, entry) {
			var input offeredSchema
			if err := json.Unmarshal(tool.InputSchema, &input); err != nil {
				t.Fatal(err)
			}
			names = append(names, tool.Name)
			s.add("tool", tool.Name, "entry", string(entry))
			s.addSchema(fmt.Sprintf("tool %s input ", tool.Name), &input)
		}
	}
	return names
}

func (s surface) addSchema(path string, schema *offeredSchema) {
	for name, property := range schema.Properties {
		optional := "optional"
		if slices.Contains(schema.Required, name) {
			optional = ""
		}
		s.add(path+"."+name, property.Type, optional)
		s.addSchema(path+"."+name, property)
	}
	for _, element := range []*offeredSchema{schema.Items, schema.Values} {
		if element != nil {
			s.add(path+"[]", element.Type)
			s.addSchema(path+"[]", element)
		}
	}
}
