// Finds and makes elements. A string only ever becomes a text node.

/**
 * @template {HTMLElement} [Kind=HTMLElement]
 * @param {string} id
 * @param {new () => Kind} [kind]
 * @returns {Kind}
 */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof (kind ?? HTMLElement))) throw new Error(`the page has no such #${id}`);
  return /** @type {Kind} */ (element);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Leaves the same text alone, so that it stays selected and is not announced again.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Shows an element with this text, or hides it if there is none.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function showText(element, text) {
  setText(element, text);
  element.hidden = text === "";
}

/**
 * Keeps one child for each name, in order, and leaves those that stay untouched,
 * so that they keep the focus and what was typed.
 * @template {{element: HTMLElement}} Child
 * @param {HTMLElement} parent
 * @param {Map<string, Child>} children
 * @param {string[]} names
 * @param {(name: string) => Child} create
 */
export function reconcile(parent, children, names, create) {
  for (const [name, child] of children) {
    if (!names.includes(name) && children.delete(name)) child.element.remove();
  }
  names.forEach((name, i) => {
    const child = children.get(name) ?? create(name);
    children.set(name, child);
    if (parent.children[i] !== child.element) parent.insertBefore(child.element, parent.children[i] ?? null);
  });
}

/**
 * @param {HTMLElement} element
 * @returns {boolean} whether some of its text is selected
 */
export function hasSelection(element) {
  const selection = getSelection();
  return selection !== null && !selection.isCollapsed && element.contains(selection.anchorNode);
}

/**
 * @param {string} text
 * @param {string} wanted in either case
 * @returns {(HTMLElement | string)[]} the text, with the first place that has it marked
 */
export function marked(text, wanted) {
  const found = new RegExp(wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "iu").exec(text);
  return found ? [text.slice(0, found.index), make("mark", {}, found[0]), text.slice(found.index + found[0].length)] : [text];
}

/**
 * Runs of the task never overlap, and the calls that come during one share the next.
 * @param {() => Promise<void>} task which must not fail
 * @param {number} gap the least milliseconds between runs
 * @returns {() => Promise<void>} settles after a run that began after the call
 */
export function coalesce(task, gap = 0) {
  let rested = Promise.resolve();
  /** @type {Promise<void> | undefined} */
  let next;
  return () => {
    if (next) return next;
    next = rested.then(() => {
      next = undefined;
      return task();
    });
    // A background tab's timers can be a minute late.
    rested = next.then(() => (document.hidden ? undefined : new Promise((resolve) => setTimeout(resolve, gap))));
    return next;
  };
}
