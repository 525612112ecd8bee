// The staged edits, over the config as it was read. Only the server validates them.

/** @import {Edit, Preview, Problem} from "./api.js" */
import { call } from "./api.js";
import { canonical, isWithin, joinKey, splitKey } from "./configkey.js";

/** @param {string} key */
const presetOf = (key) => (isWithin(key, "presets") ? joinKey(...splitKey(key).slice(0, 2)) : "");

export class Draft extends EventTarget {
  /** @type {Preview | undefined} the config with the edits, as last judged */
  preview;
  /** @type {Problem[]} */
  problems = [];
  /** Whether the preview has every edit. */
  judged = false;
  /** @type {Set<string>} keys that changed in the file while there were edits, until the person is told */
  changed = new Set();

  /** @type {Map<string, string>} edited keys that changed in the file, each with the edits that stand or fall with it */
  #conflicts = new Map();
  /** @type {Set<string>} the tables of presets that were added, perhaps with no key yet */
  #added = new Set();
  /** @type {Set<string>} and of those that are meant to go */
  #removed = new Set();
  /** @type {Map<string, string>} what the file sets */
  #saved = new Map();
  /** @type {Map<string, string | undefined>} undefined unsets a key */
  #edits = new Map();
  /** @type {string[]} keys whose values in the file are refused, perhaps only for how they are written */
  #refused = [];
  #version = "";
  #changes = 0;

  get size() {
    return this.#edits.size;
  }

  /** Whether Discard would change nothing. */
  get isEmpty() {
    return this.size + this.#added.size === 0;
  }

  /** Has the server judge the edits, over the file as it is now. */
  async judge() {
    const changes = this.#changes;
    const preview = await call("config_preview", { edits: this.#list() });
    if (changes !== this.#changes) return;
    // A file that is not TOML has no keys to compare, so edits wait for it to be mended.
    if (preview.version !== this.#version && !preview.problems.some((p) => p.blocks && !p.key)) {
      const file = this.size === 0 ? preview : await call("config_preview", { edits: [] });
      if (changes !== this.#changes) return;
      this.#rebase(file);
      if (file !== preview) return void (await this.judge());
    }
    this.preview = preview;
    this.problems = [...this.#emptied(), ...preview.problems.map((problem) => ({ ...problem, key: canonical(problem.key) }))];
    this.judged = true;
    this.dispatchEvent(new Event("judged"));
  }

  /**
   * Puts the edits over another version of the file, and notes where they clash with it.
   * @param {Preview} file
   */
  #rebase({ version, settings, problems }) {
    const old = this.#saved;
    this.#changes++;
    this.#version = version;
    this.#refused = problems.filter((problem) => problem.line).map((problem) => canonical(problem.key));
    this.#saved = new Map(settings.filter((s) => !s.default).map((s) => [canonical(s.key), s.value]));
    const changed = [...new Set([...old.keys(), ...this.#saved.keys()])].filter((key) => old.get(key) !== this.#saved.get(key));
    for (const key of this.size > 0 ? changed : []) {
      this.changed.add(key);
      // A preset that one side edits and the other removes is kept or removed whole.
      const table = presetOf(key);
      const isWhole = table && this.isEdited(table) && (this.#removed.has(table) || ![...this.#saved.keys()].some((k) => isWithin(k, table)));
      if (isWhole && !this.#edits.has(key)) this.#edits.set(key, this.#removed.has(table) ? undefined : old.get(key));
      if (this.#edits.has(key)) this.#conflicts.set(key, isWhole ? table : key);
    }
    for (const [key, value] of this.#edits) if (this.#isSaved(key, value)) this.#edits.delete(key);
  }

  /** @returns {{key: string, theirs?: string, mine?: string}[]} */
  get conflicts() {
    const keys = [...this.#conflicts.keys()].filter((key) => this.#edits.has(key));
    return keys.map((key) => ({ key, theirs: this.#saved.get(key), mine: this.#edits.get(key) }));
  }

  /** @param {boolean} keep the edits that clash with the file */
  resolve(keep) {
    for (const table of keep ? [] : this.#conflicts.values()) {
      for (const key of this.#edits.keys()) if (isWithin(key, table)) this.#edits.delete(key);
      this.#removed.delete(table);
    }
    this.#conflicts.clear();
    this.changed.clear();
    this.#changed();
  }

  /** @returns {Problem[]} for presets that would go with their last key, though nobody removed them */
  #emptied() {
    const tables = [...new Set([...this.#saved.keys()].map(presetOf))];
    const emptied = tables.filter((table) => table && !this.#removed.has(table) && this.#keys(table).length === 0);
    return emptied.map((key) => ({ key, message: "nothing would be left of it; set a key, or press Remove preset", blocks: true }));
  }

  /** Saves every edit, or fails and keeps them. */
  async save() {
    const edits = this.#list();
    const { version } = await call("config_edit", { version: this.#version, edits });
    // What is edited meanwhile lies over what was saved, and clashes with none of it.
    for (const { key, value } of edits) {
      if (value === undefined) this.#saved.delete(key);
      else this.#saved.set(key, value);
      if (this.#edits.get(key) === value) this.#edits.delete(key);
    }
    if (this.size > 0) this.#version = version;
    else this.#forget();
    this.#changes++;
    await this.judge();
  }

  /**
   * Unsetting goes last, because removing its last key removes a preset.
   * @returns {Edit[]}
   */
  #list() {
    const edits = [...this.#edits].map(([key, value]) => ({ key, value }));
    return edits.sort((a, b) => Number(a.value === undefined) - Number(b.value === undefined));
  }

  /**
   * @param {string} key
   * @returns {string | undefined} undefined if it is not set
   */
  get(key) {
    return (this.#edits.has(key) ? this.#edits : this.#saved).get(key);
  }

  /**
   * @param {string} key
   * @returns {string} empty if it has none
   */
  defaultOf(key) {
    return this.preview?.defaults.find((setting) => setting.key === key)?.value ?? "";
  }

  /**
   * @param {string} table or one key
   * @returns {boolean}
   */
  isEdited(table) {
    return [...this.#edits.keys()].some((key) => isWithin(key, table));
  }

  /**
   * @param {string} table
   * @returns {string[]} the names that are set directly in it
   */
  names(table) {
    const depth = splitKey(table).length;
    return [...new Set(this.#keys(table).map((key) => splitKey(key)[depth]))];
  }

  /**
   * @param {string} table
   * @returns {string[]}
   */
  #keys(table) {
    const keys = new Set([...this.#saved.keys(), ...this.#edits.keys()]);
    return [...keys].filter((key) => isWithin(key, table) && this.get(key) !== undefined);
  }

  /**
   * @param {string} key
   * @returns {string | undefined} what the file has, whatever the edits
   */
  saved(key) {
    return this.#saved.get(key);
  }

  /** @returns {string[]} the names of the presets that have a card, which may have no keys */
  presets() {
    const tables = new Set([...[...this.#saved.keys(), ...this.#edits.keys()].map(presetOf), ...this.#added]);
    return [...tables].filter((table) => table && !this.#removed.has(table)).map((table) => splitKey(table)[1]);
  }

  /** @param {string} name */
  addPreset(name) {
    this.#added.add(joinKey("presets", name));
    this.#removed.delete(joinKey("presets", name));
    this.#changed();
  }

  /** @param {string} name */
  removePreset(name) {
    const table = joinKey("presets", name);
    this.remove(table);
    this.#added.delete(table);
    this.#removed.add(table);
    this.#changed();
  }

  /**
   * @param {string} key
   * @param {string | undefined} value
   */
  #isSaved(key, value) {
    return value === this.#saved.get(key) && (value === undefined || !this.#refused.includes(key));
  }

  /**
   * @param {string} key
   * @param {string | undefined} value
   */
  set(key, value) {
    if (value !== undefined) this.#removed.delete(presetOf(key));
    if (this.#isSaved(key, value)) this.#edits.delete(key);
    else this.#edits.set(key, value);
    this.#changed();
  }

  /** @param {string} table or one key */
  remove(table) {
    for (const key of this.#keys(table)) this.set(key, undefined);
  }

  discard() {
    this.#forget();
    this.#changed();
  }

  #forget() {
    for (const staged of [this.#edits, this.#conflicts, this.#added, this.#removed, this.changed]) staged.clear();
  }

  #changed() {
    this.#changes++;
    this.judged = false;
    this.dispatchEvent(new Event("edited"));
  }
}
