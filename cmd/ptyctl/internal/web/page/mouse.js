// Passes the mouse to a program that asks for it. With Shift it selects text, as in a terminal.

/** @import {Mouse} from "./api.js" */
import { byId } from "./dom.js";
import { focus, send } from "./keyboard.js";
import { cellAt, tracking } from "./screen.js";

const buttons = ["left", "middle", "right"];
const wheelStep = 40; // in pixels

const rows = byId("rows");
let held = ""; // the button whose press the program was given
let place = "";
let turned = 0;

/** @param {MouseEvent} event */
const isWanted = (event) => tracking() > 0 && !event.shiftKey;

/**
 * @param {MouseEvent} event
 * @param {Mouse["action"]} action
 * @param {string} button
 */
function pass(event, action, button) {
  event.preventDefault();
  const cell = cellAt(event);
  if (place === (place = JSON.stringify(cell)) && action === "move") return;
  send({ mouse: { action, button, ...cell, alt: event.altKey, ctrl: event.ctrlKey } });
}

rows.addEventListener("mousedown", (event) => {
  if (!isWanted(event) || !buttons[event.button]) return;
  getSelection()?.removeAllRanges();
  focus();
  pass(event, "press", (held = buttons[event.button]));
});
rows.addEventListener("contextmenu", (event) => isWanted(event) && event.preventDefault());

// A drag may leave the screen.
addEventListener("mouseup", (event) => {
  if (held) pass(event, "release", held);
  held = "";
});
addEventListener("mousemove", (event) => {
  const hovers = tracking() === 1003 && event.buttons === 0 && byId("screen").matches(":focus-within:has(#rows:hover)");
  if (held ? tracking() >= 1002 : hovers) pass(event, "move", held);
});

rows.addEventListener("wheel", (event) => {
  if (!isWanted(event) || event.ctrlKey || tracking() < 1000) return;
  event.preventDefault();
  turned += event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : wheelStep);
  if (Math.abs(turned) < wheelStep) return;
  pass(event, "press", turned < 0 ? "wheel-up" : "wheel-down");
  turned = 0;
});
