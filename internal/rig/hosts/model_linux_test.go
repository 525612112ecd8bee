package hosts

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
)

// A model hands each request of a conversation to the test, and answers as the test says.
type model struct {
	write    func(http.ResponseWriter, Answer)
	requests chan request
	answers  chan Answer

	mu    sync.Mutex
	taken int // requests handed over
}

// A request is what a host sent the model.
type request struct {
	body    string
	results []string // of the tool calls so far
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	req := request{string(body), toolResults(body)}
	m.mu.Lock()
	isNext := offersTools(body) && len(req.results) == m.taken
	if isNext {
		m.taken++
	}
	m.mu.Unlock()
	if !isNext { // hosts also ask for titles and the like
		m.write(w, Answer{Text: "done"})
		return
	}
	m.requests <- req
	select {
	case answer := <-m.answers:
		answer.ID = len(req.results)
		m.write(w, answer)
	case <-r.Context().Done():
	}
}

func offersTools(body []byte) bool {
	var req struct{ Tools []json.RawMessage }
	_ = json.Unmarshal(body, &req)
	return len(req.Tools) > 0 || strings.Contains(string(body), `"type":"additional_tools"`)
}

// toolResults reads a request to any of the three APIs.
func toolResults(body []byte) (results []string) {
	type item struct {
		Type            string
		Content, Output json.RawMessage
	}
	var req struct {
		Messages []struct{ Content []item }
		Input    []item
		Contents []struct {
			Parts []struct {
				FunctionResponse *struct {
					Response struct{ Output, Error string }
				}
			}
		}
	}
	_ = json.Unmarshal(body, &req) // it skips a message whose content is a plain string
	for _, message := range req.Messages {
		for _, block := range message.Content {
			if block.Type == "tool_result" {
				results = append(results, textOf(block.Content))
			}
		}
	}
	for _, item := range req.Input {
		if strings.HasSuffix(item.Type, "_call_output") {
			results = append(results, textOf(item.Output))
		}
	}
	for _, message := range req.Contents {
		for _, part := range message.Parts {
			if f := part.FunctionResponse; f != nil {
				results = append(results, cmp.Or(f.Response.Output, f.Response.Error))
			}
		}
	}
	return results
}

// textOf reads a string, or a list of blocks of text.
func textOf(content json.RawMessage) (text string) {
	var blocks []struct{ Text string }
	if json.Unmarshal(content, &text) != nil {
		_ = json.Unmarshal(content, &blocks)
	}
	for _, block := range blocks {
		text += block.Text
	}
	return text
}
