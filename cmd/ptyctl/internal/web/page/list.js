// The list of sessions, with those that wait for a person first.

/** @import {Session} from "./api.js" */
import { byId, make, reconcile, setText } from "./dom.js";
import { ageOf, classOf, describe, nameOf, waits } from "./status.js";

// A shell keeps its place as it goes between its prompt and its commands.
const ranks = { secret: 0, input: 1, running: 2, prompt: 2, exited: 4 };
const headings = ["Waiting for you", "Waiting for you", "Open", "Unreachable", "Exited", "Closed"];

/** @param {Session} session */
const rank = ({ status, unreachable, kept }) => (kept ? 5 : unreachable ? 3 : ranks[status.kind]);

const list = byId("sessions");
const groups = [...new Set(headings)].map((heading) => {
  const [count, body] = [make("span", {}), make("div", {})];
  const element = make("div", { role: "group", ariaLabel: heading, hidden: true }, make("h3", { ariaHidden: "true" }, heading, count), body);
  list.append(element);
  return { heading, element, count, body, rows: new Map() };
});

/**
 * @param {Session[]} sessions
 * @returns {Session[]}
 */
export const byUrgency = (sessions) => sessions.toSorted((a, b) => rank(a) - rank(b));

/**
 * @param {Session[]} sessions by urgency
 * @param {string} selected
 */
export function draw(sessions, selected) {
  const hasNewQuestion = sessions.some((s) => waits(s) && !groups[0].rows.has(s.sessionId) && s.sessionId !== selected);
  for (const { heading, element, count, body, rows } of groups) {
    const members = new Map(sessions.filter((s) => headings[rank(s)] === heading).map((s) => [s.sessionId, s]));
    element.hidden = members.size === 0;
    setText(count, String(members.size));
    reconcile(body, rows, [...members.keys()], (id) => ({ element: make("div", { id, role: "option" }) }));
    for (const [id, session] of members) fill(rows.get(id).element, session, id === selected);
  }
  if (list.getAttribute("aria-activedescendant") !== selected) {
    list.setAttribute("aria-activedescendant", selected);
    document.getElementById(selected)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
  if (hasNewQuestion) list.scrollTop = 0;
}

/**
 * @param {HTMLElement} row
 * @param {Session} session
 * @param {boolean} isSelected
 */
function fill(row, session, isSelected) {
  const { status } = session;
  const question = waits(session) && status.prompt?.trim();
  const cells = [
    make("strong", {}, nameOf(session)),
    make("span", { className: classOf(session) }, describe(session)),
    make("small", {}, session.name ? session.owner : `${session.owner} · ${session.sessionId}`),
    make("small", { className: "age" }, ageOf(session)),
    ...(question ? [make("code", {}, question)] : []),
  ];
  row.ariaSelected = String(isSelected);
  if (row.textContent !== cells.map((cell) => cell.textContent).join("")) row.replaceChildren(...cells);
}

/**
 * @param {(id: string) => void} select
 * @param {() => void} enter goes into the selected session
 */
export function listen(select, enter) {
  list.onclick = ({ target }) => {
    const option = target instanceof Element && target.closest("[role=option]");
    if (!option) return;
    select(option.id);
    enter();
  };
  list.onkeydown = (event) => {
    const options = [...list.querySelectorAll("[role=option]")];
    const at = options.findIndex((option) => option.ariaSelected === "true");
    const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: options.length - 1 }[event.key];
    if (event.key === "Enter" && !event.repeat) enter();
    else if (to === undefined) return;
    else if (options[to]) select(options[to].id);
    event.preventDefault();
  };
}

export function focus() {
  list.focus();
}
