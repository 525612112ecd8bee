package turn

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/spawn"
)

// A bench is a Tracker with a bash that the test plays, and an index in plain sight.
type bench struct {
	*Tracker
	hidden   Spans
	commands []Command
	output   string
	now      time.Time
}

func (b *bench) Hide(span Span)         { b.hidden.Add(span) }
func (*bench) SetAltScreen(int64, bool) {}
func (*bench) Resize(int64, spawn.Size) {}
func (*bench) PutInput(InputRecord)     {}
func (b *bench) PutCommand(c Command)   { b.commands = append(b.commands[:c.Number-1], c) }

var marks = strings.NewReplacer(
	"{A}", "\x1b]133;A;ptyctl=N\a", "{B}", "\x1b]133;B;ptyctl=N;exec\a", "{C}", "\x1b]133;C;ptyctl=N\a",
	"{D}", "\x1b]133;D;0;ptyctl=N\a", "{D+changed}", "\x1b]133;D;0;ptyctl=N;changed\a", "{D+jobs}", "\x1b]133;D;0;ptyctl=N;changed;jobs\a",
	"{D+traced}", "\x1b]133;D;0;ptyctl=N;traced\a", "\n", "\r\n")

func newBench(start string) *bench {
	b := &bench{now: time.Unix(1, 0)}
	b.Tracker = NewTracker(b, Config{Size: spawn.Size{Cols: 80, Rows: 24}, Shell: "bash", Nonce: "N"}, b.now)
	b.print(start)
	return b
}

func (b *bench) print(output string) {
	output, b.now = marks.Replace(output), b.now.Add(time.Second)
	b.output += output
	b.Output([]byte(output), b.now)
}

func (b *bench) send(text string) {
	b.Input(InputEvent{Text: text, Submits: true, Listening: true}, b.now)
}

func (b *bench) shown() string {
	var text strings.Builder
	for _, part := range b.hidden.Outside(Span{0, b.ReplyLimit()}) {
		text.WriteString(b.config.textOf([]byte(b.output[part.From:part.To])))
	}
	return text.String()
}

func TestOnlyPromptEchoAndKnownLinesAreHidden(t *testing.T) {
	const plain, chatty = "{D}{A}$ {B}", "{D}took 1 ms\n{A}$ {B}"
	for name, test := range map[string]struct{ prompt, command, output, want string }{
		"a line before the echo":        {plain, "echo hi", "job\necho hi\n{C}hi\n" + plain, "job\nhi\n"},
		"a line on the echo's row":      {plain, "echo hi", "\x1b[7mecho hi\x1b[27mjob\n\n{C}hi\n" + plain, "job\nhi\n"},
		"a line that is in the command": {plain, "seq 50", "5\nseq 50\n{C}" + plain, "5\n"},
		"a hint of the editor's":        {plain, "ls", "ls\x1b[2m -l\x1b[m\b\b\b\x1b[K\n{C}" + plain, ""},
		"an echo in the C locale":       {plain, "echo x汉字", "job\necho x\\346\\261\n\r\\211\\345\\255\\227\n{C}" + plain, "job\n"},
		"a job's line with octal bytes": {plain, "echo x汉", "job \\346\necho x\\346\\261\\211\n{C}" + plain, "job \\346\n"},
		"an echo with no terminfo":      {plain, "echo a\necho b", "job\necho a^Jecho b\n{C}" + plain, "job\n"},
		"a line before the prompt":      {plain, "true", "true\n{C}{D}job\n{A}$ {B}", "job\n"},
		"a prompt of two lines":         {plain, "true", "true\n{C}{D}{A}~/src\n$ {B}", ""},
		"what they always print":        {chatty, "true", "true\n{C}{D}job\ntook 250 ms\n{A}$ {B}", "job\n"},
		"what changed ones print":       {plain, "PROMPT_COMMAND=x", "PROMPT_COMMAND=x\n{C}{D+changed}noise\n{A}$ {B}", ""},
		"or may be a job's":             {plain, "PROMPT_COMMAND=x", "PROMPT_COMMAND=x\n{C}{D+jobs}job\n{A}$ {B}", "job\n"},
		"a trace of prompt commands":    {plain, "set -x", "set -x\n{C}{D+traced}++ history -a\njob\n{A}$ {B}", "job\n"},
		"a command that says prompt":    {plain, "serve --prompt", "serve --prompt\n{C}{D}job\n{A}$ {B}", "job\n"},
		"a flood beside a long command": {plain, strings.Repeat("x", 1<<20), strings.Repeat("job\n", 30_000) + "{C}", strings.Repeat("job\n", 30_000)},
		"a flood before the prompt":     {plain, "true", "true\n{C}{D}" + strings.Repeat("job\n", 100_000), strings.Repeat("job\n", 100_000)},
	} {
		b := newBench(test.prompt)
		b.send("true")
		b.print("true\n{C}" + test.prompt)
		b.send(test.command)
		if b.print(test.output); b.shown() != test.want {
			t.Errorf("%s: got %.200q, want %.200q", name, b.shown(), test.want)
		}
	}
}

func TestAPromptThatIsPrintedAgainEndsNoCommand(t *testing.T) {
	prompt := func(serial int) string {
		return fmt.Sprintf("\x1b]133;D;0;ptyctl=N;n=%d\a$ \x1b]133;B;ptyctl=N;shell=sh\a", serial)
	}
	b := newBench(prompt(1))
	b.send("sleep 1")
	if b.print("\r" + prompt(1)); b.State(b.now).AtPrompt() || b.shown() != "" {
		t.Errorf("got %+v, showing %q", b.State(b.now), b.shown())
	}
	if b.print(prompt(2)); !b.State(b.now).AtPrompt() {
		t.Errorf("got %+v", b.State(b.now))
	}
}

func TestHalfAPromptOnTheRightIsNotOutput(t *testing.T) {
	b := newBench("{D}{A}$ {B}\r\x1b[70C{A}rig")
	if !b.CommitIdle(b.State(b.now), true) || b.shown() != "" {
		t.Errorf("got %q", b.shown())
	}
	if b.print("ht\x1b]133;Z;ptyctl=N\a\rjob\n"); b.shown() != "job\n" {
		t.Errorf("got %q", b.shown())
	}
}

func TestAPromptDrawnAgainJustBeforeAnInputIsNotOutput(t *testing.T) {
	b := newBench("{D}$ \x1b]133;B;ptyctl=N\a")
	b.print("\r\x1b[J\r$ ")
	b.Input(InputEvent{Text: "id", Submits: true, Listening: true, EditorEcho: &Edit{Prompt: "$ ", Text: "id"}}, b.now)
	if b.print("id\nme\n"); b.shown() != "me\n" {
		t.Errorf("got %q", b.shown())
	}
}

func TestACallersLineEndsTheEchoOfAPersonsKeys(t *testing.T) {
	const prompt = "{D}$ \x1b]133;B;ptyctl=N\a"
	for name, test := range map[string]struct {
		keys, keysEcho string
		line           InputEvent
	}{
		"Enter":     {"echo half", "echo half", InputEvent{Keys: "\r", KernelEcho: "\n", TTY: TTYState{Discipline: Cooked}}},
		"a command": {"a\x7f", "a\b \b", InputEvent{Text: "echo half", Submits: true, EditorEcho: &Edit{Prompt: "$ ", Text: "echo half"}}},
	} {
		b := newBench(prompt)
		b.Input(InputEvent{By: ByPerson, Keys: test.keys, TTY: test.line.TTY}, b.now)
		b.print(test.keysEcho)
		test.line.Listening = true
		b.Input(test.line, b.now)
		if b.print(test.line.Text + "\nhalf\n" + prompt); b.shown() != "half\n" {
			t.Errorf("%s: got %q", name, b.shown())
		}
	}
}

func TestACommandsTimesComeFromItsEvents(t *testing.T) {
	b := newBench("{D}{A}$ {B}")
	b.send("sleep 2")
	b.print("sleep 2\n{C}")
	b.print("")
	b.print("{D}")
	b.print("{A}$ {B}")
	if c := b.commands[0]; len(b.commands) != 1 || c.Ended.Sub(c.Started) != 2*time.Second || !c.Output.Empty() {
		t.Errorf("got %+v", b.commands)
	}
}

func TestATerminalsReportsAreNoTyping(t *testing.T) {
	b := newBench("{D}{A}$ {B}")
	b.Input(InputEvent{By: ByPerson, Keys: "\x1b[I\x1b[<35;1;1M\x1b[O"}, b.now)
	if state := b.State(b.now); !state.AtPrompt() || b.PersonIsTyping(state.Evidence, true) {
		t.Errorf("got %+v", state)
	}
}

func TestASecretIsNotRemembered(t *testing.T) {
	for name, event := range map[string]InputEvent{
		"sent at its turn":    {Text: "hunter2", Listening: true},
		"sent ahead":          {Text: "hunter2", Submits: true, TTY: TTYState{Discipline: Hidden}},
		"typed":               {By: ByPerson, Keys: "hunter2\rhunter2", TTY: TTYState{Discipline: Hidden}},
		"typed through relay": {By: ByPerson, Keys: "hunter2\rhunter2", TTY: TTYState{Discipline: Transparent}},
	} {
		b := newBench("{D}{A}$ {B}")
		b.send("sudo true")
		b.print("sudo true\n{C}Password: ")
		b.Input(event, b.now)
		if kept := fmt.Sprint(b.Tracker.commands, string(b.input.draft.text)); strings.Contains(kept, "hunter2") {
			t.Errorf("%s: %s", name, kept)
		}
	}
}

func TestHalfALineFromAJobIsKeptWhileAPersonTypes(t *testing.T) {
	b := newBench("{D}{A}$ {B}")
	b.Input(InputEvent{By: ByPerson, Keys: "echo", Line: "$ "}, b.now)
	b.print("echoFATAL: disk full")
	if b.CommitIdle(b.State(b.now), false); b.shown() != "FATAL: disk full" {
		t.Errorf("got %q", b.shown())
	}
}

func TestWhoseLineItIs(t *testing.T) {
	b := newBench("{D}{A}$ {B}")
	typing := func(line string) bool { return b.PersonIsTyping(Evidence{Line: line}, true) }
	b.Input(InputEvent{By: ByPerson, Keys: "x\x7f", Line: "$ "}, b.now)
	b.Input(InputEvent{Text: "echo", Listening: true}, b.now)
	if typing("$ echo") {
		t.Error("a caller's own text was taken for a person's")
	}
	b = newBench("{D}{A}$ {B}")
	b.Input(InputEvent{By: ByPerson, Keys: "\x1b[A", Line: "$ "}, b.now)
	if b.print("rm -r oldjob\n"); !typing("") {
		t.Error("a job's line has hidden a recalled command")
	}
}
