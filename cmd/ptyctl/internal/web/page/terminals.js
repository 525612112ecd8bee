// The Terminals view: keeps the list fresh, and shows the selected session.

/** @import {Session} from "./api.js" */
import { call, reason } from "./api.js";
import { byId, setText, showText } from "./dom.js";
import * as keyboard from "./keyboard.js";
import { keyName, leaveKey } from "./keys.js";
import * as list from "./list.js";
import { report } from "./notice.js";
import * as opener from "./opener.js";
import * as screen from "./screen.js";
import { classOf, describe, nameOf, programOf, waits } from "./status.js";
import * as transcript from "./transcript.js";

// Whose turn it is can change with no output, so it has to be asked for.
const pause = { visible: 400, hidden: 2000 };

const view = byId("terminals");
const closer = byId("closer", HTMLDialogElement);

/** @type {Session[] | undefined} */
let sessions;
let selected = "";
let closing = ""; // the session that this page closed last
let reading = false; // the transcript, in place of the screen
let listed = Promise.resolve();

const current = () => sessions?.find((s) => s.sessionId === selected);

/** Lists the sessions for as long as the page is open. */
export async function follow() {
  for (;;) {
    await refresh();
    await new Promise((resolve) => setTimeout(resolve, pause[document.visibilityState]));
  }
}

/**
 * Listings run one at a time, so that an old one never replaces a newer.
 * @returns {Promise<void>}
 */
function refresh() {
  return (listed = listed.then(async () => {
    try {
      const listing = await call("list_all", {});
      const shown = current();
      sessions = list.byUrgency(listing.sessions);
      if (shown && !current()) lose(shown);
      showText(byId("offline"), "");
      draw();
    } catch (error) {
      showText(byId("offline"), reason(error));
    }
  }));
}

/** @param {Session} session the selected one, which is no longer listed */
function lose(session) {
  if (view.hidden || session.sessionId === closing) return;
  // Keys that were still meant for that session must do nothing.
  const typing = byId("session").contains(document.activeElement);
  if (typing) view.focus();
  report(`${nameOf(session)} is gone: it was closed elsewhere, or the daemon ended.${typing ? " Esc returns to the list." : ""}`);
}

/** @param {string} [id] */
export function select(id = selected) {
  selected = id;
  draw();
}

function draw() {
  if (!sessions) return;
  if (!current()) selected = sessions[0]?.sessionId ?? "";
  const address = `#terminals/${selected}`;
  // After a click on Settings the address changes a moment before this view is hidden.
  if (!location.hash.startsWith("#settings") && location.hash !== address) history.replaceState(null, "", address);

  const session = current();
  byId("empty").hidden = session !== undefined;
  byId("session").hidden = session === undefined;
  drawCount(sessions.filter(waits).length);
  list.draw(sessions, selected);
  if (session) drawSession(session);

  // A browser has only six connections to a server, for all its tabs.
  const seen = view.hidden || document.hidden ? undefined : session;
  screen.show(seen?.sessionId ?? "");
  transcript.show(reading ? seen : undefined);
  keyboard.connect(session);
}

/** @param {number} waiting */
function drawCount(waiting) {
  showText(byId("waiting"), waiting > 0 ? String(waiting) : "");
  const title = waiting > 0 ? `(${waiting}) ptyctl` : "ptyctl";
  if (document.title === title) return;
  document.title = title;
  byId("icon", HTMLLinkElement).href = waiting > 0 ? "icon-waiting.svg" : "icon.svg";
}

/** @param {Session} session */
function drawSession(session) {
  const facts = [session.owner, session.name && programOf(session), session.sessionId, session.cwd];
  setText(byId("name"), nameOf(session));
  setText(byId("facts"), facts.filter(Boolean).join(" · "));
  setText(byId("size"), `${session.size.cols}×${session.size.rows}`);
  setText(byId("status"), describe(session.status));
  byId("status").className = classOf(session.status);
  byId("session").dataset.kind = session.status.kind;
  byId("fit", HTMLButtonElement).disabled = session.status.kind === "exited";
  byId("screen").hidden = reading;
  byId("transcript").hidden = !reading;
  byId("show-screen").ariaPressed = String(!reading);
  byId("show-transcript").ariaPressed = String(reading);
}

/** @param {boolean} [read] */
function enter(read = reading) {
  reading = read;
  draw();
  if (reading) byId("transcript").focus();
  else keyboard.focus();
}

/** @param {string} id */
function close(id) {
  closing = id;
  call("close_any", { id }).then(refresh, report);
  list.focus();
}

byId("close").onclick = () => {
  const session = current();
  if (!session) return;
  if (session.status.kind === "exited") return close(session.sessionId);
  setText(byId("closer-title"), `Close ${nameOf(session)}?`);
  closer.returnValue = "";
  closer.onclose = () => closer.returnValue === "close" && close(session.sessionId);
  closer.showModal();
};

byId("fit").onclick = () => call("attach", { id: selected, size: screen.room() }).then(() => enter(), report);
byId("show-screen").onclick = () => enter(false);
byId("show-transcript").onclick = () => enter(true);
byId("new").onclick = opener.ask;

opener.listen(async (id) => {
  await refresh();
  selected = id;
  if (current()) enter(false);
});
list.listen(select, enter);
document.addEventListener("visibilitychange", draw);

addEventListener("keydown", (event) => {
  if (view.hidden || event.defaultPrevented || document.querySelector("dialog[open]")) return;
  const typing = event.target === view || byId("screen").contains(document.activeElement);
  if (["Escape", leaveKey].includes(keyName(event, false))) list.focus();
  else if (event.key.toLowerCase() === "n" && !(typing || event.ctrlKey || event.metaKey || event.altKey)) opener.ask();
  else return;
  event.preventDefault();
});
