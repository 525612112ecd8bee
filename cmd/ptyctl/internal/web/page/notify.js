// Raises a notification when a session comes to want a person who is looking elsewhere.

/** @import {SessionEvent} from "./api.js" */
import { byId } from "./dom.js";
import { report } from "./notice.js";
import { describe, waits } from "./status.js";

const button = byId("notify");

/** @type {Map<string, Notification>} by session */
const raised = new Map();

const isOn = () => window.Notification?.permission === "granted" && sessionStorage.getItem("notify") !== null;

/**
 * @param {SessionEvent} event
 * @param {(id: string) => void} visit
 */
export function hear(event, visit) {
  const { sessionId: id = "", name, owner, status } = event;
  raised.get(id)?.close();
  raised.delete(id);
  if (event.type !== "turn" || !waits(event) || !isOn() || document.hasFocus()) return;
  if (owner.startsWith("ptyctl-doctor-")) return; // A check needs nobody's answer.
  // The tag keeps several tabs from raising one each.
  const notification = new Notification(`${name || id} (${owner}): ${describe({ status })}`, { body: status.prompt, tag: id });
  notification.onclick = () => {
    window.focus();
    visit(id);
  };
  raised.set(id, notification);
}

button.ariaPressed = String(isOn());
button.onclick = async () => {
  if (isOn()) sessionStorage.removeItem("notify");
  else if ((await window.Notification?.requestPermission()) === "granted") sessionStorage.setItem("notify", "");
  else report("The browser does not let this page notify you. Allow that in its settings for this site.");
  button.ariaPressed = String(isOn());
};
