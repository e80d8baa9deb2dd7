/** What the council's pages share. */

/** @import { Child } from "../lib/dom.js" */
/** @import { Node as NoteNode } from "../lib/operations.js" */

import { formDialog } from "../components/form-dialog.js";
import { icon } from "../components/icons.js";
import { h } from "../lib/dom.js";
import { capitalized } from "../lib/format.js";
import { linkTo } from "../lib/route.js";
import { prose } from "../notes/prose.js";

/** @param {"explore" | "workspace"} view @param {Record<string, string>} options */
export const address = (view, options) => linkTo({ view, idea: null, options });

/** @param {string} about An idea's number or uid, or a candidate's id. */
export const validationAddress = (about) => address("workspace", { tab: "validation", about });

/**
 * Turns words into a dropdown's choices, with capitalized labels.
 * @template {string} Word
 * @param {readonly Word[]} words
 * @returns {[Word, string][]}
 */
export const asChoices = (words) => words.map((word) => [word, capitalized(word)]);

/** @param {(NoteNode | string)[]} tree */
export function report(tree) {
  return h("article", { class: "prose report" }, prose(tree, ""));
}

/**
 * Builds the top of a page within a tab: a link back, its title and its controls.
 * @param {string} back
 * @param {string} title
 * @param {...Child} controls
 */
export function subpageHead(back, title, ...controls) {
  return h(
    "div",
    { class: "row subpage-head" },
    h("a", { class: "button ghost square", href: back, "aria-label": "Back" }, icon("back")),
    h("h2", { class: "gap", dir: "auto" }, title),
    controls,
  );
}

/** @param {string} url @param {string} text */
export function sourceLink(url, text) {
  return h("a", { href: url, target: "_blank", rel: "noreferrer" }, text);
}

/**
 * Asks before deleting, and says what else will go.
 * @param {string} what
 * @param {string} consequence
 * @param {() => Promise<unknown>} remove
 */
export function askToDelete(what, consequence, remove) {
  formDialog(`Delete ${what}?`, [], remove, { action: "Delete", more: h("p", {}, consequence) });
}
