// Shows a stretch of a transcript, or of one command's output, which grows by a page at
// either end. It follows new output while the person is at the end and has selected nothing.

/** @import {Command, Excerpt} from "./api.js" */
import { call, reason } from "./api.js";
import { byId, coalesce, hasSelection, make, marked, showText } from "./dom.js";

const pageLines = 2000;
const mostPages = 25; // about what a browser can lay out
const farBehind = 1 << 20; // bytes of output, past which following skips to the end
const followGap = 200; // in milliseconds

const pane = byId("transcript");
const text = byId("transcript-text");

/**
 * @typedef {object} Place what to read
 * @property {string} id
 * @property {Command} [command] only its output
 * @property {{cursor: number, text: string}} [match] the line to start at
 *
 * @typedef {{since?: number, before?: number}} Where
 * @typedef {Excerpt & {element: HTMLElement}} Page
 */

/** @type {Place | undefined} */
let place;
/** @type {Page[]} in order, with no gap */
let pages = [];
let stop = new AbortController();
let loading = false;
let grown = false; // there may be output that the last page lacks

/** @param {Place | undefined} next */
export function show(next) {
  if (next === place) return notice();
  [place, pages] = [next, []];
  text.replaceChildren();
  drawEnds();
  begin();
}

function begin() {
  const match = place?.match;
  load(async (read) => {
    if (!match) return place?.command ? jump([await read({ since: 0 })], 0) : jump([await read({})], Infinity);
    const [before, page] = [await read({ before: match.cursor }), await read({ since: match.cursor })];
    page.element.replaceChildren(...marked(page.text, match.text).flatMap((part) => (typeof part === "string" ? pieces(part) : part)));
    jump([before, page], 0);
    (page.element.querySelector("mark") ?? page.element).scrollIntoView({ block: "center" });
  });
}

/**
 * Runs one change of the pages, in place of any that is under way. If it fails they stay.
 * @param {(read: (where: Where) => Promise<Page>) => Promise<void>} change
 */
async function load(change) {
  stop.abort();
  const { signal } = (stop = new AbortController());
  if (!place) return;
  const { id, command } = place;
  loading = true;
  let problem = "";
  try {
    await change(async (where) => {
      const excerpt = await call("transcript", { id, lines: pageLines, command: command?.number, ...where }, signal);
      signal.throwIfAborted();
      return { ...excerpt, element: make("span", {}, ...pieces(excerpt.text)) };
    });
  } catch (error) {
    problem = reason(error);
  }
  if (signal.aborted) return;
  loading = false;
  showText(byId("transcript-problem"), problem);
  byId("retry").hidden = !problem;
  byId("retry").onclick = () => load(change);
  if (!problem) follow();
}

/**
 * @param {Page[]} next
 * @param {number} top where to scroll to
 */
function jump(next, top) {
  put(next);
  pane.scrollTop = Math.min(top, pane.scrollHeight);
}

/**
 * Changes the pages, and keeps one that stays where it is on the screen.
 * @param {Page[]} next
 */
function put(next) {
  const anchor = pages.find((page) => next.includes(page))?.element;
  const top = () => anchor?.getBoundingClientRect().top ?? 0;
  const before = top();
  for (const page of pages) if (!next.includes(page)) page.element.remove();
  next.forEach(({ element }, i) => element.isConnected || text.insertBefore(element, text.children[i] ?? null));
  pages = next;
  drawEnds();
  pane.scrollTop += top() - before;
}

function drawEnds() {
  byId("earlier").hidden = !pages[0]?.earlier;
  byId("later").hidden = !pages.at(-1)?.later;
  const isEmpty = pages.length > 0 && pages.every((page) => !page.text);
  showText(byId("earliest"), pages[0]?.dropped ? "The output before this is no longer kept." : isEmpty ? "There is no output." : "");
}

const isAtEnd = () => pane.scrollHeight - pane.scrollTop - pane.clientHeight < 8 && !hasSelection(pane);

/** Tells it that the session may have new output. */
export function notice() {
  grown = true;
  follow();
}

// The last page is read again, since its last line may have been unfinished or redrawn.
const follow = coalesce(async () => {
  const last = pages.at(-1);
  if (!place || !grown || loading || (last && (last.later || !isAtEnd()))) return;
  grown = false;
  if (!last) return begin();
  await load(async (read) => {
    let next = [...pages.slice(0, -1), await read({ since: last.from })];
    for (let end; (end = next[next.length - 1]).later || (end.dropped && next.length > 1); ) {
      if (end.dropped || (end.later ?? 0) > farBehind || next.length > 2 * mostPages) {
        next = [await read({})];
        break;
      }
      next.push(await read({ since: end.to }));
    }
    if (!isAtEnd()) grown = true;
    else if (next.length !== pages.length || next.at(-1)?.text !== last.text) jump(next.slice(-mostPages), Infinity);
  });
}, followGap);

/**
 * A browser takes quadratic time to wrap a line, so a long one is put in boxes,
 * which add nothing to what is copied.
 * @param {string} excerpt
 * @returns {(HTMLElement | string)[]}
 */
function pieces(excerpt) {
  return excerpt.split(/^(.{4000,})/m).map((part, i) => {
    if (i % 2 === 0) return part;
    return make("span", {}, ...(part.match(/.{1,4000}/gu) ?? []).map((piece) => make("span", { className: "piece" }, piece)));
  });
}

/** @type {Record<string, Parameters<typeof load>[0]>} by button */
const moves = {
  "to-start": async (read) => jump([await read({ since: 0 })], 0),
  "to-end": async (read) => jump([await read({})], Infinity),
  earlier: async (read) => put([await read({ before: pages[0].from }), ...pages].slice(0, mostPages)),
  async later(read) {
    const page = await read({ since: pages.at(-1)?.to });
    put(page.dropped ? [page] : [...pages, page].slice(-mostPages));
  },
};
for (const [id, move] of Object.entries(moves)) {
  byId(id).onclick = () => {
    load(move);
    pane.focus();
  };
}
pane.onscroll = follow;
document.addEventListener("selectionchange", follow);
