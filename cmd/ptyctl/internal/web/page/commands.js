// Lists a session's commands, each of which opens its output.

/** @import {Command} from "./api.js" */
import { call, reason } from "./api.js";
import { byId, coalesce, make, reconcile, setText, showText } from "./dom.js";
import { duration } from "./status.js";

const pageLength = 200;

const pane = byId("commands");

/** @type {Map<string, {element: HTMLElement}>} by number */
const rows = new Map();
/** @type {{id: string, last: number, open: (command: Command) => void} | undefined} */
let shown;

/**
 * Shows a session's commands, or none. Called again, it brings them up to date.
 * @param {string} id
 * @param {(command: Command) => void} open
 */
export function show(id, open) {
  if (id !== shown?.id) {
    shown = id ? { id, last: pageLength, open } : undefined;
    draw([], "");
  }
  if (shown) load();
}

const load = coalesce(async () => {
  const asked = shown;
  if (!asked) return;
  try {
    const { commands, interrupted } = await call("history", { id: asked.id, anyOwner: true, last: asked.last });
    const note = interrupted ? "The transcript stops before the session’s end, so the last commands may be missing." : "";
    if (asked === shown) draw(commands, commands.length === 0 ? "No shell has run a command in this session." : note);
  } catch (error) {
    if (asked === shown) showText(byId("commands-note"), reason(error));
  }
});

/**
 * The newest is first.
 * @param {Command[]} commands
 * @param {string} note
 */
function draw(commands, note) {
  const byNumber = new Map(commands.toReversed().map((command) => [String(command.number), command]));
  reconcile(byId("command-rows"), rows, [...byNumber.keys()], () => ({
    element: make("button", { className: "row" }, make("small", {}), make("code", {}), make("span", {}), make("small", {}), make("small", {})),
  }));
  for (const [number, { element }] of rows) fill(element, /** @type {Command} */ (byNumber.get(number)));
  showText(byId("commands-note"), note);
  byId("more-commands").hidden = commands.length !== shown?.last || commands[0].number === 1;
}

/**
 * @param {HTMLElement} row
 * @param {Command} command
 */
function fill(row, command) {
  const { number, exitCode, running, cwd, by } = command;
  const started = new Date(command.started);
  const isToday = started.toDateString() === new Date().toDateString();
  const end = running ? "running" : exitCode === undefined ? "ended" : `exit ${exitCode}`;
  const texts = [String(number), command.command || "(not recorded)", end, running ? "" : duration(command.durationMs), isToday ? started.toLocaleTimeString() : started.toLocaleString()];
  texts.forEach((text, i) => setText(/** @type {HTMLElement} */ (row.children[i]), text));
  row.children[2].className = `status ${running ? "running" : exitCode ? "failed" : exitCode === 0 ? "passed" : ""}`;
  row.title = `${by === "person" ? "Typed by a person" : "Sent by its owner"}${cwd && ` in ${cwd}`}`;
  row.onclick = () => shown?.open(command);
}

byId("more-commands").onclick = () => {
  if (shown) shown.last += pageLength;
  load();
  pane.focus();
};
