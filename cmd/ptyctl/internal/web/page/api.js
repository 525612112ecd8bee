// Calls to ptyctl's operations. The types mirror those of harness/api.

/**
 * @typedef {{cols: number, rows: number}} Size
 *
 * @typedef {object} Status
 * @property {"prompt" | "input" | "secret" | "running" | "exited"} kind
 * @property {boolean} certain
 * @property {number} [exitCode]
 * @property {string} [signal]
 * @property {string} [reason]
 * @property {string} [prompt]
 *
 * @typedef {object} Session
 * @property {string} sessionId
 * @property {string} [name]
 * @property {string} owner
 * @property {string} [preset]
 * @property {string[]} command
 * @property {string} cwd
 * @property {Size} size
 * @property {string} started
 * @property {number} cursor the end of its output
 * @property {Status} status
 *
 * @typedef {object} Cells
 * @property {string} text
 * @property {number} width
 * @property {string} [fg]
 * @property {string} [bg]
 * @property {boolean} [bold]
 * @property {boolean} [italic]
 * @property {boolean} [underline]
 * @property {boolean} [strike]
 *
 * @typedef {{size: Size, title: string, cursor: {row: number, col: number}, cursorVisible: boolean, lines: Cells[][]}} Frame
 * @typedef {{key: string} | {text: string} | {paste: string}} Stroke
 *
 * @typedef {{name: string, group: string, usable: boolean, executable?: string, note?: string}} Finding
 * @typedef {{ok: boolean, tested: boolean, version?: string, problem?: string}} Report
 *
 * @typedef {{key: string, value: string, default: boolean}} Setting
 * @typedef {{key: string, value?: string}} Edit with no value, it unsets the key
 * @typedef {{key: string, line?: number, message: string, blocks: boolean}} Problem
 * @typedef {{preset: string, executable: string}} Opening
 *
 * @typedef {object} Preview
 * @property {string} path
 * @property {string} version
 * @property {Setting[]} settings
 * @property {Setting[]} defaults
 * @property {Problem[]} problems
 * @property {Opening} default
 * @property {Opening} auto
 * @property {Finding[]} presets
 *
 * @typedef {object} Operations each one's input and result
 * @property {[{}, {sessions: Session[]}]} list_all
 * @property {[{preset: string, name: string, cwd: string, size: Size}, {sessionId: string}]} open
 * @property {[{id: string, strokes: Stroke[]}, {}]} strokes
 * @property {[{id: string, lines: number}, {text: string, earlier: boolean}]} transcript
 * @property {[{id: string, size: Size}, Session]} attach
 * @property {[{id: string}, {closed: boolean}]} close_any
 * @property {[{}, {default: string, presets: Finding[]}]} shell_surfaces
 * @property {[{preset: string, localOnly: boolean}, {presets: Report[]}]} doctor
 * @property {[{edits: Edit[]}, Preview]} config_preview
 * @property {[{version: string, edits: Edit[]}, {}]} config_edit
 */

/** An operation's failure, with its code. */
export class Failure extends Error {
  /** @param {{code: string, message: string}} error */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/**
 * @param {unknown} error
 * @returns {string}
 */
export const reason = (error) => (error instanceof Error ? error.message : String(error));

/**
 * The address is relative, so it carries the token.
 * @param {string} operation
 * @param {object} input
 * @param {AbortSignal} [signal]
 * @returns {Promise<Response>}
 */
async function post(operation, input, signal) {
  const response = await fetch(`call/${operation}`, { method: "POST", body: JSON.stringify(input), signal }).catch(() => {
    signal?.throwIfAborted();
    throw new Error("ptyctl web does not answer. Run it again, and open the address that it prints; your terminals go on meanwhile.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/**
 * @template {keyof Operations} Name
 * @param {Name} operation
 * @param {Operations[Name][0]} input
 * @param {AbortSignal} [signal]
 * @returns {Promise<Operations[Name][1]>}
 */
export async function call(operation, input, signal) {
  const { result, error } = await (await post(operation, input, signal)).json();
  if (error) throw new Failure(error);
  return result;
}

/**
 * Passes on a session's frames until it exits. Of those that arrive together,
 * only the last is parsed.
 * @param {string} id
 * @param {(frame: Frame) => void} show
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export async function watch(id, show, signal) {
  const { body } = await post("watch", { id, anyOwner: true, frames: true }, signal);
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let unfinished = ""; ; ) {
    const chunk = (await reader?.read())?.value;
    signal.throwIfAborted();
    if (chunk === undefined) throw new Error("the stream of frames broke off");
    const lines = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";

    const outcome = /^\{"(result|error)"/.test(lines.at(-1) ?? "") ? lines.pop() : undefined;
    const frame = lines.pop();
    if (frame) show(JSON.parse(frame));
    if (outcome) {
      const { error } = JSON.parse(outcome);
      if (error) throw new Failure(error);
      return;
    }
  }
}
