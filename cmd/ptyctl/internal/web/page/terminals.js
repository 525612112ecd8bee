// The Terminals view: keeps the list fresh, and shows the selected session.

/** @import {Session} from "./api.js" */
/** @import {Place} from "./transcript.js" */
import { call, reason } from "./api.js";
import * as commands from "./commands.js";
import { byId, coalesce, setText, showText } from "./dom.js";
import * as events from "./events.js";
import * as keyboard from "./keyboard.js";
import { keyName, leaveKey } from "./keys.js";
import * as list from "./list.js";
import "./mouse.js";
import { report } from "./notice.js";
import * as notify from "./notify.js";
import * as opener from "./opener.js";
import * as screen from "./screen.js";
import * as search from "./search.js";
import { classOf, describe, isLive, nameOf, programOf, waits } from "./status.js";
import * as transcript from "./transcript.js";

// These are in milliseconds.
const listingGap = 50; // gathers a burst of events for one listing
const retryGap = 2000;
const ageGap = 60_000;

const panes = /** @type {const} */ (["screen", "commands", "transcript", "matches"]);

const view = byId("terminals");
const closer = byId("closer", HTMLDialogElement);
const query = byId("query", HTMLInputElement);

/** @type {Session[] | undefined} */
let sessions;
/** @type {Session[] | undefined} those of which only a transcript is left; undefined when they need listing */
let kept;
let listingFault = "";
let retry = 0;
let selected = ""; // Only the person changes it, once it is set: keys must never pass to another session.
let farewell = ""; // what to say once the selected session is gone
/** @type {typeof panes[number]} */
let pane = "screen";
/** @type {Place} what the transcript pane reads */
let place = { id: "" };

const current = () => sessions?.find((s) => s.sessionId === selected);

/** Lists the sessions after each event, for as long as the page is open. */
export function follow() {
  events.follow(
    (event) => {
      notify.hear(event, visit);
      if (event.type === "closed") kept = undefined;
      if (event.type !== "job") refresh();
    },
    () => {
      kept = undefined;
      if (events.fault) draw();
      else refresh();
    },
  );
  refresh();
  setInterval(() => list.draw(sessions ?? [], selected), ageGap);
}

const refresh = coalesce(async () => {
  const isFirst = !sessions;
  clearTimeout(retry);
  try {
    const open = (await call("list_all", {})).sessions;
    const isOpen = (/** @type {Session} */ { sessionId }) => open.some((s) => s.sessionId === sessionId);
    let closed = kept;
    if (!closed || sessions?.some((s) => !s.kept && !isOpen(s))) {
      kept = []; // An event may ask for another listing meanwhile.
      closed = (await call("list_closed", { all: true })).sessions.map((s) => ({ ...s, kept: true })).reverse();
      kept &&= closed;
    }
    [sessions, listingFault] = [list.byUrgency([...open, ...closed.filter((s) => !isOpen(s))]), ""];
  } catch (error) {
    [kept, listingFault] = [undefined, reason(error)];
    if (!events.fault) retry = setTimeout(refresh, retryGap); // Otherwise the events' return does it.
  }
  draw();
  const session = current();
  if (isFirst && session?.status.kind === "secret" && document.activeElement === byId("sessions")) enter();
}, listingGap);

/** @param {string} [id] */
export function select(id) {
  if (id && id !== selected) {
    [selected, farewell, place, query.value] = [id, `There is no session ${id}.`, { id }, ""];
    const session = current();
    if (pane === "matches" || (session && waits(session))) pane = "screen";
  }
  draw();
}

/** @param {string} id */
function visit(id) {
  if (view.hidden) location.hash = `#terminals/${id}`;
  view.hidden = false;
  select(id);
  enter("screen");
}

function draw() {
  const fault = events.fault || listingFault;
  showText(byId("offline"), fault && `Not live: ${fault}`);
  document.body.classList.toggle("offline", fault !== "");
  if (!sessions) return;
  const [first] = sessions;
  if (!selected && first && !first.kept && !view.hidden && !opener.isOpen()) return select(first.sessionId);
  const address = `#terminals/${selected}`;
  // After a click on Settings the address changes a moment before this view is hidden.
  if (!location.hash.startsWith("#settings") && location.hash !== address) history.replaceState(null, "", address);

  const session = current();
  if (!session && byId("session").contains(document.activeElement)) view.focus();
  byId("session").hidden = session === undefined;
  drawEmpty(session === undefined, sessions.some((s) => !s.kept));
  drawCount(fault ? 0 : sessions.filter(waits).length);
  list.draw(sessions, selected);
  if (session) drawSession(session);

  // A browser has only six connections to a server, for all its tabs.
  const seen = view.hidden || document.hidden ? "" : (session?.sessionId ?? "");
  screen.show(seen, transcript.notice);
  transcript.show(session && pane === "transcript" ? place : undefined);
  commands.show(pane === "commands" ? seen : "", (command) => read({ id: selected, command }));
  keyboard.connect(session, fault);
}

/**
 * @param {boolean} isShown
 * @param {boolean} someAreOpen
 */
function drawEmpty(isShown, someAreOpen) {
  byId("empty").hidden = !isShown;
  showText(byId("farewell"), farewell);
  setText(byId("empty-title"), someAreOpen ? "Choose a terminal in the list" : "No terminals are open");
  // With nothing open, no key can be meant for anything, and the next session may be shown.
  if (isShown && !someAreOpen) selected = "";
}

/** @param {number} waiting */
function drawCount(waiting) {
  showText(byId("waiting"), waiting > 0 ? String(waiting) : "");
  const title = waiting > 0 ? `(${waiting}) ptyctl` : document.body.matches(".offline") ? "Not live · ptyctl" : "ptyctl";
  if (document.title === title) return;
  document.title = title;
  byId("icon", HTMLLinkElement).href = waiting > 0 ? "icon-waiting.svg" : "icon.svg";
}

/** @param {Session} session */
const factsOf = (session) => [session.owner, session.name && programOf(session), session.sessionId, session.cwd].filter(Boolean).join(" · ");

/** @param {Session} session */
function drawSession(session) {
  farewell = `${nameOf(session)} (${session.sessionId}) is gone.`;
  setText(byId("name"), nameOf(session));
  setText(byId("facts"), factsOf(session));
  setText(byId("status"), describe(session));
  byId("status").className = classOf(session);
  Object.assign(byId("session").dataset, { kind: session.unreachable ? "unreachable" : session.status.kind, pane });
  byId("fit", HTMLButtonElement).disabled = !isLive(session);
  byId("close").hidden = session.kept === true;
  for (const name of panes) byId(name).hidden = name !== pane;
  for (const name of panes.slice(0, -1)) byId(`show-${name}`).ariaPressed = String(name === (pane === "matches" ? "transcript" : pane));
  const { command } = place;
  setText(byId("scope"), pane !== "transcript" ? "" : command ? `Output of command ${command.number}: ${command.command}` : "All output");
}

/** @param {typeof panes[number]} [next] */
function enter(next) {
  const session = current();
  if (!session) return;
  pane = next ?? (waits(session) ? "screen" : pane);
  draw();
  if (pane === "screen") keyboard.focus();
  else byId(pane).focus();
}

/** @param {Place} next */
function read(next) {
  place = next;
  enter("transcript");
}

/** @param {string} id */
function close(id) {
  call("close_any", { id }).then(refresh, report);
  list.focus();
}

byId("close").onclick = () => {
  const session = current();
  if (!session) return;
  if (session.status.kind === "exited" && !session.unreachable) return close(session.sessionId);
  setText(byId("closer-title"), `Close ${nameOf(session)}?`);
  setText(byId("closer-facts"), factsOf(session));
  closer.returnValue = "";
  closer.onclose = () => closer.returnValue === "close" && close(session.sessionId);
  closer.showModal();
};

byId("finder").onsubmit = (event) => {
  event.preventDefault();
  const [id, text] = [selected, query.value];
  if (!text) return read({ id });
  search.find(id, text, (cursor) => read({ id, match: { cursor, text } }));
  pane = "matches";
  draw();
};

byId("fit").onclick = () => call("attach", { id: selected, size: screen.room() }).then(() => byId("fit").matches(":focus") && enter(), report);
byId("show-screen").onclick = () => enter("screen");
byId("show-commands").onclick = () => enter("commands");
byId("show-transcript").onclick = () => read({ id: selected });
byId("new").onclick = opener.ask;

opener.listen(refresh, visit);
list.listen(select, enter);
document.addEventListener("visibilitychange", draw);

// No shortcut is a key that makes text, which might be part of a password.
addEventListener("keydown", (event) => {
  if (view.hidden || event.defaultPrevented || document.querySelector("dialog[open]")) return;
  const isText = event.key.length === 1 && !(event.ctrlKey || event.metaKey || event.altKey);
  if (["Escape", leaveKey].includes(keyName(event, false))) list.focus();
  else if (event.code === "KeyN" && event.altKey && !event.ctrlKey && event.target !== byId("keyboard")) opener.ask();
  else if (isText && event.key !== " " && !(event.target instanceof Element && event.target.matches("input, textarea, #screen"))) {
    report("That was not typed anywhere. To type into a terminal, click its screen.");
  } else return;
  event.preventDefault();
});
