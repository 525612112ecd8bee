// Draws a session's screen from its frames.

/** @import {Cells, Frame, Size} from "./api.js" */
import { reason, stream } from "./api.js";
import { byId, make, showText } from "./dom.js";

// Watching never resizes a session: the text shrinks to fit, and then scrolls.
const fontSizes = [14, 13, 12];
const lineHeight = 1.2;

const padding = 12; // around the grid, as the style sheet has it

// A browser has six connections to a server for all its windows. Events and calls need
// some, so a window streams only while it holds one of these locks.
const slots = [1, 2, 3].map((n) => `frames ${n} ${location.pathname}`);

const retryGap = 2000; // in milliseconds

const screen = byId("screen");
const grid = byId("grid");
const rows = byId("rows");

let shown = "";
let stop = new AbortController();
let ended = Promise.resolve(); // the last stream, once it has given its slot back
/** @type {(() => void) | undefined} set while the stream is broken */
let resume;
/** @type {Frame | undefined} */
let latest;
/** @type {Frame | undefined} the latest, until it is drawn */
let pending;
/** @type {string[]} the rows on the page, as JSON */
let drawn = [];
let drawnSize = "";
let drawnCursor = "";

/**
 * Shows a session, or none.
 * @param {string} id
 * @param {() => void} changed is called for each frame, and so after any output
 */
export function show(id, changed) {
  if (id === shown) return;
  stop.abort();
  clear();
  [shown, stop] = [id, new AbortController()];
  const { signal } = stop;
  const start = () => {
    resume = undefined;
    ended = ended.then(() => follow(id, changed, signal)).catch((error) => {
      if (signal.aborted) return;
      const wasTaken = error instanceof DOMException;
      showText(byId("stale"), wasTaken ? "Paused, since three other windows are live. Click here to go on." : `Not live: ${reason(error)}`);
      resume = start;
      if (!wasTaken) setTimeout(() => resume === start && start(), retryGap);
    });
  };
  if (id) start();
}

/**
 * Draws a session's frames. With no slot free it takes one from another window.
 * @param {string} id
 * @param {() => void} changed
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
async function follow(id, changed, signal) {
  const taken = new AbortController();
  /** @param {string[]} frames of which only the last is parsed */
  const take = (frames) => {
    schedule(JSON.parse(frames[frames.length - 1]));
    showText(byId("stale"), "");
    changed();
  };
  /** @param {Lock | null} slot */
  const watch = async (slot) => {
    if (slot) await stream("watch", { id, anyOwner: true, frames: true }, take, AbortSignal.any([signal, taken.signal]));
    return slot !== null;
  };
  try {
    for (const slot of slots) if (await navigator.locks.request(slot, { ifAvailable: true }, watch)) return;
    signal.throwIfAborted();
    await navigator.locks.request(slots[0], { steal: true }, watch);
  } finally {
    taken.abort();
  }
}

function clear() {
  [latest, pending, drawn, drawnCursor, resume] = [undefined, undefined, [], "", undefined];
  rows.replaceChildren();
  screen.scrollTo(0, 0);
  for (const id of ["title", "size", "stale"]) showText(byId(id), "");
  byId("cursor").hidden = true;
}

/** @param {Frame} frame */
function schedule(frame) {
  if (!pending) requestAnimationFrame(draw);
  pending = latest = frame;
}

function draw() {
  if (!pending) return;
  const { size, title, cursor, cursorVisible, lines, wrapped = [], mouse } = pending;
  const moved = drawnCursor !== (drawnCursor = JSON.stringify([cursor, cursorVisible]));
  pending = undefined;

  while (rows.children.length > lines.length) rows.lastChild?.remove();
  drawn = lines.map((line, y) => {
    // What is copied of a wrapped row is its last blanks, unless they were left for a wide character.
    const blanks = lines[y + 1]?.[0]?.width === 2 && /[^ -~]/.test(lines[y + 1][0].text) ? 0 : line.reduce((n, cells) => n - cells.width, size.cols);
    const end = wrapped.includes(y) ? " ".repeat(blanks) : "\n";
    const json = JSON.stringify([line, end]);
    const row = rows.children[y] ?? rows.appendChild(make("div", {}));
    if (json !== drawn[y]) row.replaceChildren(...line.map(span), end);
    return json;
  });
  for (const [name, value] of Object.entries({ ...size, ...cursor })) grid.style.setProperty(`--${name}`, String(value));
  showText(byId("title"), title);
  showText(byId("size"), `${size.cols}×${size.rows}`);
  byId("session").classList.toggle("tracks", mouse !== undefined);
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
  revealCursor();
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

/** @returns {number} the mouse tracking mode that the program has asked for, or 0 */
export const tracking = () => latest?.mouse ?? 0;

/**
 * @param {MouseEvent} event
 * @returns {{row: number, col: number}} the nearest cell
 */
export function cellAt({ clientX, clientY }) {
  const { x, y, width, height } = rows.getBoundingClientRect();
  /** @type {(share: number, count?: number) => number} */
  const nth = (share, count = 1) => Math.max(0, Math.min(count - 1, Math.floor(share * count)));
  return { row: nth((clientY - y) / height, latest?.size.rows), col: nth((clientX - x) / width, latest?.size.cols) };
}

// A browser would end every row with a newline.
screen.addEventListener("copy", (event) => {
  const selection = getSelection();
  if (!selection || selection.isCollapsed) return;
  event.preventDefault();
  event.clipboardData?.setData("text/plain", selection.getRangeAt(0).cloneContents().textContent ?? "");
});

for (const type of ["focus", "pointerdown", "keydown"]) addEventListener(type, () => resume?.());
new ResizeObserver(fit).observe(screen, { box: "border-box" });
