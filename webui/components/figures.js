/** Numbers, large or in rows. */

/** @import { Child } from "../lib/dom.js" */

import { h } from "../lib/dom.js";

/**
 * Shows a few labelled numbers in large type.
 * @param {[label: string, value: string][]} figures
 */
export function headlineFigures(figures) {
  return h(
    "dl",
    { class: "figures" },
    figures.map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value))),
  );
}

/**
 * Shows a table whose first columns hold words and whose others hold numbers.
 * @param {string} label
 * @param {string[]} headings
 * @param {Child[][]} rows
 * @param {number} [wordColumns] The columns after these hold numbers.
 */
export function figureTable(label, headings, rows, wordColumns = 1) {
  /** @param {"th" | "td"} tag @param {Child[]} cells */
  const row = (tag, cells) =>
    h(
      "tr",
      {},
      ...cells.map((cell, at) => h(tag, { class: at < wordColumns ? null : "amount" }, cell)),
    );
  return h(
    "div",
    { class: "figure-table", role: "region", "aria-label": label, tabindex: 0 },
    h(
      "table",
      {},
      h("thead", {}, row("th", headings)),
      h("tbody", {}, ...rows.map((cells) => row("td", cells))),
    ),
  );
}
