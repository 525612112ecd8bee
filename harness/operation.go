package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"sync"

	"github.com/ptyctl/ptyctl/harness/api"
)

// table is filled at its first use. sync.OnceValue would be an initialisation cycle, since
// operations call one another.
var table struct {
	once sync.Once
	all  []operation
}

func operations() []operation {
	table.once.Do(func() { table.all = defineOperations() })
	return table.all
}

// defineOperations lists every operation. To add one, name it and its types in harness/api,
// define it in a file here, and list it below.
func defineOperations() []operation {
	return []operation{
		openTool(),
		onSession(sendTool(), waits),
		onSession(waitTool(), waits),
		onSession(tailTool(), 0),
		onSession(historyTool(), 0),
		onSession(screenTool(), 0),
		onSession(resizeTool(), 0),
		onSession(signalTool(), 0),
		listTool(),
		onSession(closeTool(), 0),
		shellOpenTool(),
		surfacesTool(),
		onKeptShell(shellTool()),
		onJob(jobOutputTool()),
		onJob(jobKillTool()),
		sshStartTool(),
		onSession(forSSH(sendTool()), waits),
		onSession(forSSH(tailTool()), 0),
		onSession(forSSH(closeTool()), 0),
		winListTool(),
		winReadTool(),
		winWriteTool(),
		winRunTool(),
		winOpenTool(),
		winPathTool(),
		winDrivesTool(),

		define(api.Open, open),
		define(api.OpenGroup, openGroup),
		onSession(define(api.Send, asTurn(send)), waits),
		onSession(define(api.Wait, asTurn(wait)), waits),
		onSession(define(api.Tail, tail), 0),
		onSession(define(api.History, history), 0),
		onSession(define(api.Screen, screen), 0),
		onSession(define(api.Watch, watch), endless),
		define(api.Events, events),
		onSession(define(api.Attach, attach), anyOwner),
		onSession(define(api.Type, typeKeys), anyOwner|endless),
		define(api.OpenWindow, openWindow),
		define(api.ListAll, listAll),
		define(api.ListClosed, listClosed),
		define(api.CloseAll, closeAll),
		define(api.Hold, hold),
		onKeptShell(define(api.Exec, execute)),
		onJob(define(api.JobRead, readJob)),
		onJob(define(api.JobEnd, killJob)),
		define(api.JobList, listJobs),
		define(api.JobListAll, listAllJobs),
		define(api.CheckTurns, checkTurns),
		define(api.Doctor, doctor),
		define(api.WhichConsole, whichConsole),
		define(api.ConfigShow, configShow),
		define(api.ConfigEdit, configEdit),
		define(api.ConfigPreview, configPreview),
		onSession(define(api.Strokes, strokes), anyOwner|endless),
		onSession(define(api.Transcript, transcript), anyOwner),
		onSession(define(api.Search, search), anyOwner),
		define(api.FindPresets, findPresets),
		onSession(define(api.CloseAny, closeAny), anyOwner),
		define(opLink, serveLink),
	}
}

func findOperation(among []operation, name string) (operation, error) {
	i := slices.IndexFunc(among, func(op operation) bool { return op.name == name })
	if i < 0 {
		return operation{}, invalid("unknown operation %.40q", name)
	}
	return among[i], nil
}

// perform is one operation's call of another, through the table, so that it finds a session in any daemon.
func perform[In, Out any](ctx context.Context, c call, name api.Op[In, Out], in In) (out Out, _ error) {
	op, findErr := findOperation(operations(), string(name))
	input, err := name.Encode(in)
	if err := cmp.Or(findErr, err); err != nil {
		return out, err
	}
	c.output, c.stderr = nil, nil
	value, _, err := op.run(ctx, c, input)
	if err != nil {
		return out, err
	}
	return name.Decode(value)
}

// An operation is a row of the table, with its types hidden behind JSON.
type operation struct {
	name string
	run  func(context.Context, call, json.RawMessage) (value any, _ toolText, _ error)

	// These are for an operation that another daemon runs.
	check  func(input json.RawMessage) error
	decode func(result json.RawMessage) (any, error)

	// Only tools have the rest.
	entry       Entry
	description string
	readOnly    bool
	input       reflect.Type
	adapt       func(*toolDescription, machineInfo)
}

// A handler carries out an operation.
type handler[In, Out any] func(context.Context, call, In) (Out, error)

// define makes an operation that is for front ends, and that no model sees.
func define[In, Out any](name api.Op[In, Out], handle handler[In, Out]) operation {
	return defineTool(name, tool[In, Out]{handle: handle, text: func(call, In, Out) toolText { return toolText{} }})
}

// A tool defines an operation that a model may call.
type tool[In, Out any] struct {
	entry       Entry
	description string
	readOnly    bool
	adapt       func(*toolDescription, machineInfo) // if set, adapts the description to the machine
	handle      handler[In, Out]
	text        func(call, In, Out) toolText
}

func defineTool[In, Out any](name api.Op[In, Out], t tool[In, Out]) operation {
	return operation{
		name: string(name), entry: t.entry, description: t.description, readOnly: t.readOnly,
		input: reflect.TypeFor[In](), adapt: t.adapt,
		check: func(input json.RawMessage) error {
			_, err := decode[In](input)
			return err
		},
		decode: func(result json.RawMessage) (any, error) { return name.Decode(result) },
		run: func(ctx context.Context, c call, input json.RawMessage) (any, toolText, error) {
			in, err := decode[In](input)
			if err != nil {
				return nil, toolText{}, err
			}
			out, err := t.handle(ctx, c, in)
			if err != nil {
				return nil, toolText{}, err
			}
			return out, t.text(c, in, out), nil
		},
	}
}
