/** Text that the browser keeps across a reload, in the most lasting place that it offers. */

const STORES = /** @type {const} */ (["localStorage", "sessionStorage"]);

/** @type {Map<string, string>} What no store has taken. It lasts as long as the page. */
const unstored = new Map();

/** @param {string} key */
export function readStored(key) {
  if (unstored.has(key)) return unstored.get(key) ?? "";
  for (const store of STORES) {
    try {
      const value = window[store].getItem(key);
      if (value) return value;
    } catch {
      // A private web view has no localStorage.
    }
  }
  return "";
}

/** @param {string} key @param {string} value */
export function writeStored(key, value) {
  for (const store of STORES) {
    try {
      window[store].setItem(key, value);
      unstored.delete(key);
      return;
    } catch {
      // The next store may work.
    }
  }
  unstored.set(key, value);
}
