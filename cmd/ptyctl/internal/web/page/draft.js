// The staged edits, over the config as it was read. Only the server validates them.

/** @import {Edit, Preview, Problem} from "./api.js" */
import { call } from "./api.js";
import { canonical, isWithin, splitKey } from "./configkey.js";

export class Draft extends EventTarget {
  /** @type {Preview | undefined} the config with the edits, as last judged */
  preview;
  /** @type {Problem[]} */
  problems = [];
  /** Whether the preview has every edit. */
  judged = false;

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

  /**
   * Reads the file, and puts the edits over what it has now.
   * @returns {Promise<string[]>} the keys that are not as they were
   */
  async read() {
    const { version, settings, problems } = await call("config_preview", { edits: [] });
    const old = this.#saved;
    this.#version = version;
    this.#refused = problems.map((problem) => canonical(problem.key));
    this.#saved = new Map(settings.filter((s) => !s.default).map((s) => [canonical(s.key), s.value]));
    await this.judge();
    return [...new Set([...old.keys(), ...this.#saved.keys()])].filter((key) => old.get(key) !== this.#saved.get(key));
  }

  async judge() {
    const changes = this.#changes;
    const preview = await call("config_preview", { edits: this.#list() });
    if (changes !== this.#changes) return;
    this.preview = preview;
    this.problems = preview.problems.map((problem) => ({ ...problem, key: canonical(problem.key) }));
    this.judged = true;
    this.dispatchEvent(new Event("judged"));
  }

  /** Saves every edit, or fails and keeps them. */
  async save() {
    const edits = this.#list();
    await call("config_edit", { version: this.#version, edits });
    for (const { key, value } of edits) if (this.#edits.get(key) === value) this.#edits.delete(key);
    this.#changes++;
    await this.read();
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
   * @param {string | undefined} value
   */
  set(key, value) {
    if (value === this.#saved.get(key) && !this.#refused.includes(key)) this.#edits.delete(key);
    else this.#edits.set(key, value);
    this.#changed();
  }

  /** @param {string} table or one key */
  remove(table) {
    for (const key of this.#keys(table)) this.set(key, undefined);
  }

  discard() {
    this.#edits.clear();
    this.#changed();
  }

  #changed() {
    this.#changes++;
    this.judged = false;
    this.dispatchEvent(new Event("edited"));
  }
}
