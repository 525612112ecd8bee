// Shows the end of a session's transcript, and follows it while the person is
// at the bottom and has selected nothing.

/** @import {Session} from "./api.js" */
import { call } from "./api.js";
import { byId, hasSelection, make, setText, showText } from "./dom.js";
import { report } from "./notice.js";

const lengths = [2000, 10_000, 50_000]; // in lines

const pane = byId("transcript");
const text = byId("transcript-text");

/** @type {{id: string, step: number, cursor: number, loading: boolean} | undefined} */
let shown;

const fromBottom = () => pane.scrollHeight - pane.scrollTop - pane.clientHeight;

/** @param {Session | undefined} session */
export function show(session) {
  if (session?.sessionId !== shown?.id) {
    shown = session && { id: session.sessionId, step: 0, cursor: -1, loading: false };
    setText(text, "");
    byId("earlier").hidden = byId("earliest").hidden = true;
  }
  if (!session || !shown || shown.loading || shown.cursor === session.cursor || fromBottom() > 8 || hasSelection(pane)) return;
  shown.cursor = session.cursor;
  load(0);
}

/** @param {number} step which of the lengths to read */
async function load(step) {
  const reading = shown;
  if (!reading) return;
  reading.loading = true;
  const excerpt = await call("transcript", { id: reading.id, lines: lengths[step] }).catch(report);
  reading.loading = false;
  if (!excerpt || reading !== shown) return;

  const [offset, isLongest] = [fromBottom(), step === lengths.length - 1];
  reading.step = step;
  text.replaceChildren(...pieces(excerpt.text));
  byId("earlier").hidden = !excerpt.earlier || isLongest;
  showText(byId("earliest"), excerpt.earlier && isLongest ? `For earlier lines, run: ptyctl tail ${reading.id} --since 0, as its owner` : "");
  pane.scrollTop = pane.scrollHeight - pane.clientHeight - offset;
}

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

byId("earlier").onclick = () => {
  if (shown) load(shown.step + 1);
  pane.focus();
};
