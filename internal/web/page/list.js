// The list of sessions, with those that wait for a person first.

/** @import {Session} from "./api.js" */
import { byId, make } from "./dom.js";
import { ageOf, classOf, describe, nameOf, waits } from "./status.js";

// A shell keeps its place as it goes between its prompt and its commands.
const rank = { secret: 0, input: 1, running: 2, prompt: 2, exited: 3 };
const headings = ["Waiting for you", "Waiting for you", "Open", "Exited"];

const list = byId("sessions");

/**
 * @param {Session[]} sessions
 * @returns {Session[]}
 */
export const byUrgency = (sessions) => sessions.toSorted((a, b) => rank[a.status.kind] - rank[b.status.kind]);

/**
 * @param {Session[]} sessions by urgency
 * @param {string} selected
 */
export function draw(sessions, selected) {
  const groups = make("div", {});
  for (const heading of new Set(headings)) {
    const rows = sessions.filter((s) => headings[rank[s.status.kind]] === heading).map((s) => row(s, selected));
    if (rows.length > 0) {
      const title = make("h3", { ariaHidden: "true" }, heading, make("span", {}, String(rows.length)));
      groups.append(make("div", { role: "group", ariaLabel: heading }, title, ...rows));
    }
  }
  // A row that is replaced loses a click that has begun on it.
  if (!groups.isEqualNode(list.firstChild)) list.replaceChildren(groups);
  if (list.getAttribute("aria-activedescendant") !== selected) {
    list.setAttribute("aria-activedescendant", selected);
    document.getElementById(selected)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}

/**
 * @param {Session} session
 * @param {string} selected
 * @returns {HTMLElement}
 */
function row(session, selected) {
  const { sessionId: id, status } = session;
  const question = waits(session) && status.prompt?.trim();
  return make(
    "div",
    { id, role: "option", ariaSelected: String(id === selected) },
    make("strong", {}, nameOf(session)),
    make("span", { className: classOf(status) }, describe(status)),
    make("small", {}, session.owner),
    make("small", { className: "age" }, ageOf(session)),
    question ? make("code", {}, question) : "",
  );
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
    if (event.key === "Enter") enter();
    else if (to === undefined) return;
    else if (options[to]) select(options[to].id);
    event.preventDefault();
  };
}

export function focus() {
  list.focus();
}
