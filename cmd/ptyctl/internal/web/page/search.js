// Looks for text in the whole of a session's transcript, and lists the lines that have it.

import { call, reason } from "./api.js";
import { byId, make, marked, setText } from "./dom.js";

const rows = byId("match-rows");
const note = byId("matches-note");
const more = byId("more-matches");

let stop = new AbortController();

/**
 * @param {string} id
 * @param {string} text
 * @param {(cursor: number) => void} open
 * @param {number} since where an earlier page ended
 */
export async function find(id, text, open, since = 0) {
  stop.abort();
  const { signal } = (stop = new AbortController());
  if (since === 0) rows.replaceChildren();
  more.hidden = true;
  setText(note, "Searching…");
  try {
    const found = await call("transcript_search", { id, text, since }, signal);
    for (const match of found.matches) {
      const place = make("small", {}, match.command ? `command ${match.command}` : "");
      rows.append(make("button", { className: "row", onclick: () => open(match.cursor) }, make("code", {}, ...marked(match.text, text)), place));
    }
    const count = rows.children.length;
    const lost = found.dropped ? " The oldest output is no longer kept, and was not searched." : "";
    setText(note, `${count || "No"}${found.more ? " or more" : ""} ${count === 1 && !found.more ? "line has" : "lines have"} “${text}”.${lost}`);
    more.hidden = !found.more;
    more.onclick = () => {
      byId("matches").focus();
      find(id, text, open, found.cursor);
    };
  } catch (error) {
    if (!signal.aborted) setText(note, reason(error));
  }
}
