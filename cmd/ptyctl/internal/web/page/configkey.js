// Dotted keys, as `ptyctl config set` takes them.

/**
 * @param {...string} parts
 * @returns {string}
 */
export const joinKey = (...parts) => parts.map((part) => (/^[\w-]+$/.test(part) ? part : JSON.stringify(part))).join(".");

/**
 * @param {string} key
 * @returns {string[]}
 */
export function splitKey(key) {
  const parts = key.match(/[\w-]+|'[^']*'|"(?:[^"\\]|\\.)*"/g) ?? [];
  return parts.map((part) => (part[0] === '"' ? JSON.parse(part) : part.replaceAll("'", "")));
}

/**
 * @param {string} key
 * @returns {string} the one spelling by which the page knows it
 */
export const canonical = (key) => joinKey(...splitKey(key));

/**
 * @param {string} key
 * @param {string} table
 * @returns {boolean}
 */
export const isWithin = (key, table) => key === table || key.startsWith(`${table}.`);
