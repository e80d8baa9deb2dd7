/** The pieces that views show an idea with. */

/** @import { Lane } from "./lanes.js" */
/** @import { Card } from "../lib/api-types.js" */

import { iconButton } from "../components/controls.js";
import { icon } from "../components/icons.js";
import { moreButton, shownCount } from "../components/more.js";
import { h } from "../lib/dom.js";
import { linkTo } from "../lib/route.js";

/**
 * Draws a card's tick box. It is hidden from screen readers, since the row says if it is selected.
 */
export function tick() {
  return h("span", { class: "tick", "aria-hidden": true }, icon("check"));
}

/**
 * Shows the first of some tags, and how many more there are. Their tooltip names them.
 * @param {string[]} tags
 * @param {number} limit
 */
export function tagList(tags, limit) {
  const rest = tags.slice(limit);
  return [
    ...tags.slice(0, limit).map((tag) => h("span", { class: "tag clipped", title: tag }, tag)),
    rest.length > 0 && h("span", { class: "more-tags", title: rest.join(", ") }, `+${rest.length}`),
  ];
}

/**
 * Builds an icon's button whose every click counts, however quick.
 * @param {import("../components/icons.js").IconName} name
 * @param {string} label
 * @param {() => unknown} onclick
 */
export function repeatableButton(name, label, onclick) {
  const element = iconButton(name, label, () => void onclick());
  element.toggleAttribute("data-repeats");
  return element;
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

/**
 * Lists the first few of some ideas, and offers the rest. Its view has to watch `extensions`.
 * @param {string} key Names the list among all others.
 * @param {Card[]} cards
 * @param {number} first
 */
export function shortList(key, cards, first) {
  const listed = cards.slice(0, shownCount(key, first));
  return h(
    "div",
    { class: "short-list" },
    listed.map(ideaLink),
    moreButton(key, listed.length, cards.length),
  );
}
