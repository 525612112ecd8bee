// The user's own presets: a card for each, to edit or remove it.

/** @import {Draft} from "./draft.js" */
/** @import {Look, Part} from "./field.js" */
import { call } from "./api.js";
import { isWithin, joinKey } from "./configkey.js";
import { byId, make, reconcile, setText } from "./dom.js";
import { adder, field, focusField } from "./field.js";

/** @type {Record<string, Look>} */
export const presetKeys = {
  base: { label: "Base", help: "The preset to start from, or ssh", example: "told by the name or the executable", list: "preset-names" },
  executable: { label: "Executable", help: "A path, or a list of candidates", example: "searched for" },
  login: { label: "Login shell", help: "Read the profile when a terminal opens", flag: true },
  args: { label: "Arguments", help: 'A list, such as ["-o", "vi"]' },
  cwd: { label: "Folder", example: "the caller’s" },
  path_prefix: { label: "Front of PATH", help: "A folder, or a list of them" },
  encoding: { label: "Encoding", help: "What its programs read and write, such as gbk", example: "utf-8" },
  shell: { label: "Shell inside", help: "For a container or a pod: a name or a path there", example: "bash, or else sh" },
  remote_daemon: { label: "Remote daemon", help: "Have a daemon on the far side hold its sessions", flag: true },
};

/** @type {Record<string, Look>} */
const sshKeys = { host: { label: "Host" }, port: { label: "Port" }, jump: { label: "Jump host" } };

/**
 * @param {Draft} draft
 * @returns {() => void} brings the cards up to date
 */
export function presetCards(draft) {
  const parent = byId("presets");
  /** @type {Map<string, Part>} */
  const cards = new Map();

  const add = adder("Add preset", async (name) => {
    const key = joinKey("presets", name);
    if (draft.presets().includes(name)) throw new Error(`there is a preset ${name} already`);
    // Unsetting asks only whether the name is a good one.
    const refusal = (await call("config_preview", { edits: [{ key }] })).problems.find((p) => p.key === key && p.blocks);
    if (refusal) throw new Error(refusal.message);
    draft.addPreset(name);
    focusField(parent, `${key}.base`);
  });
  byId("add-preset").append(add);

  /** @param {string} name */
  function remove(name) {
    add.querySelector("input")?.focus();
    draft.removePreset(name);
  }

  return () => {
    reconcile(parent, cards, draft.presets().sort(), (name) => card(draft, name, () => remove(name)));
    for (const part of cards.values()) part.update();
  };
}

/**
 * @param {Draft} draft
 * @param {string} name
 * @param {() => void} remove
 * @returns {Part}
 */
function card(draft, name, remove) {
  const table = joinKey("presets", name);
  /** @type {(looks: Record<string, Look>) => Part[]} */
  const fields = (looks) => Object.entries(looks).map(([key, look]) => field(draft, `${table}.${key}`, look));
  const [base, ...rest] = fields(presetKeys);
  const sshParts = [...fields(sshKeys), members(draft, `${table}.options`, "ssh options", "Add option")];
  const parts = [base, ...sshParts, ...rest, members(draft, `${table}.env`, "Variables", "Add variable")];
  const found = make("code", {});
  const problem = make("p", { className: "problem", role: "alert" });
  const element = make(
    "details",
    { className: "card" },
    make("summary", {}, make("strong", {}, name), found),
    problem,
    ...parts.map((part) => part.element),
    make("div", { className: "actions" }, make("button", { className: "danger", onclick: remove }, "Remove preset")),
  );

  function update() {
    const finding = draft.preview?.presets.find((f) => f.name === name);
    setText(found, draft.names(table).length === 0 ? "nothing is set" : (finding?.executable ?? finding?.note ?? ""));
    setText(problem, draft.problems.find((p) => p.key === table)?.message ?? "");
    element.classList.toggle("edited", draft.isEdited(table));
    element.open ||= draft.problems.some((p) => isWithin(p.key, table));
    for (const part of parts) part.update();

    const usesSSH = /^ssh(:|$)/.test(draft.get(`${table}.base`) ?? "") || draft.names(table).some((key) => key in sshKeys || key === "options");
    for (const part of sshParts) part.element.hidden = !usesSSH && !part.element.matches(":focus-within");
  }
  return { element, update };
}

/**
 * A table whose keys are the user's own.
 * @param {Draft} draft
 * @param {string} table
 * @param {string} title
 * @param {string} action
 * @returns {Part}
 */
function members(draft, table, title, action) {
  const rows = make("div", {});
  /** @type {Map<string, Part>} */
  const fields = new Map();
  const add = adder(action, (name) => {
    const key = `${table}.${joinKey(name)}`;
    if (draft.get(key) !== undefined) throw new Error(`${name} is set already`);
    draft.set(key, "");
    focusField(rows, key);
  });

  function update() {
    reconcile(rows, fields, draft.names(table), (label) => field(draft, `${table}.${joinKey(label)}`, { label, member: true }));
    for (const part of fields.values()) part.update();
  }
  return { element: make("div", {}, make("div", { className: "field" }, make("span", {}, title), add), rows), update };
}
