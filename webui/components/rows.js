/** Panels of rows, each with words on the left and controls on the right. */

/** @import { IconName } from "./icons.js" */
/** @import { Child } from "../lib/dom.js" */

import { h } from "../lib/dom.js";
import { icon } from "./icons.js";

/**
 * Builds a row with a title, detail lines below it, and controls on the right.
 * @param {{key: string, icon?: IconName, title: Child, lines?: Child[], isFaint?: boolean}} words
 * @param {...Child} controls
 */
export function itemRow({ key, icon: name, title, lines = [], isFaint }, ...controls) {
  // With the row's key in each control's, the focus stays in its own row at a redraw.
  for (const control of controls) {
    if (control instanceof HTMLElement) control.dataset.key = `${key} ${control.dataset.key}`;
  }
  return h(
    "li",
    { class: isFaint ? "item faint" : "item" },
    name && icon(name),
    h(
      "div",
      { class: "item-words" },
      h("p", { class: "item-title", dir: "auto" }, title),
      lines.map((line) => line && h("p", { class: "muted", dir: "auto" }, line)),
    ),
    h("div", { class: "row" }, controls),
  );
}

/**
 * Builds a titled panel of rows, with controls beside the title.
 * @param {string} title
 * @param {Child[]} rows
 * @param {string} whenEmpty With none, a panel that has no rows is left out.
 * @param {...Child} controls
 */
export function itemPanel(title, rows, whenEmpty = "", ...controls) {
  const shown = rows.filter(Boolean);
  if (!shown.length && !whenEmpty) return null;
  return h(
    "section",
    { "aria-label": title },
    h("div", { class: "row panel-head" }, h("h2", { class: "gap", dir: "auto" }, title), controls),
    h("ul", { class: "panel" }, shown.length ? shown : h("li", { class: "item muted" }, whenEmpty)),
  );
}

/**
 * Joins the parts that are set with middle dots.
 * @param {...(string | number | false | null | undefined)} parts
 */
export function facts(...parts) {
  return parts.filter(Boolean).join(" · ");
}

/** @param {string} text @param {string} [tone] */
export function badge(text, tone = "") {
  return h("span", { class: `badge ${tone}` }, text);
}
