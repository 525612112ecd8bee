// One key of the config, as a labelled control with the reason for its refusal.

/** @import {Draft} from "./draft.js" */
import { reason } from "./api.js";
import { make, setText } from "./dom.js";

/**
 * @typedef {object} Look
 * @property {string} label
 * @property {string} [help]
 * @property {string} [example] shown while the key is not set and has no default
 * @property {string[]} [choices] the only values
 * @property {string} [list] the id of some suggestions
 * @property {boolean} [flag] true or false
 * @property {boolean} [member] of a table of the user's: it may be empty, and is removed by a button
 *
 * @typedef {{element: HTMLElement, update: () => void}} Part
 */

let fields = 0;

/**
 * @param {Draft} draft
 * @param {string} key
 * @param {Look} look
 * @returns {Part}
 */
export function field(draft, key, { label, help = "", example = "", choices, list, flag, member }) {
  const id = `field-${++fields}`;
  const control = choices
    ? make("select", { id, name: key }, ...["", ...choices].map((value) => make("option", { value }, value)))
    : member // An input would drop line breaks.
      ? make("textarea", { id, name: key, autocomplete: "off" })
      : make("input", { id, name: key, type: flag ? "checkbox" : "text", autocomplete: "off" });
  const problem = make("p", { id: `${id}-problem`, className: "problem", role: "alert" });
  control.setAttribute("aria-describedby", problem.id);
  if (list) control.setAttribute("list", list);

  control.oninput = () => {
    if (flag && control instanceof HTMLInputElement) {
      const isDefault = String(control.checked) === (draft.defaultOf(key) || "false");
      draft.set(key, isDefault ? undefined : String(control.checked));
    } else {
      draft.set(key, member ? control.value : control.value.trim() || undefined);
    }
  };

  const remove = make("button", { ariaLabel: `Remove ${label}`, onclick: () => draft.remove(key) }, "Remove");
  const element = make(
    "div",
    { className: member ? "field member" : "field" },
    make("label", { htmlFor: id }, label, make("small", {}, help)),
    make("div", { className: "control" }, control, member ? remove : ""),
    problem,
  );

  function update() {
    const [value, fallback] = [draft.get(key) ?? "", draft.defaultOf(key)];
    if (control instanceof HTMLSelectElement) {
      setText(control.options[0], fallback ? `Default: ${fallback}` : "Default");
      control.value = choices?.find((choice) => choice.toLowerCase() === value.toLowerCase()) ?? "";
    } else if (flag && control instanceof HTMLInputElement) {
      control.checked = (value || fallback) === "true";
    } else {
      control.placeholder = fallback || example;
      if (control.value.trim() !== value.trim()) control.value = value;
      if (control instanceof HTMLTextAreaElement) control.rows = Math.min(8, value.split("\n").length);
    }
    const message = draft.problems.find((p) => p.key === key)?.message ?? "";
    setText(problem, message);
    control.ariaInvalid = String(message !== "");
    element.classList.toggle("edited", draft.isEdited(key));
  }
  return { element, update };
}

/**
 * A form that takes the name of something to add.
 * @param {string} action
 * @param {(name: string) => Promise<void> | void} add which refuses a name by failing
 * @returns {HTMLElement}
 */
export function adder(action, add) {
  const input = make("input", { placeholder: "name", ariaLabel: `${action}: name`, required: true, autocomplete: "off" });
  const problem = make("p", { className: "problem", role: "alert" });
  const form = make("form", { className: "adder" }, input, make("button", {}, action), problem);
  input.oninput = () => setText(problem, "");
  form.onsubmit = async (event) => {
    event.preventDefault();
    const name = input.value.trim();
    try {
      if (name) await add(name);
      form.reset();
    } catch (error) {
      setText(problem, reason(error));
    }
  };
  return form;
}

/**
 * @param {HTMLElement} within
 * @param {string} key
 */
export function focusField(within, key) {
  const control = within.querySelector(`[name="${CSS.escape(key)}"]`);
  control?.closest("details")?.setAttribute("open", "");
  if (control instanceof HTMLElement) control.focus();
  if (control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement) control.select();
}
