// Reports a failure that has no place of its own on the page.

import { reason } from "./api.js";
import { byId, showText } from "./dom.js";

const readingTime = 8000;
const notice = byId("notice");
let timer = 0;

/** @param {unknown} error */
export function report(error) {
  showText(notice, reason(error));
  clearTimeout(timer);
  timer = setTimeout(() => showText(notice, ""), readingTime);
}

addEventListener("pointerdown", () => showText(notice, ""));
