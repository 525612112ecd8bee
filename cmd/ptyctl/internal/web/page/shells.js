// The shells of this machine, each with its path, its version and a test.

/** @import {Finding, Operations, Report} from "./api.js" */
import { call, reason } from "./api.js";
import { byId, make, setText } from "./dom.js";

// A browser has only six connections to a server.
const checksAtOnce = 2;

let scans = 0;

/**
 * Looks for presets, and offers their names in every field that takes one.
 * @returns {Promise<Operations["shell_surfaces"][1]>}
 */
export async function findPresets() {
  const found = await call("shell_surfaces", {});
  const usable = found.presets.filter((f) => f.usable && f.group !== "reported");
  byId("preset-names").replaceChildren(...usable.map((f) => make("option", { value: f.name }, f.executable ?? "")));
  return found;
}

/** Lists what the saved config can open. */
export async function scan() {
  const turn = ++scans;
  const list = byId("shells");
  try {
    const found = await findPresets();
    const rows = found.presets.filter((f) => f.group !== "reported").map((f) => row(f, f.name === found.default));
    if (turn !== scans) return;
    list.replaceChildren(...rows.map((r) => r.element));

    const unasked = rows.values();
    for (let i = 0; i < checksAtOnce; i++) {
      (async () => {
        for (const r of unasked) if (turn === scans) await r.check(false);
      })();
    }
  } catch (error) {
    list.replaceChildren(make("p", { className: "problem" }, reason(error)));
  }
}

/**
 * @param {Finding} finding
 * @param {boolean} isDefault
 * @returns {{element: HTMLElement, check: (asked: boolean) => Promise<void>}}
 */
function row({ name, executable, note }, isDefault) {
  const version = make("small", { className: "version" }, note ?? "");
  const verdict = make("span", { role: "status" });
  const problem = make("p", { className: "problem" });

  /** @param {boolean} asked a person waits for the verdict, and not just the version */
  async function check(asked) {
    if (asked) Object.assign(verdict, { className: "status running", textContent: "Testing" });
    /** @type {Report | undefined} */
    const report = await call("doctor", { preset: name, localOnly: !asked }).then(
      (diagnosis) => diagnosis.presets[0],
      (error) => ({ ok: false, tested: false, problem: reason(error) }),
    );
    if (!report) return setText(version, note ?? "Test shows its version");
    version.title = version.textContent = report.version ?? note ?? (report.ok ? "It tells no version" : "");
    setText(problem, report.problem ?? "");
    if (!asked && report.ok) return;
    verdict.className = report.ok ? "status passed" : "status failed";
    verdict.textContent = !report.ok ? "Failed" : report.tested ? "Works" : "Found";
  }

  const element = make(
    "div",
    { className: "shell" },
    make("strong", {}, name, isDefault ? make("span", { className: "tag" }, "default") : ""),
    make("div", {}, make("code", {}, executable ?? "not found"), version),
    verdict,
    make("button", { ariaLabel: `Test ${name}`, onclick: () => check(true) }, "Test"),
    problem,
  );
  return { element, check };
}
