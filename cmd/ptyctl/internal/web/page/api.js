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
 * @property {boolean} [unreachable] the daemon that holds it does not answer
 * @property {boolean} [kept] only its transcript is left; the page sets this
 *
 * @typedef {{type: string, sessionId?: string, owner: string, name?: string, status: Status}} SessionEvent
 * @typedef {{number: number, command: string, cwd: string, exitCode?: number, running?: boolean, started: string, durationMs: number, by: string}} Command
 * @typedef {{text: string, from: number, to: number, earlier: boolean, later?: number, dropped?: boolean}} Excerpt
 * @typedef {{matches: {cursor: number, command?: number, text: string}[], cursor: number, more: boolean, dropped?: boolean}} Matches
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
 * @typedef {{size: Size, title: string, cursor: {row: number, col: number}, cursorVisible: boolean, lines: Cells[][], wrapped?: number[], mouse?: number}} Frame
 * @typedef {{action: "press" | "release" | "move", button: string, row: number, col: number, alt: boolean, ctrl: boolean}} Mouse
 * @typedef {{key: string} | {text: string} | {paste: string} | {mouse: Mouse}} Stroke
 *
 * @typedef {{name: string, group: string, usable: boolean, executable?: string, note?: string}} Finding
 * @typedef {{ok: boolean, tested: boolean, executable?: string, version?: string, problem?: string, notes?: string[]}} Report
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
 * @property {[{all: true}, {sessions: Session[]}]} list_closed
 * @property {[{id: string, lines: number, since?: number, before?: number, command?: number}, Excerpt]} transcript
 * @property {[{id: string, text: string, since: number}, Matches]} transcript_search
 * @property {[{id: string, anyOwner: true, last: number}, {commands: Command[], interrupted?: boolean}]} history
 * @property {[{id: string, size: Size}, Session]} attach
 * @property {[{id: string}, {closed: boolean}]} close_any
 * @property {[{}, {default: string, presets: Finding[]}]} find_presets
 * @property {[{preset: string, localOnly: boolean}, {presets: Report[]}]} doctor
 * @property {[{edits: Edit[]}, Preview]} config_preview
 * @property {[{version: string, edits: Edit[]}, {version: string}]} config_edit
 */

export const noAnswer = "ptyctl web does not answer. Resume it, or run it again and open the address that it prints; your terminals go on meanwhile.";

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
    throw new Error(noAnswer);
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
 * Passes on the lines of a stream, as many at once as arrive together, until it ends.
 * @param {"watch" | "events"} operation
 * @param {object} input
 * @param {(lines: string[]) => void} take
 * @param {AbortSignal} [signal]
 * @returns {Promise<void>}
 */
export async function stream(operation, input, take, signal) {
  const { body } = await post(operation, input, signal);
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let unfinished = ""; ; ) {
    const chunk = (await reader?.read().catch(() => undefined))?.value;
    signal?.throwIfAborted();
    if (chunk === undefined) throw new Error(noAnswer);
    const lines = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";

    const outcome = /^\{"(result|error)"/.test(lines.at(-1) ?? "") ? lines.pop() : undefined;
    if (lines.length > 0) take(lines);
    if (outcome) {
      const { error } = JSON.parse(outcome);
      if (error) throw new Failure(error);
      return;
    }
  }
}
