// The Settings view: its fields, and saving them.

/** @import {Opening} from "./api.js" */
/** @import {Part} from "./field.js" */
import { Failure, reason } from "./api.js";
import { joinKey, splitKey } from "./configkey.js";
import { byId, make, reconcile, setText, showText } from "./dom.js";
import { Draft } from "./draft.js";
import { field, focusField } from "./field.js";
import { groups } from "./groups.js";
import { presetCards, presetKeys } from "./presets.js";
import { scan } from "./shells.js";

// typingPause keeps a half-typed value from being refused, in milliseconds.
const typingPause = 250;

const view = byId("settings");
const draft = new Draft();
const updatePresets = presetCards(draft);
const resolved = make("p", { id: "resolved" });
const parts = [field(draft, "default_shell", { label: "Shell", help: "A preset, or the path of a shell", list: "preset-names" })];

/** @type {Map<string, Part>} the fields of the preset that is the default */
const defaultParts = new Map();
/** @type {Set<string>} the keys that were edited in those */
const staged = new Set();
/** @type {{text: string, tone: string} | undefined} of the last save, until the next edit */
let outcome;
let fault = ""; // why the last call failed, until one succeeds
/** @type {string | undefined} the version of the file for which the shells are listed */
let scanned;
let saving = false;
let timer = 0;

parts[0].element.append(resolved);
byId("default-fields").append(parts[0].element);
for (const [title, keys] of Object.entries(groups)) {
  const fields = Object.entries(keys).map(([key, look]) => field(draft, key, look));
  const card = make("div", { className: "card" }, ...fields.map((part) => part.element));
  byId("groups").append(make("section", {}, make("h3", {}, title), card));
  parts.push(...fields);
}

export function enter() {
  scanned = undefined;
  catchUp();
  byId("scroller").focus();
}

function catchUp() {
  if (!view.hidden) draft.judge().catch(fail);
}

/** @param {unknown} error */
function fail(error) {
  fault = reason(error);
  draw();
}

function draw() {
  for (const part of parts) part.update();
  setText(byId("config-path"), draft.preview?.path ?? "");
  drawDefault();
  updatePresets();

  // What has no field, such as a misspelt key or broken TOML, is fixed in an editor.
  const placed = [...view.querySelectorAll(".field .problem, details > .problem")].map((p) => p.textContent);
  const others = draft.problems.filter((p) => !placed.includes(p.message));
  const lines = others.map((p) => [p.line && `Line ${p.line}`, p.key, p.message].filter(Boolean).join(": "));
  showText(byId("file-problems"), lines.join("\n"));
  drawConflicts();
  drawFooter();

  const version = draft.preview?.version ?? "";
  if (version !== scanned) scan(draft.saved("default_shell") || "auto");
  scanned = version;
}

/**
 * @param {Opening} opening
 * @returns {string}
 */
const spell = ({ preset, executable }) => (executable ? `${preset}, at ${executable}` : "nothing that is installed");

function drawDefault() {
  if (draft.preview && draft.judged) {
    const name = draft.get("default_shell") || "auto";
    const auto = `auto is ${spell(draft.preview.auto)}`;
    setText(resolved, name === "auto" || !draft.preview.default.executable ? auto : `Opens ${spell(draft.preview.default)}; ${auto}`);

    // The config itself refuses a name that is no preset's, such as a half-typed one.
    if (!draft.problems.some((p) => p.key === "default_shell" && p.line)) moveDefaultFields(name, draft.preview.auto.preset);
  }
  for (const part of defaultParts.values()) part.update();
}

/**
 * Shows the fields of the default shell, and takes along what was staged in the last one's.
 * @param {string} name
 * @param {string} auto the preset that auto means
 */
function moveDefaultFields(name, auto) {
  const isPath = /^(?:[^:]*|\w:)[\\/]/.test(name); // It is its own executable, and has auto's other settings.
  const chain = new Set([isPath ? "auto" : name.split(":")[0]]);
  for (const preset of chain) chain.add(draft.get(joinKey("presets", preset, "base"))?.split(":")[0] ?? (preset === "auto" && !isPath && auto ? auto : preset));
  const keys = (isPath ? ["login"] : ["executable", "login"]).map((last) => {
    const inherited = [...chain].map((preset) => joinKey("presets", preset, last));
    return inherited.find((key) => draft.saved(key) !== undefined) ?? inherited[0];
  });

  const left = [...staged].filter((key) => !keys.includes(key));
  reconcile(byId("default-preset-fields"), defaultParts, keys, defaultField);
  for (const key of left) staged.delete(key);
  for (const key of left.filter((key) => draft.isEdited(key))) {
    const [value, next] = [draft.get(key), keys.find((other) => splitKey(other)[2] === splitKey(key)[2])];
    draft.set(key, draft.saved(key));
    if (next && value !== undefined && staged.add(next)) draft.set(next, value);
  }
}

/**
 * @param {string} key
 * @returns {Part}
 */
function defaultField(key) {
  const [, preset, last] = splitKey(key);
  const part = field(draft, key, presetKeys[last]);
  part.element.oninput = () => {
    staged.add(key);
    if (draft.names(joinKey("presets", preset)).length === 0) draft.removePreset(preset);
  };
  return part;
}

function drawConflicts() {
  const rows = draft.conflicts.map(({ key, theirs, mine }) => [key, theirs ?? "(not set)", mine ?? "(not set)"]);
  byId("conflicts").hidden = rows.length === 0;
  if (byId("conflict-rows").textContent === rows.flat().join("")) return;
  byId("conflict-rows").replaceChildren(...rows.map((cells) => make("tr", {}, ...cells.map((cell) => make("td", {}, cell)))));
}

const refusals = () => draft.problems.filter((p) => p.blocks);

function drawFooter() {
  const refused = refusals().length;
  let state = { text: "No changes", tone: "" };
  if (saving) state = { text: "Saving…", tone: "staged" };
  else if (fault) state = { text: fault, tone: "bad" };
  else if (draft.conflicts.length > 0) state = { text: "Not saved: the file changed. Choose which values to keep", tone: "bad" };
  else if (outcome) state = outcome;
  else if (refusals().some((p) => !p.key)) state = { text: "Mend the file in an editor to save", tone: "bad" };
  else if (refused > 0) state = { text: `Fix ${refused === 1 ? "the refused value" : `${refused} refused values`} to save`, tone: "bad" };
  else if (draft.size > 0) state = { text: `${draft.size} unsaved ${draft.size === 1 ? "change" : "changes"}`, tone: "staged" };
  setText(byId("save-state"), state.text);
  byId("save-state").className = state.tone;
  showText(byId("unsaved"), draft.size > 0 ? String(draft.size) : "");

  // These keep the focus, which a disabled button would drop.
  byId("save").ariaDisabled = String(saving || draft.size === 0 || refused + draft.conflicts.length > 0);
  byId("discard").ariaDisabled = String(saving || draft.isEmpty);
}

async function save() {
  if (saving || draft.size === 0) return;
  [saving, outcome] = [true, undefined];
  drawFooter();
  await commit().catch(fail);
  saving = false;
  draw();
}

/** @returns {Promise<void>} */
async function commit() {
  // The file and the machine may have changed since the last preview.
  draft.judged = false;
  while (!draft.judged) await draft.judge();
  const [refusal] = refusals();
  if (draft.conflicts.length > 0) return;
  if (draft.changed.size > 0) {
    outcome = { text: `Not saved: the file changed meanwhile (${[...draft.changed].join(", ")}). Your edits are kept; Save adds them to it.`, tone: "bad" };
    return draft.changed.clear();
  }
  if (refusal) return focusField(view, refusal.key);
  try {
    await draft.save();
    outcome = { text: "Saved", tone: "good" };
  } catch (error) {
    if (!(error instanceof Failure && error.code === "CONFIG_CHANGED")) throw error;
    await commit();
  }
}

draft.addEventListener("judged", () => {
  fault = "";
  draw();
});
draft.addEventListener("edited", () => {
  outcome = undefined;
  draw();
  clearTimeout(timer);
  timer = setTimeout(() => draft.judge().catch(fail), typingPause);
});

byId("save").onclick = save;
for (const id of ["keep-mine", "take-theirs"]) {
  byId(id).onclick = () => {
    draft.resolve(id === "keep-mine");
    byId("scroller").focus({ preventScroll: true });
  };
}
byId("discard").onclick = () => {
  if (saving) return;
  draft.discard();
  catchUp();
};
addEventListener("focus", catchUp);
addEventListener("beforeunload", (event) => draft.size > 0 && event.preventDefault());
addEventListener("keydown", (event) => {
  if (view.hidden || event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  if (!event.repeat) save();
});
