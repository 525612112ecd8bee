// Puts a session into words.

/** @import {Session} from "./api.js" */

/**
 * @param {Session} session
 * @returns {string}
 */
export const nameOf = (session) => session.name || programOf(session);

/**
 * @param {Session} session
 * @returns {string}
 */
export function programOf({ preset, command: [executable = "", ...args] }) {
  return preset || [executable.split(/[\\/]/).at(-1), ...args].join(" ");
}

/** @typedef {Pick<Session, "status" | "unreachable" | "kept">} State */

/** @param {State} session */
export const isLive = ({ status, unreachable }) => status.kind !== "exited" && !unreachable;

/** @param {State} session */
export const waits = ({ status, unreachable }) => (status.kind === "secret" || status.kind === "input") && !unreachable;

/** @param {State} session */
const wasHungUp = ({ status, kept }) => kept && status.signal === "SIGHUP"; // as Close does

/**
 * @param {State} session
 * @returns {string}
 */
export function describe(session) {
  const { kind, certain, exitCode, signal, reason } = session.status;
  if (session.unreachable) return "Unreachable";
  if (wasHungUp(session)) return "Closed";
  const doubt = certain ? "" : "?";
  switch (kind) {
    case "secret":
      return `Wants a secret${doubt}`;
    case "input":
      return `Wants input${doubt}`;
    case "prompt":
      return exitCode ? `Failed with ${exitCode}` : `At a prompt${doubt}`;
    case "running":
      return "Running";
    case "exited":
      return signal ? `Killed by ${signal}` : `Exited (${exitCode ?? reason})`;
  }
}

/**
 * @param {State} session
 * @returns {string} the classes that colour it
 */
export function classOf(session) {
  const { kind, exitCode } = session.status;
  if (session.unreachable) return "status exited failed";
  return `status ${kind}${exitCode || (kind === "exited" && exitCode !== 0 && !wasHungUp(session)) ? " failed" : ""}`;
}

/**
 * @param {number} ms
 * @returns {string}
 */
export function duration(ms) {
  if (ms < 60_000) return ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`;
  const [hours, minutes, seconds] = [ms / 3_600_000, (ms / 60_000) % 60, (ms / 1000) % 60].map(Math.floor);
  return hours > 0 ? `${hours} h ${minutes} min` : `${minutes} min ${seconds} s`;
}

/**
 * @param {Session} session
 * @returns {string}
 */
export function ageOf({ started }) {
  const minutes = Math.floor((Date.now() - Date.parse(started)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / (24 * 60))} d`;
}
