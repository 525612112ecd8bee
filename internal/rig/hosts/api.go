package hosts

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// An Answer is one message of a model: a call of a tool, or else its last words.
type Answer struct {
	ID          int // differs between the messages of a conversation
	Text        string
	Tool, Input string // Input is a JSON object
}

// WriteAnthropic streams an answer as Anthropic's Messages API does.
func WriteAnthropic(w http.ResponseWriter, a Answer) {
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":`+quote(a.Text)+`}`, "end_turn"
	if a.Tool != "" {
		block, stop = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":%q,"input":{}}`, a.ID, a.Tool), "tool_use"
		delta = `{"type":"input_json_delta","partial_json":` + quote(a.Input) + `}`
	}
	const usage = `"usage":{"input_tokens":1,"output_tokens":1}`
	writeEvents(w, [][2]string{
		{"message_start", fmt.Sprintf(`,"message":{"id":"m%d","role":"assistant","model":"mock","content":[],%s}`, a.ID, usage)},
		{"content_block_start", `,"index":0,"content_block":` + block},
		{"content_block_delta", `,"index":0,"delta":` + delta},
		{"content_block_stop", `,"index":0`},
		{"message_delta", `,"delta":{"stop_reason":"` + stop + `"},` + usage},
		{"message_stop", ""},
	})
}

// WriteOpenAI streams an answer as OpenAI's Responses API does. A tool is one of ptyctl's.
func WriteOpenAI(w http.ResponseWriter, a Answer) {
	item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":` + quote(a.Text) + `}]}`
	if a.Tool != "" {
		item = fmt.Sprintf(`{"type":"function_call","call_id":"c%d","namespace":"mcp__ptyctl","name":%q,"arguments":%s}`, a.ID, a.Tool, quote(a.Input))
	}
	writeOpenAIItem(w, a.ID, item)
}

// WriteOpenAIScript is WriteOpenAI for the models that call tools from JavaScript, in
// Codex's code mode. The script prints the text of the result.
func WriteOpenAIScript(w http.ResponseWriter, a Answer) {
	if a.Tool == "" {
		WriteOpenAI(w, a)
		return
	}
	script := fmt.Sprintf("text((await tools.mcp__ptyctl__%s(%s)).content[0].text)", a.Tool, a.Input)
	writeOpenAIItem(w, a.ID, fmt.Sprintf(`{"type":"custom_tool_call","call_id":"c%d","name":"exec","input":%s}`, a.ID, quote(script)))
}

func writeOpenAIItem(w http.ResponseWriter, id int, item string) {
	response := fmt.Sprintf(`,"response":{"id":"r%d"}`, id)
	writeEvents(w, [][2]string{{"response.created", response}, {"response.output_item.done", `,"item":` + item}, {"response.completed", response}})
}

// WriteGoogle streams an answer as the Gemini API does.
func WriteGoogle(w http.ResponseWriter, a Answer) {
	part := `{"text":` + quote(a.Text) + `}`
	if a.Tool != "" {
		args, _ := json.Marshal(json.RawMessage(a.Input)) // on one line
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, a.Tool, args)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, `data: {"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}]}`+"\n\n", part)
}

// writeEvents sends server-sent events, each given as its type and its other fields.
func writeEvents(w http.ResponseWriter, events [][2]string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", event[0], event[1])
	}
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}
