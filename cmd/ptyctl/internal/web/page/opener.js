// The dialog that opens a terminal from a preset.

import { call, reason } from "./api.js";
import { byId, make, setText } from "./dom.js";
import * as list from "./list.js";
import { room } from "./screen.js";
import { findPresets } from "./shells.js";

const dialog = byId("opener", HTMLDialogElement);
const form = byId("opener-form", HTMLFormElement);
const preset = byId("opener-preset", HTMLInputElement);
const submit = byId("opener-submit", HTMLButtonElement);
const problem = byId("opener-problem");

let stop = new AbortController();

export const isOpen = () => dialog.open;

export async function ask() {
  // Closing the dialog gives the focus back. On a button, a space in a password would press it.
  list.focus();
  form.reset();
  setText(problem, "");
  dialog.showModal();
  try {
    const found = await findPresets();
    preset.placeholder = `${found.default} (the default)`;
    const choices = found.presets.filter((f) => f.usable && ["custom", "shell", "wsl", "interpreter"].includes(f.group));
    byId("opener-choices").replaceChildren(...choices.map((f) => choice(f.name)));
  } catch (error) {
    setText(problem, reason(error));
  }
}

/**
 * These are out of the tab order: keyboard users have the field's own list.
 * @param {string} name
 * @returns {HTMLElement}
 */
function choice(name) {
  const onclick = () => {
    preset.value = name;
    preset.focus();
  };
  return make("button", { type: "button", tabIndex: -1, onclick }, name);
}

/**
 * @param {() => Promise<void>} refresh lists the sessions
 * @param {(id: string) => void} visit
 */
export function listen(refresh, visit) {
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (submit.ariaDisabled === "true") return;
    const [name, cwd] = ["opener-name", "opener-cwd"].map((id) => byId(id, HTMLInputElement).value.trim());
    const { signal } = (stop = new AbortController());
    Object.assign(submit, { ariaDisabled: "true", textContent: "Opening…" });
    try {
      const { sessionId } = await call("open", { preset: preset.value.trim(), name, cwd, size: room() }, signal);
      await refresh();
      signal.throwIfAborted();
      dialog.close();
      visit(sessionId);
    } catch (error) {
      if (!signal.aborted) setText(problem, reason(error));
    }
    Object.assign(submit, { ariaDisabled: "false", textContent: "Open" });
  };
}

// An open that is cancelled closes its session again.
dialog.oncancel = () => stop.abort();
byId("opener-cancel").onclick = () => {
  stop.abort();
  dialog.close();
};
