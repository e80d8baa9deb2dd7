/**
 * Drags cards between lanes. It uses pointer events, since the system's drag and drop differs in
 * each web view, and ends when a virtual list drops the dragged element.
 */

/** @import { Lane } from "./lanes.js" */
/** @import { Card } from "../lib/operations.js" */

import { IS_READ_ONLY } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { named } from "../lib/format.js";
import { move } from "./actions.js";
import { selectedCards, selection } from "./selection.js";

// A press that moves less than this is a click.
const SLOP_PIXELS = 5;
// Dragging this near to the board's side scrolls it.
const EDGE_PIXELS = 48;
const SCROLL_PIXELS_PER_FRAME = 12;

/**
 * Follows a press on a card, and moves the card or the selection to the lane where it is released.
 * @param {PointerEvent} press
 * @param {Card} card
 * @param {HTMLElement} board
 */
export function dragFrom(press, card, board) {
  // A finger scrolls, and moves an idea from its ticket.
  if (press.button !== 0 || press.pointerType === "touch" || IS_READ_ONLY) return;
  const cards = selection.value.has(card.uid) ? selectedCards() : [card];
  const label = cards.length > 1 ? named(cards) : card.title;
  const ghost = h("div", { class: "drag-ghost clipped", "aria-hidden": true }, label);
  const listening = new AbortController();
  const options = { signal: listening.signal, capture: true };
  let pointer = press;
  /** @type {Element | null | undefined} */
  let target;

  function markTarget() {
    target?.classList.remove("drop-target");
    target = document.elementFromPoint(pointer.clientX, pointer.clientY)?.closest("[data-lane]");
    target?.classList.add("drop-target");
  }

  function scrollAtEdges() {
    if (!ghost.isConnected) return;
    const { left, right } = board.getBoundingClientRect();
    let direction = 0;
    if (pointer.clientX > right - EDGE_PIXELS) direction += 1;
    if (pointer.clientX < left + EDGE_PIXELS) direction -= 1;
    board.scrollLeft += direction * SCROLL_PIXELS_PER_FRAME;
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
    target?.classList.remove("drop-target");
  }

  function drop() {
    const lane = /** @type {Lane | undefined} */ (target?.getAttribute("data-lane"));
    end();
    if (lane) move(cards, lane);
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
