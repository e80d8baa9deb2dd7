/** @import { Child } from "../lib/dom.js" */

import { h } from "../lib/dom.js";

/**
 * Shows the other version of a field that was changed elsewhere while it was being typed in.
 * @param {string} theirs
 * @param {...Child} controls
 */
export function clashBox(theirs, ...controls) {
  return h(
    "div",
    { class: "clash", role: "alert" },
    h("p", { class: "muted" }, "Yours is not saved. Meanwhile, this was changed to:"),
    h("blockquote", { dir: "auto", tabindex: 0 }, theirs || "(nothing)"),
    controls.length > 0 && h("div", { class: "row" }, controls),
  );
}
