// Sends what a person types or pastes to the selected session. It passes through
// a text box at the cursor, so that an input method composes in the right place,
// and stays nowhere: it may be a password.

/** @import {Session, Stroke} from "./api.js" */
import { call } from "./api.js";
import { byId, hasSelection } from "./dom.js";
import { keyName, leaveKey } from "./keys.js";
import { report } from "./notice.js";
import { revealCursor } from "./screen.js";

// inputTimeout is how long a program may leave its input unread, in milliseconds.
const inputTimeout = 15_000;

// interruptPatience is how long Ctrl-C waits for the strokes before it.
const interruptPatience = 250;

// The server hangs up on a request that is far past its limit, and so cannot say why.
const maxPaste = 1 << 20;

const screen = byId("screen");
const box = byId("keyboard", HTMLTextAreaElement);

/** @type {Session | undefined} */
let session;
/** @type {Map<string, Stroke[]>} what waits behind each session's call in flight */
const queues = new Map();

/** @param {Session | undefined} to */
export function connect(to) {
  session = to;
}

export function focus() {
  box.focus({ preventScroll: true });
}

/**
 * A session has one call in flight, so that strokes keep their order.
 * @param {Stroke} stroke
 */
async function send(stroke) {
  if (!session || session.status.kind === "exited") return;
  const id = session.sessionId;
  revealCursor();
  if (queues.get(id)?.push(stroke)) {
    if ("key" in stroke && stroke.key === "C-c") setTimeout(() => overtake(id, stroke), interruptPatience);
    return;
  }

  const queue = [stroke];
  queues.set(id, queue);
  try {
    while (queue.length > 0) await call("strokes", { id, strokes: queue.splice(0) }, AbortSignal.timeout(inputTimeout));
  } catch (error) {
    report(error instanceof DOMException ? "The program is not reading its input, so the rest of yours was dropped." : error);
  }
  queues.delete(id);
}

/**
 * Sends a Ctrl-C that is still waiting, in place of the strokes that hold it up.
 * @param {string} id
 * @param {Stroke} interrupt
 */
function overtake(id, interrupt) {
  const queue = queues.get(id) ?? [];
  if (queue.splice(0, queue.indexOf(interrupt) + 1).length > 0) call("strokes", { id, strokes: [interrupt] }).catch(report);
}

function sendText() {
  const text = box.value;
  box.value = box.className = box.style.width = "";
  if (text) send({ text });
}

screen.addEventListener("keydown", (event) => {
  const key = keyName(event, hasSelection(screen));
  // After a selection the focus is on the screen, where only copying works.
  if (key || (event.key.length === 1 && !event.ctrlKey && !event.metaKey)) focus();
  // With no program to take them, the keys are the page's again.
  if (!key || key === leaveKey || session?.status.kind === "exited") return;
  event.preventDefault();
  send({ key: key === "C-M-]" ? leaveKey : key });
});

// Text that never enters the box cannot be brought back by Undo.
box.addEventListener("beforeinput", (event) => {
  if (event.isComposing || event.inputType.includes("Composition")) return;
  event.preventDefault();
  if (event.inputType === "insertText" && event.data) send({ text: event.data });
  // A touch keyboard has no key events for these.
  if (event.inputType === "insertLineBreak") send({ key: "Enter" });
  if (event.inputType === "deleteContentBackward") send({ key: "Backspace" });
});

box.addEventListener("compositionstart", () => (box.className = "composing"));
box.addEventListener("compositionend", sendText);
box.oninput = () => {
  if (!box.className) return sendText();
  box.style.width = "0";
  box.style.width = `${box.scrollWidth + 2}px`;
};

screen.addEventListener("paste", (event) => {
  event.preventDefault();
  const paste = event.clipboardData?.getData("text/plain");
  if (paste && paste.length > maxPaste) report("A paste is at most 1 MiB, so put it in a file.");
  else if (paste) send({ paste });
  focus();
});

screen.onclick = () => hasSelection(screen) || focus();

for (const button of byId("keys").querySelectorAll("button")) {
  button.onclick = () => {
    send({ key: button.value });
    focus();
  };
}
