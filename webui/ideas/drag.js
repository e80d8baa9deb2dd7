/**
 * Drags cards to a lane, or to a position in one. It uses pointer events, since the system's drag and drop differs in
 * each web view, and ends when a virtual list drops the dragged element.
 */

/** @import { CardList } from "./card-list.js" */
/** @import { Lane } from "./lanes.js" */
/** @import { Card } from "../lib/api-types.js" */
/** @typedef {{lane: Lane, element: HTMLElement, list: CardList}} Column */

import { IS_READ_ONLY } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { named } from "../lib/format.js";
import { move, placeBeside } from "./actions.js";
import { isArranged, whyNotInOrder } from "./order.js";
import { selectedCards, selection } from "./selection.js";

// A press that moves less than this is a click.
const SLOP_PIXELS = 5;
// Dragging this near to the board's side, or to a lane's top or bottom, scrolls it.
const EDGE_PIXELS = 48;
const SCROLL_PIXELS_PER_FRAME = 12;
// A lane scrolls faster the nearer the pointer is to its edge, up to this.
const MAX_LANE_PIXELS_PER_FRAME = 28;
// This far below a lane's last card, a drop still aims at the position after it.
const REACH_PIXELS = 32;

/**
 * Returns the gap between a lane's cards that a height on the screen aims at, counted from 0 for
 * the top. The heading and the empty space below the cards aim at none, which gives null.
 * @param {Column} column
 * @param {number} y
 */
function gapAt(column, y) {
  const { element, rows, cards } = column.list;
  if (!cards.length || !isArranged(column) || whyNotInOrder()) return null;
  const { top } = element.getBoundingClientRect();
  const offset = y - top + element.scrollTop;
  if (y < top || offset > rows.topOf(cards.length) + REACH_PIXELS) return null;
  const index = rows.indexAt(offset);
  return offset < (rows.topOf(index) + rows.topOf(index + 1)) / 2 ? index : index + 1;
}

/**
 * Puts cards in a gap of a lane, unless they are there already.
 * @param {Card[]} cards
 * @param {Card[]} members The cards that the lane shows.
 * @param {number} gap
 */
function dropInGap(cards, members, gap) {
  const uids = new Set(cards.map(({ uid }) => uid));
  const stays = (/** @type {Card} */ card) => !uids.has(card.uid);
  const above = members.slice(0, gap).filter(stays);
  const below = members.slice(gap).filter(stays);
  if (cards.every(({ uid }, at) => members[above.length + at]?.uid === uid)) return;
  // After the upper one, so that no card that the filters hide between the two is pinned.
  const upper = above.at(-1);
  if (upper) placeBeside(cards, upper, true);
  else if (below.length) placeBeside(cards, below[0], false);
  else move(cards, members[0].lane);
}

/**
 * Scrolls a lane's cards if a height on the screen is near their top or bottom.
 * @param {HTMLElement} scroller
 * @param {number} y
 */
function scrollLane(scroller, y) {
  const { top, bottom } = scroller.getBoundingClientRect();
  // The heading takes a drop that has no position, so the lane rests while the pointer is there.
  if (y < top) return;
  const depth = Math.max(0, y - bottom + EDGE_PIXELS) - Math.max(0, top + EDGE_PIXELS - y);
  scroller.scrollTop += (depth / EDGE_PIXELS) * MAX_LANE_PIXELS_PER_FRAME;
}

/**
 * Follows a press on a card, and moves the card or the selection to where it is released.
 * @param {PointerEvent} press
 * @param {Card} card
 * @param {HTMLElement} board
 * @param {Column[]} columns
 */
export function dragFrom(press, card, board, columns) {
  // A finger scrolls, and moves an idea from its ticket.
  if (press.button !== 0 || press.pointerType === "touch" || IS_READ_ONLY) return;
  const cards = selection.value.has(card.uid) ? selectedCards() : [card];
  const label = cards.length > 1 ? named(cards) : card.title;
  const ghost = h("div", { class: "drag-ghost clipped", "aria-hidden": true }, label);
  const line = h("div", { class: "drop-line" });
  const listening = new AbortController();
  const options = { signal: listening.signal, capture: true };
  let pointer = press;
  /** @type {Column | undefined} */
  let target;
  /** @type {number | null} */
  let gap = null;

  /** Shows where the cards would land: a line for a position, and else the whole lane. */
  function markTarget() {
    target?.element.classList.remove("drop-target");
    const under = document.elementFromPoint(pointer.clientX, pointer.clientY);
    target = columns.find(({ element }) => element.contains(under));
    gap = target ? gapAt(target, pointer.clientY) : null;
    if (target && gap !== null) {
      if (line.parentElement !== target.list.element) target.list.element.append(line);
      line.style.setProperty("--top", `${target.list.rows.topOf(gap)}px`);
    } else {
      line.remove();
      target?.element.classList.add("drop-target");
    }
  }

  function scrollAtEdges() {
    if (!ghost.isConnected) return;
    const { left, right } = board.getBoundingClientRect();
    let direction = 0;
    if (pointer.clientX > right - EDGE_PIXELS) direction += 1;
    if (pointer.clientX < left + EDGE_PIXELS) direction -= 1;
    board.scrollLeft += direction * SCROLL_PIXELS_PER_FRAME;
    if (target && gap !== null) scrollLane(target.list.element, pointer.clientY);
    markTarget();
    requestAnimationFrame(scrollAtEdges);
  }

  /** @param {PointerEvent} event */
  function follow(event) {
    pointer = event;
    if (!ghost.isConnected) {
      const distance = Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY);
      if (distance < SLOP_PIXELS) return;
      document.body.append(ghost);
      board.classList.add("dragging");
      requestAnimationFrame(scrollAtEdges);
    }
    ghost.style.translate = `${event.clientX}px ${event.clientY}px`;
    markTarget();
  }

  function end() {
    listening.abort();
    ghost.remove();
    board.classList.remove("dragging");
    line.remove();
    target?.element.classList.remove("drop-target");
  }

  function drop() {
    end();
    if (!target) return;
    if (gap === null) move(cards, target.lane);
    else dropInGap(cards, target.list.cards, gap);
  }

  /** @param {KeyboardEvent} event */
  function cancelOnEscape(event) {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    end();
  }

  addEventListener("pointermove", follow, options);
  addEventListener("pointerup", drop, options);
  addEventListener("pointercancel", end, options);
  addEventListener("keydown", cancelOnEscape, options);
}
