/** The first rows of a table whose columns the user has to choose. */

/** @import { ColumnChoice } from "../../lib/operations.js" */

import { h } from "../../lib/dom.js";

// A cell with more words than this is an idea, and not the name of a column.
const MAX_WORDS_IN_A_NAME = 3;

/**
 * Returns whether a first row of unknown words reads as a header: each cell is short, and none
 * comes again in its column. The server offers its cells as titles only if none is a number.
 * @param {ColumnChoice} choice
 */
export function startsWithNames({ header, samples: [first, ...others], unclear, options }) {
  const isOffered = unclear?.title?.some((name) => !header.includes(name));
  if (!options?.header || !isOffered || !others.length) return false;
  return first.every(
    (cell, at) =>
      cell.split(/\s+/).length <= MAX_WORDS_IN_A_NAME &&
      !(cell && others.some((row) => row[at] === cell)),
  );
}

/**
 * Shows the first rows as they are in the file, while a choice is open.
 * @param {ColumnChoice} choice
 */
export function sampleTable({ header, samples, unclear = {} }) {
  if (!Object.keys(unclear).length || !samples.length) return null;
  /** @param {"th" | "td"} tag @param {string[]} cells */
  const row = (tag, cells) =>
    h(
      "tr",
      {},
      header.map((_, at) => h(tag, { class: "clipped", dir: "auto", title: cells[at] }, cells[at])),
    );
  const head = row("th", header);
  const body = samples.map((cells) => row("td", cells));
  return h(
    "div",
    { class: "import-samples", role: "region", "aria-label": "The first rows", tabindex: 0 },
    h("table", {}, h("thead", {}, head), h("tbody", {}, body)),
  );
}
