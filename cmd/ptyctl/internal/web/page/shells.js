// The shells of this machine, each with its path, its version and a test.

/** @import {Finding, Operations, Report} from "./api.js" */
import { Failure, call, reason } from "./api.js";
import { byId, make, setText } from "./dom.js";

let stopScan = new AbortController();

/**
 * Looks for presets, and offers their names in every field that takes one.
 * @returns {Promise<Operations["find_presets"][1]>}
 */
export async function findPresets() {
  const found = await call("find_presets", {});
  const usable = found.presets.filter((f) => f.usable && f.group !== "reported");
  byId("preset-names").replaceChildren(...usable.map((f) => make("option", { value: f.name }, f.executable ?? "")));
  return found;
}

/**
 * Lists what the saved config can open.
 * @param {string} defaultShell which may be auto or a path, and then has a row of its own
 */
export async function scan(defaultShell) {
  stopScan.abort();
  const { signal } = (stopScan = new AbortController());
  const list = byId("shells");
  list.ariaBusy = "true";
  try {
    const { presets } = await findPresets();
    if (signal.aborted) return;
    const findings = presets.filter((f) => f.group !== "reported");
    if (!findings.some((f) => f.name === defaultShell)) findings.unshift({ name: defaultShell, group: "", usable: true, executable: "" });
    list.replaceChildren(...findings.map((f) => row(f, f.name === defaultShell, signal)));
  } catch (error) {
    if (!signal.aborted) list.replaceChildren(make("p", { className: "problem" }, reason(error)));
  }
  if (!signal.aborted) list.ariaBusy = "false";
}

/**
 * One test and one question for a version run at a time, in all tabs together, so that
 * shells that hang cannot take every connection that the browser has to the server.
 * @param {string} preset
 * @param {boolean} asked a person waits for the verdict, and not just the version
 * @param {AbortSignal} signal
 * @returns {Promise<Report | undefined>} undefined if nothing is to be said unasked
 */
async function check(preset, asked, signal) {
  try {
    const run = () => call("doctor", { preset, localOnly: !asked }, signal);
    return (await navigator.locks.request(asked ? "test" : "version", { signal }, run)).presets[0];
  } catch (error) {
    const isTheFiles = error instanceof Failure && error.code === "INVALID_CONFIG" && !asked; // That is shown once, above.
    return isTheFiles ? undefined : { ok: false, tested: false, problem: reason(error) };
  }
}

/**
 * @param {Finding} finding
 * @param {boolean} isDefault
 * @param {AbortSignal} gone
 * @returns {HTMLElement}
 */
function row({ name, executable, note }, isDefault, gone) {
  const path = make("code", {}, executable ?? "not found");
  const version = make("small", { className: "version" }, note ?? "");
  const verdict = make("span", { role: "status" });
  const problem = make("p", { className: "problem" });
  const button = make("button", { ariaLabel: `Test ${name}` }, "Test");
  let stop = new AbortController();

  /** @param {boolean} asked */
  async function run(asked) {
    const signal = AbortSignal.any([gone, stop.signal]);
    const report = await check(name, asked, signal);
    if (signal.aborted) return;
    show("", "", "Test");
    if (!report) return setText(version, note ?? "Test shows its version");
    if (!executable && report.executable) setText(path, report.executable);
    version.title = version.textContent = [report.version ?? note, ...(report.notes ?? [])].filter(Boolean).join("; ");
    setText(problem, report.problem ?? "");
    if (!report.ok) show("failed", "Failed", "Test");
    else if (asked) show(report.tested ? "passed" : "", report.tested ? "Works" : "Found", "Test");
  }

  /** @type {(tone: string, text: string, action: string) => void} */
  const show = (tone, text, action) => {
    Object.assign(verdict, { className: text && `status ${tone}`, textContent: text });
    Object.assign(button, { textContent: action, ariaLabel: `${action} ${name}` });
  };

  button.onclick = () => {
    stop.abort();
    stop = new AbortController();
    if (button.textContent === "Stop") return show("", "", "Test");
    show("running", "Testing", "Stop");
    setText(problem, "");
    run(true);
  };
  run(false);
  const title = make("strong", {}, name, isDefault ? make("span", { className: "tag" }, "default") : "");
  return make("div", { className: "shell" }, title, make("div", {}, path, version), verdict, button, problem);
}
