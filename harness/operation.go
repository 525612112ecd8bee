package harness

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/ptyctl/ptyctl/harness/api"
)

// operations is the table. To add one, name it and its types in harness/api,
// define it in a file here, and list it below.
func operations() []operation {
	return []operation{
		openTool(),
		sendTool(),
		waitTool(),
		tailTool(),
		historyTool(),
		screenTool(),
		resizeTool(),
		signalTool(),
		listTool(),
		closeTool(),
		shellOpenTool(),
		surfacesTool(),
		shellTool(),
		jobOutputTool(),
		jobKillTool(),
		sshStartTool(),
		forSSH(sendTool()),
		forSSH(tailTool()),
		forSSH(closeTool()),
		winListTool(),
		winReadTool(),
		winWriteTool(),
		winRunTool(),
		winOpenTool(),
		winPathTool(),
		winDrivesTool(),

		define(api.Open, open),
		define(api.Send, asTurn(send)),
		define(api.Wait, asTurn(wait)),
		define(api.Tail, tail),
		define(api.History, history),
		define(api.Screen, screen),
		define(api.Watch, watch),
		define(api.Events, events),
		define(api.Attach, attach),
		define(api.Type, typeKeys),
		define(api.OpenWindow, openWindow),
		define(api.ListAll, listAll),
		define(api.ListClosed, listClosed),
		define(api.CloseAll, closeAll),
		define(api.Hold, hold),
		define(api.Exec, execute),
		define(api.JobRead, readJob),
		define(api.JobEnd, killJob),
		define(api.JobList, listJobs),
		define(api.CheckTurns, checkTurns),
		define(api.Doctor, doctor),
		define(api.WhichConsole, whichConsole),
		define(api.ConfigShow, configShow),
		define(api.ConfigEdit, configEdit),
		define(api.ConfigPreview, configPreview),
		define(api.Strokes, strokes),
		define(api.Transcript, transcript),
		define(api.CloseAny, closeAny),
	}
}

// An operation is a row of the table, with its types hidden behind JSON.
type operation struct {
	name string
	run  func(context.Context, call, json.RawMessage) (value any, _ toolText, _ error)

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
