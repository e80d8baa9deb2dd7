import { h } from "../lib/dom.js";
import { linkTo, route } from "../lib/route.js";

/** Opens a note in the reader, beside the same search. @param {string} path */
export function noteAddress(path, heading = "") {
  const { q = "", folder = "" } = route.value.view === "notes" ? route.value.options : {};
  return linkTo({ view: "notes", idea: null, options: { q, folder, note: path, at: heading } });
}

/** @param {{path: string, title: string}} note */
export function noteLink({ path, title }) {
  return h("a", { href: noteAddress(path), title: path, "data-key": path, dir: "auto" }, title);
}

/** Tells a note's path from the other keys that the log has. @param {string} key */
export function isNote(key) {
  return /\.(md|markdown)$/i.test(key);
}
