/** Obsidian's callouts: quotes that open with `[!type]`. */

/** @import { IconName } from "../components/icons.js" */

import { icon } from "../components/icons.js";
import { h } from "../lib/dom.js";

/** The colour and the icon of each group of types. @type {[string, IconName, string[]][]} */
const LOOKS = [
  ["good", "bulb", ["tip", "hint", "important"]],
  ["good", "check", ["success", "check", "done"]],
  ["careful", "question", ["question", "help", "faq"]],
  ["careful", "warning", ["warning", "caution", "attention"]],
  ["bad", "warning", ["failure", "fail", "missing", "danger", "error", "bug"]],
  ["plain", "note", ["quote", "cite", "example"]],
];
const TITLE = { class: "callout-title", dir: "auto" };

/**
 * Builds a callout. As in Obsidian, a type that is not known looks like a note.
 * @param {string} type
 * @param {string} fold `-` if it starts folded, `+` if it can be folded, or else empty.
 * @param {(HTMLElement | string)[]} content Its title, and then its body.
 */
export function callout(type, fold, [title, ...body]) {
  const [colour = "", name = "info"] = LOOKS.find(([, , types]) => types.includes(type)) ?? [];
  const properties = { class: `callout ${colour}`, "data-callout": type };
  if (!fold) return h("div", properties, h("p", TITLE, icon(name), title), body);
  const summary = h("summary", TITLE, icon(name), title);
  return h("details", { ...properties, open: fold === "+" }, summary, body);
}
