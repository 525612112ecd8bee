// Shows the view that the address names: #settings, or #terminals/ID.

import { byId } from "./dom.js";
import * as list from "./list.js";
import * as settings from "./settings.js";
import * as terminals from "./terminals.js";

function route() {
  const [name, id] = location.hash.slice(1).split("/");
  const shown = name === "settings" ? "settings" : "terminals";
  for (const view of ["terminals", "settings"]) {
    byId(view).hidden = view !== shown;
    byId(`to-${view}`).ariaCurrent = view === shown ? "page" : null;
  }
  terminals.select(id);
  if (shown === "settings") settings.enter();
  else if (!byId("terminals").contains(document.activeElement)) list.focus();
}

// The second click of a double click, or a key that is held, is no consent: what lies
// under it may have changed since the first.
const onButton = (/** @type {Event} */ { target }) => target instanceof Element && target.closest("button:not(#keys *, #earlier, #later)");
addEventListener("click", (event) => event.detail > 1 && onButton(event) && ignore(event), true);
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && onButton(event) && ignore(event), true);

/** @param {Event} event */
function ignore(event) {
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("hashchange", route);
route();
terminals.follow();
