/** The table: one sortable row for each idea. */

/** @import { Child } from "../../lib/dom.js" */
/** @import { Card } from "../../lib/api-types.js" */

import { buildMark } from "../../builds/mentions.js";
import { blank, button, dropdown, time } from "../../components/controls.js";
import { icon } from "../../components/icons.js";
import { IS_READ_ONLY } from "../../lib/api.js";
import { h, redraw, setAttribute } from "../../lib/dom.js";
import { capitalized, count } from "../../lib/format.js";
import { route, setOptions } from "../../lib/route.js";
import { watch } from "../../lib/signal.js";
import { projectName } from "../archive.js";
import { CardList } from "../card-list.js";
import { dueMark, openDue } from "../due.js";
import { duplicateMark } from "../duplicates.js";
import { frame } from "../frame.js";
import { LANES, LIVE_LANES, MODELS, SIZES } from "../lanes.js";
import { impactBars, sizeBadge, tagList, tick } from "../parts.js";
import { dropHiddenFromSelection, select, selection } from "../selection.js";
import { byRelevance, shown } from "../shown.js";
import { waitingMark } from "../waiting.js";

// In pixels.
const ROW_HEIGHT = 36;
// More would each be cut to a letter or two.
const MAX_TAGS = 2;

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {(card: Card) => string | number | null} key What it sorts by. Null sorts last.
 * @property {(card: Card) => Child | Child[]} cell
 */

/** @param {Card} card */
const projectOf = (card) => card.project && projectName(card.project);

/** @type {Column[]} */
const COLUMNS = [
  { name: "number", key: (card) => card.id, cell: (card) => `#${card.id}` },
  {
    name: "title",
    key: (card) => card.title,
    cell: (card) => [
      h("span", { class: "clipped", dir: "auto" }, card.title),
      waitingMark(card, { withWords: true }),
      duplicateMark(card),
      buildMark(card),
    ],
  },
  {
    name: "lane",
    key: (card) => LANES.indexOf(card.lane),
    cell: (card) => [icon(card.lane), capitalized(card.lane)],
  },
  { name: "due", key: openDue, cell: dueMark },
  {
    name: "project",
    key: projectOf,
    cell: (card) => h("span", { class: "clipped" }, projectOf(card)),
  },
  {
    name: "tags",
    key: (card) => card.tags.join(" ") || null,
    cell: (card) => tagList(card.tags, MAX_TAGS),
  },
  { name: "impact", key: (card) => card.impact, cell: (card) => impactBars(card.impact) },
  {
    name: "size",
    key: (card) => (card.size ? SIZES.indexOf(card.size) : null),
    cell: (card) => sizeBadge(card.size),
  },
  {
    name: "model",
    key: (card) =>
      card.model ? /** @type {readonly string[]} */ (MODELS).indexOf(card.model) : null,
    cell: (card) => card.model,
  },
  { name: "updated", key: (card) => Date.parse(card.updated), cell: (card) => time(card.updated) },
];

/** @type {import("../card-list.js").Look} */
const LOOK = {
  heightOf: () => ROW_HEIGHT,
  // ARIA counts from 1, and the head is the first row.
  number: (row, index) => setAttribute(row, "aria-rowindex", index + 2),
  build: (card) =>
    h(
      "div",
      { class: "table-row", role: "row" },
      h("div", { class: "cell-tick", role: "gridcell" }, tick()),
      COLUMNS.map(({ name, cell }) =>
        h("div", { class: `cell-${name}`, role: "gridcell" }, cell(card)),
      ),
    ),
};

/** @param {AbortSignal} until */
export function table(until) {
  const head = h("div", { class: "table-row table-head", role: "row", "aria-rowindex": 1 });
  const content = h("div", { class: "table", role: "grid", "aria-label": "Ideas" }, head);
  const list = new CardList(content, LOOK, until);
  let drawn = { cards: shown.value, order: "" };

  function update() {
    const { lane, sort } = route.value.options;
    const order = JSON.stringify([lane, sort]);
    if (drawn.cards === shown.value && drawn.order === order) return;
    drawn = { cards: shown.value, order };
    const lanes = lane ? LANES.filter((name) => name === lane) : LIVE_LANES;
    list.show(
      sorted(
        lanes.flatMap((name) => shown.value?.[name] ?? []),
        sort,
      ),
    );
    setAttribute(content, "aria-rowcount", list.cards.length + 1);
    content.classList.toggle("undated", !list.cards.some(openDue));
    dropHiddenFromSelection(list.cards);
  }

  watch([shown, route], update, until);
  watch(
    [shown, route, selection],
    () => redraw(head, selectAll(list), COLUMNS.map(heading)),
    until,
  );
  return frame(
    {
      title: "Table",
      content,
      controls: () =>
        h(
          "span",
          { class: "row" },
          laneFilter(),
          h("span", { class: "muted" }, count(list.cards.length, "idea")),
        ),
      whenEmpty: () => list.cards.length === 0 && emptyLane(),
    },
    until,
  );
}

/**
 * Sorts cards by a column, or without one by search rank.
 * @param {Card[]} cards
 * @param {string} [sort] A column's name, after a minus for descending.
 */
function sorted(cards, sort = "") {
  const column = COLUMNS.find(({ name }) => name === sort.replace(/^-/, ""));
  if (!column) return byRelevance(cards);
  const direction = sort.startsWith("-") ? -1 : 1;
  const collator = new Intl.Collator(undefined, { numeric: true });
  return cards
    .map((card) => ({ card, key: column.key(card) }))
    .sort(({ key: a }, { key: b }) => {
      if (a === null || b === null) return Number(a === null) - Number(b === null);
      return direction * (typeof a === "number" ? a - Number(b) : collator.compare(a, String(b)));
    })
    .map(({ card }) => card);
}

/**
 * Builds a column's heading. Clicks go from ascending to descending, and back to queue order.
 * @param {Column} column
 */
function heading({ name }) {
  const { sort } = route.value.options;
  let order = null;
  let next = name;
  if (sort === name) {
    order = "ascending";
    next = `-${name}`;
  } else if (sort === `-${name}`) {
    order = "descending";
    next = "";
  }
  return h(
    "div",
    { class: `cell-${name}`, role: "columnheader", "aria-sort": order },
    button(name === "number" ? "No." : capitalized(name), () => setOptions({ sort: next }), {
      class: "ghost",
    }),
  );
}

/** @param {CardList} list */
function selectAll(list) {
  const isAll = list.cards.length > 0 && selection.value.size === list.cards.length;
  const box = h(
    "button",
    {
      type: "button",
      class: "tick",
      role: "checkbox",
      "aria-checked": isAll,
      "data-key": "all",
      onclick: () => select(isAll ? [] : list.cards),
    },
    icon("check"),
    h("span", { class: "visually-hidden" }, "Select all"),
  );
  return h("div", { class: "cell-tick", role: "columnheader" }, box);
}

function laneFilter() {
  /** @type {[string, string][]} */
  const choices = (IS_READ_ONLY ? LIVE_LANES : LANES).map((lane) => [lane, capitalized(lane)]);
  return dropdown(
    "Lane filter",
    [["", "All lanes"], ...choices],
    route.value.options.lane ?? "",
    (lane) => setOptions({ lane }),
  );
}

function emptyLane() {
  const { lane } = route.value.options;
  if (!lane) {
    return blank(
      "removed",
      "Only removed ideas here",
      "They can be restored for 30 days.",
      button("Show removed ideas", () => setOptions({ lane: "removed" })),
    );
  }
  return blank(
    "table",
    "Nothing in this lane",
    "The other lanes have ideas.",
    button("Show all lanes", () => setOptions({ lane: "" })),
  );
}
