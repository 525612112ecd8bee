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
  else list.focus();
}

addEventListener("hashchange", route);
route();
terminals.follow();
