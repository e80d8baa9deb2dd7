/** Lists that show their first items, say how many there are, and offer the rest. */

import { number } from "../lib/format.js";
import { Signal } from "../lib/signal.js";
import { button } from "./controls.js";

/**
 * How often each list has been extended, by its key. A view that is not `keepLoaded` watches this.
 * @type {Signal<Record<string, number>>}
 */
export const extensions = new Signal({});

/**
 * Returns how many items of a list to show. That doubles with each "Show more", so that the end of
 * any list is a few clicks away.
 * @param {string} key Names the list, with whatever filters it.
 * @param {number} first How many it starts with.
 */
export function shownCount(key, first) {
  return first * 2 ** (extensions.value[key] ?? 0);
}

/**
 * Builds the button at the end of a list that goes on. Returns null if the list is whole.
 * @param {string} key As for `shownCount`.
 * @param {number} shown
 * @param {number} total
 */
export function moreButton(key, shown, total) {
  if (shown >= total) return null;
  const extend = () =>
    extensions.set({ ...extensions.value, [key]: (extensions.value[key] ?? 0) + 1 });
  const label = `Show more (${number(shown)} of ${number(total)})`;
  return button(label, extend, { class: "ghost more", "data-key": `more ${key}` });
}
