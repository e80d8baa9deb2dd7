/** The pieces that views show an idea with. */

/** @import { Lane } from "./lanes.js" */
/** @import { Card } from "../lib/operations.js" */

import { button } from "../components/controls.js";
import { icon } from "../components/icons.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { linkTo } from "../lib/route.js";
import { Signal } from "../lib/signal.js";

// How many ideas a click on "more" adds to a short list.
const MORE_AT_ONCE = 50;

/**
 * Draws a card's tick box. It is hidden from screen readers, since the row says if it is selected.
 */
export function tick() {
  return h("span", { class: "tick", "aria-hidden": true }, icon("check"));
}

/** @param {string[]} tags */
export function tagList(tags) {
  return tags.map((tag) => h("span", { class: "tag clipped" }, tag));
}

/** @param {number | null} impact */
export function impactBars(impact) {
  if (!impact) return null;
  const label = `Impact ${impact} of 5`;
  const bars = [1, 2, 3, 4, 5].map((step) => h("i", { class: step <= impact ? "lit" : null }));
  return h("span", { class: "impact", role: "img", "aria-label": label, title: label }, bars);
}

/** @param {string | null} size */
export function sizeBadge(size) {
  return size && h("span", { class: "size", title: "Size" }, size.toUpperCase());
}

/**
 * Builds a line that opens an idea's ticket.
 * @param {{id: number, title: string, lane: Lane}} idea
 */
export function ideaLink({ id, title, lane }) {
  return h(
    "a",
    { class: "idea-link", href: linkTo({ idea: id }), "data-key": `idea ${id}`, title },
    icon(lane),
    h("span", { class: "number" }, `#${id}`),
    h("span", { class: "clipped", dir: "auto" }, title),
  );
}

/** Lists of ideas that show their first few, and more on request. */
export class ShortLists {
  /** How many each has been asked to show, by its name. */
  lengths = new Signal(/** @type {Record<string, number>} */ ({}));
  #initialLength;

  /** @param {number} initialLength */
  constructor(initialLength) {
    this.#initialLength = initialLength;
  }

  /** @param {string} name @param {Card[]} cards */
  list(name, cards) {
    const length = this.lengths.value[name] ?? this.#initialLength;
    const lengthen = () =>
      this.lengths.set({ ...this.lengths.value, [name]: length + MORE_AT_ONCE });
    return h(
      "div",
      { class: "short-list" },
      cards.slice(0, length).map(ideaLink),
      cards.length > length &&
        button(`${number(cards.length - length)} more`, lengthen, {
          class: "ghost",
          "data-key": `more ${name}`,
        }),
    );
  }
}
