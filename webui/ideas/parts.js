/** The pieces that views show an idea with. */

/** @import { Card, Lane } from "../lib/records.js" */

import { button } from "../components/controls.js";
import { icon } from "../components/icons.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { linkTo } from "../lib/route.js";
import { Signal } from "../lib/signal.js";

const STEP = 50;

/** Only for the mouse: the row itself says whether it is selected. */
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

/** A line that opens an idea's ticket. @param {{id: number, title: string, lane: Lane}} idea */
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
  #usual;

  /** @param {number} usual */
  constructor(usual) {
    this.#usual = usual;
  }

  /** @param {string} name @param {Card[]} cards */
  list(name, cards) {
    const length = this.lengths.value[name] ?? this.#usual;
    const lengthen = () => this.lengths.set({ ...this.lengths.value, [name]: length + STEP });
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
