// Puts a session into words.

/** @import {Session, Status} from "./api.js" */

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

/**
 * @param {Session} session
 * @returns {boolean}
 */
export const waits = ({ status }) => status.kind === "secret" || status.kind === "input";

/**
 * @param {Status} status
 * @returns {string}
 */
export function describe({ kind, certain, exitCode, signal, reason }) {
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
      return `Exited (${exitCode ?? signal ?? reason})`;
  }
}

/**
 * @param {Status} status
 * @returns {string} the classes that colour it
 */
export const classOf = ({ kind, exitCode }) => `status ${kind}${exitCode ? " failed" : ""}`;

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
