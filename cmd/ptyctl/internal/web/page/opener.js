// The dialog that opens a terminal from a preset.

import { call, reason } from "./api.js";
import { byId, make, setText } from "./dom.js";
import { room } from "./screen.js";
import { findPresets } from "./shells.js";

const dialog = byId("opener", HTMLDialogElement);
const form = byId("opener-form", HTMLFormElement);
const preset = byId("opener-preset", HTMLInputElement);
const submit = byId("opener-submit", HTMLButtonElement);
const problem = byId("opener-problem");

export async function ask() {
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

/** @param {(id: string) => Promise<void>} opened */
export function listen(opened) {
  form.onsubmit = async (event) => {
    event.preventDefault();
    const [name, cwd] = ["opener-name", "opener-cwd"].map((id) => byId(id, HTMLInputElement).value.trim());
    submit.disabled = true;
    try {
      const { sessionId } = await call("open", { preset: preset.value.trim(), name, cwd, size: room() });
      dialog.close();
      await opened(sessionId);
    } catch (error) {
      setText(problem, reason(error));
    }
    submit.disabled = false;
  };
}

byId("opener-cancel").onclick = () => dialog.close();
