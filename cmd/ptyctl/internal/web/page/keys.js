// Gives a key press the name that `ptyctl keys` has for it.

const isMac = navigator.userAgent.includes("Mac");
const named = /^(?:Arrow(?=Up|Down|Left|Right))?(Up|Down|Left|Right|Enter|Escape|Tab|Backspace|Delete|Insert|Home|End|PageUp|PageDown|F[1-9]|F1[0-2])$/;

/** The key that leaves the terminal, as it detaches from `ptyctl attach`. */
export const leaveKey = "C-]";

/**
 * @param {KeyboardEvent} event
 * @param {boolean} canCopy some text is selected
 * @returns {string} empty for what is the browser's: text, the clipboard, zoom
 */
export function keyName(event, canCopy) {
  const { key, code, ctrlKey, altKey, shiftKey } = event;
  if (event.isComposing || event.keyCode === 229 || event.metaKey || event.getModifierState("AltGraph")) return "";
  const prefix = (ctrlKey ? "C-" : "") + (altKey ? "M-" : "");

  const name = named.exec(key)?.[1];
  if (name === "Insert" && (shiftKey || ctrlKey)) return "";
  if (name) return prefix + (shiftKey ? "S-" : "") + name;
  if (!ctrlKey) return altKey && !isMac && [...key].length === 1 ? prefix + key : ""; // a Mac's Option makes text

  // On a layout with other letters, a control key is known by its place.
  const place = code === "BracketRight" ? "]" : code.replace(/^Key(.)$/, "$1");
  const character = (/^[ -~]$/.test(key) && place !== "]" ? key : place).toLowerCase();
  const clipboard = character === "v" || (character === "c" && (canCopy || shiftKey));
  if (clipboard && !isMac && !altKey) return "";
  return /^[a-z@[\\\]^_/ ]$/.test(character) ? prefix + character : "";
}
