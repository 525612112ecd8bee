// Sends what a person types or pastes to the selected session. It passes through
// a text box at the cursor, so that an input method composes in the right place,
// and stays nowhere: it may be a password.

/** @import {Session, Stroke} from "./api.js" */
import { call } from "./api.js";
import { byId, hasSelection } from "./dom.js";
import { keyName, leaveKey } from "./keys.js";
import { report } from "./notice.js";
import { revealCursor } from "./screen.js";
import { isLive } from "./status.js";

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
let fault = "";
let copied = false; // the selection, which is about to go
/** @type {Map<string, Stroke[]>} what waits behind each session's call in flight */
const queues = new Map();

/**
 * @param {Session | undefined} to
 * @param {string} why the page is not live, if it is not
 */
export function connect(to, why) {
  [session, fault] = [to, why];
  if (fault) for (const queue of queues.values()) queue.length = 0; // Later they would answer another question.
}

export function focus() {
  box.focus({ preventScroll: true });
}

/**
 * A session has one call in flight, so that strokes keep their order.
 * @param {Stroke} stroke
 */
export async function send(stroke) {
  if (fault || session?.unreachable) return report("That was not typed, since the terminal cannot be reached.");
  if (!session || !isLive(session)) return;
  const id = session.sessionId;
  if (!("mouse" in stroke)) revealCursor();
  if (queues.get(id)?.push(stroke)) {
    if ("key" in stroke && stroke.key === "C-c") setTimeout(() => overtake(id, stroke), interruptPatience);
    return;
  }

  const queue = [stroke];
  queues.set(id, queue);
  try {
    while (queue.length > 0) await call("strokes", { id, strokes: queue.splice(0) }, AbortSignal.timeout(inputTimeout));
  } catch (error) {
    if (fault) report("What you last typed may not have arrived, since the terminal cannot be reached.");
    else report(error instanceof DOMException ? "The program is not reading its input, so the rest of yours was dropped." : error);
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
  const key = keyName(event, hasSelection(screen) && !copied);
  // After a selection the focus is on the screen, where only copying works.
  if (key || (event.key.length === 1 && !event.ctrlKey && !event.metaKey)) focus();
  // With no program to take them, the keys are the page's again.
  if (!key || key === leaveKey || session?.status.kind === "exited") return;
  event.preventDefault();
  send({ key: key === "C-M-]" ? leaveKey : key });
});

// Copying ends the selection, so that the next Ctrl-C interrupts.
byId("window").addEventListener("copy", ({ target }) => {
  if (target instanceof HTMLInputElement) return;
  copied = true;
  setTimeout(() => {
    getSelection()?.removeAllRanges();
    copied = false;
  });
});

byId("transcript").addEventListener("keydown", (event) => {
  if (keyName(event, hasSelection(document.body) && !copied) === "C-c" && !event.repeat) send({ key: "C-c" });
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
