// Draws a session's screen from its frames.

/** @import {Cells, Frame, Size} from "./api.js" */
import { watch } from "./api.js";
import { byId, make, setText } from "./dom.js";

// Watching never resizes a session: the text shrinks to fit, and then scrolls.
const fontSizes = [14, 13, 12, 11, 10, 9];
const lineHeight = 1.2;

const padding = 12; // around the grid, as the style sheet has it

// A browser has six connections to a server for all its windows, and calls need some.
const maxStreams = 4;

const screen = byId("screen");
const grid = byId("grid");
const rows = byId("rows");

/** @type {{id: string, stop: AbortController, broken: boolean} | undefined} */
let stream;
/** @type {Frame | undefined} the latest, until it is drawn */
let pending;
/** @type {string[]} the rows on the page, as JSON */
let drawn = [];
let drawnSize = "";

/**
 * Shows a session, or none. Called again, it reopens a stream that broke.
 * @param {string} id
 */
export function show(id) {
  if (stream?.id === id && !stream.broken) return;
  stream?.stop.abort();
  if (stream?.id !== id) clear();
  const started = { id, stop: new AbortController(), broken: false };
  stream = started;
  // The listing tells why: the session is gone, or the server is.
  if (id) follow(id, started.stop).catch(() => (started.broken = true));
}

/**
 * Draws a session's frames. The holders of a shared lock count the windows that
 * stream, and one too many breaks off after a frame, until the next call of show.
 * @param {string} id
 * @param {AbortController} stop
 * @returns {Promise<void>}
 */
async function follow(id, stop) {
  await navigator.locks.request("stream", { mode: "shared" }, async () => {
    const { held = [] } = await navigator.locks.query();
    /** @param {Frame} frame */
    const take = (frame) => {
      schedule(frame);
      if (held.length > maxStreams) stop.abort();
    };
    await watch(id, take, stop.signal);
  });
}

function clear() {
  [pending, drawn] = [undefined, []];
  rows.replaceChildren();
  screen.scrollTo(0, 0);
  setText(byId("title"), "");
  byId("cursor").hidden = true;
}

/** @param {Frame} frame */
function schedule(frame) {
  if (!pending) requestAnimationFrame(draw);
  pending = frame;
}

function draw() {
  if (!pending) return;
  const { size, title, cursor, cursorVisible, lines } = pending;
  const moved = drawn.length === 0 || grid.style.getPropertyValue("--row") !== String(cursor.row) || byId("cursor").hidden;
  pending = undefined;

  while (rows.children.length > lines.length) rows.lastChild?.remove();
  drawn = lines.map((line, y) => {
    const json = JSON.stringify(line);
    const row = rows.children[y] ?? rows.appendChild(make("div", {}));
    if (json !== drawn[y]) row.replaceChildren(...line.map(span), "\n");
    return json;
  });
  for (const [name, value] of Object.entries({ ...size, ...cursor })) grid.style.setProperty(`--${name}`, String(value));
  setText(byId("title"), title);
  byId("cursor").hidden = !cursorVisible;

  if (drawnSize !== (drawnSize = JSON.stringify(size))) fit();
  if (moved) revealCursor();
}

/**
 * @param {Cells} cells
 * @returns {HTMLElement}
 */
function span({ text, width, fg = "", bg = "", ...attributes }) {
  const element = make("span", { className: Object.keys(attributes).join(" ") }, text);
  Object.assign(element.style, { width: `${width}ch`, color: fg, backgroundColor: bg });
  return element;
}

/** A program that hides its cursor leaves it anywhere. */
export function revealCursor() {
  if (!byId("cursor").hidden) byId("keyboard").scrollIntoView({ block: "nearest", inline: "nearest" });
}

function fit() {
  for (const size of fontSizes) {
    grid.style.fontSize = `${size}px`;
    grid.style.setProperty("--line", `${Math.round(size * lineHeight)}px`);
    if (screen.scrollWidth <= screen.clientWidth && screen.scrollHeight <= screen.clientHeight) return;
  }
}

/** @returns {Size} the terminal that would fill the pane at the largest font */
export function room() {
  document.body.classList.add("measuring");
  const { width, height } = screen.getBoundingClientRect();
  const cellWidth = byId("ruler").getBoundingClientRect().width / 100;
  document.body.classList.remove("measuring");
  return {
    cols: Math.max(40, Math.floor((width - 2 * padding) / cellWidth)),
    rows: Math.max(10, Math.floor((height - 2 * padding) / Math.round(fontSizes[0] * lineHeight))),
  };
}

new ResizeObserver(fit).observe(screen, { box: "border-box" });
