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
/** @type {{text: string, tone: string} | undefined} of the last save, until the next edit */
let outcome;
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

/** Edits stay on the version that they were made to, so that Save notices a change. */
function catchUp() {
  if (!view.hidden) (draft.size === 0 ? draft.read() : draft.judge()).catch(fail);
}

/** @param {unknown} error */
function fail(error) {
  outcome = { text: reason(error), tone: "bad" };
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
  drawFooter();

  const version = draft.preview?.version ?? "";
  if (version !== scanned) scan();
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

    // A path is its own executable, and has no preset to hold a setting.
    const isPath = /^(?:[^:]*|\w:)[\\/]/.test(name);
    const keys = isPath ? [] : ["executable", "login"].map((key) => joinKey("presets", name.split(":")[0], key));
    reconcile(byId("default-preset-fields"), defaultParts, keys, (key) => field(draft, key, presetKeys[splitKey(key)[2]]));
  }
  for (const part of defaultParts.values()) part.update();
}

const refusals = () => draft.problems.filter((p) => p.blocks);

function drawFooter() {
  const refused = refusals().length;
  let state = { text: "No changes", tone: "" };
  if (refusals().some((p) => !p.key)) state = { text: "Mend the file in an editor to save", tone: "bad" };
  else if (refused > 0) state = { text: `Fix ${refused === 1 ? "the refused value" : `${refused} refused values`} to save`, tone: "bad" };
  else if (draft.size > 0) state = { text: `${draft.size} unsaved ${draft.size === 1 ? "change" : "changes"}`, tone: "staged" };
  setText(byId("save-state"), (outcome ?? state).text);
  byId("save-state").className = (outcome ?? state).tone;
  showText(byId("unsaved"), draft.size > 0 ? String(draft.size) : "");

  // These keep the focus, which a disabled button would drop.
  byId("save").ariaDisabled = String(saving || draft.size === 0 || refused > 0);
  byId("discard").ariaDisabled = String(saving || draft.size === 0);
}

async function save() {
  if (saving || draft.size === 0) return;
  [saving, outcome] = [true, undefined];
  try {
    // The file and the machine may have changed since the last preview.
    do await draft.judge();
    while (!draft.judged);
    const [refusal] = refusals();
    if (refusal) focusField(view, refusal.key);
    else await commit();
  } catch (error) {
    fail(error);
  }
  saving = false;
  draw();
}

async function commit() {
  try {
    await draft.save();
    outcome = { text: "Saved", tone: "good" };
  } catch (error) {
    if (!(error instanceof Failure && error.code === "CONFIG_CHANGED")) throw error;
    const changed = await draft.read();
    const what = changed.length > 0 ? ` (${changed.join(", ")})` : "";
    outcome = { text: `Not saved: the file changed meanwhile${what}. Your edits are kept; Save puts them over it.`, tone: "bad" };
  }
}

draft.addEventListener("judged", draw);
draft.addEventListener("edited", () => {
  outcome = undefined;
  draw();
  clearTimeout(timer);
  timer = setTimeout(() => draft.judge().catch(fail), typingPause);
});

byId("save").onclick = save;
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
  save();
});
