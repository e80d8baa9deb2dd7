/** The open ideas by impact and size. The best to build are at the top left. */

import { blank } from "../../components/controls.js";
import { extensions } from "../../components/more.js";
import { h, redraw } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { route } from "../../lib/route.js";
import { watch } from "../../lib/signal.js";
import { frame } from "../frame.js";
import { IMPACTS, OPEN_LANES, SIZES } from "../lanes.js";
import { shortList } from "../parts.js";
import { shown } from "../shown.js";

// What each of `SIZES` means, in the same order.
const EFFORTS = ["minutes", "an hour", "hours", "a day or two", "longer"];
const IDEAS_AT_ONCE = 4;

const openCards = () => OPEN_LANES.flatMap((lane) => shown.value?.[lane] ?? []);
const unrated = () => openCards().filter((card) => !card.impact);

/** @param {AbortSignal} until */
export function matrix(until) {
  const content = h("div", {
    class: "matrix",
    role: "region",
    "aria-label": "Impact and size",
    tabindex: 0,
  });

  /** @param {number} impact */
  function row(impact) {
    const cards = openCards().filter((card) => card.impact === impact);
    const cells = SIZES.map((size, column) =>
      h(
        "td",
        { class: impact >= 4 && column < 2 ? "quick-win" : null },
        shortList(
          `matrix ${impact} ${size}`,
          cards.filter((card) => card.size === size),
          IDEAS_AT_ONCE,
        ),
      ),
    );
    return h("tr", {}, heading("row", String(impact), IMPACTS[impact - 1]), cells);
  }

  function draw() {
    const sizes = SIZES.map((size, at) => heading("col", size.toUpperCase(), EFFORTS[at]));
    const head = h("tr", {}, heading("col", "", "Impact"), sizes);
    const rows = [5, 4, 3, 2, 1].map(row);
    if (unrated().length) {
      const list = shortList("matrix unrated", unrated(), IDEAS_AT_ONCE);
      const cell = h("td", { colspan: SIZES.length }, list);
      rows.push(h("tr", {}, heading("row", "", "Not rated"), cell));
    }
    redraw(content, h("table", {}, h("thead", {}, head), h("tbody", {}, rows)));
  }

  watch([shown, route, extensions], draw, until);
  const controls = () =>
    unrated().length > 0 &&
    h("span", { class: "muted" }, `${count(unrated().length, "idea")} not rated`);
  const whenEmpty = () =>
    unrated().length === openCards().length &&
    blank(
      "matrix",
      "No open idea is rated",
      "Triage the inbox, or set impact and size on a ticket.",
    );
  return frame({ title: "Matrix", content, controls, whenEmpty }, until);
}

/** @param {string} scope @param {string} mark @param {string} description */
function heading(scope, mark, description) {
  return h("th", { scope }, mark, " ", h("span", { class: "muted" }, description));
}
