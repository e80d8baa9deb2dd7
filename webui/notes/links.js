/** Links to notes. */

import { h } from "../lib/dom.js";
import { linkTo, route } from "../lib/route.js";

/**
 * Returns the link that opens a note in the reader, beside the same search.
 * @param {string} path
 */
export function noteAddress(path, heading = "") {
  const { q = "", folder = "" } = route.value.view === "notes" ? route.value.options : {};
  return linkTo({ view: "notes", idea: null, options: { q, folder, note: path, at: heading } });
}

/** @param {{path: string, title: string}} note */
export function noteLink({ path, title }) {
  return h("a", { href: noteAddress(path), title: path, "data-key": path, dir: "auto" }, title);
}

/**
 * Returns whether a key of the activity log is a note's path.
 * @param {string} key
 */
export function isNote(key) {
  return /\.(md|markdown)$/i.test(key);
}
