/** Which ideas the next command is about. */

/** @import { Card } from "../lib/api-types.js" */

import { route } from "../lib/route.js";
import { Signal } from "../lib/signal.js";
import { allCards, cardById } from "./archive.js";

/** The uids of the ticked cards. */
export const selection = new Signal(/** @type {ReadonlySet<string>} */ (new Set()));
/** The uid of the card that the arrow keys move from. */
export const cursor = new Signal(/** @type {string | null} */ (null));

/** The uid of a card that has just moved, for its list to scroll to. A new object each time. */
export const followed = new Signal({ uid: "" });

/** The uids of the cards that an undo has just changed, for the cursor to return to. */
export const returnedTo = new Signal(/** @type {ReadonlySet<string>} */ (new Set()));

/** @param {Card[]} cards */
export function select(cards) {
  selection.set(new Set(cards.map((card) => card.uid)));
}

/** @param {Card} card */
export function toggle({ uid }) {
  const next = new Set(selection.value);
  if (!next.delete(uid)) next.add(uid);
  selection.set(next);
}

export function selectedCards() {
  return selection.value.size ? allCards().filter((card) => selection.value.has(card.uid)) : [];
}

/**
 * Deselects the cards that have left the view, so that none is changed unseen.
 * @param {Card[]} visible
 */
export function dropHiddenFromSelection(visible) {
  if (selection.value.size) select(visible.filter((card) => selection.value.has(card.uid)));
  if (cursor.value && !visible.some((card) => card.uid === cursor.value)) cursor.set(null);
}

/**
 * Returns the cards that a key or the palette acts on: the open ticket's, else the selection, else
 * the one at the cursor. A ticket that is itself ticked stands for the selection, if that shows.
 */
export function targets() {
  const { idea } = route.value;
  if (!idea) {
    if (selection.value.size) return selectedCards();
    return allCards().filter(({ uid }) => uid === cursor.value);
  }
  const open = cardById(idea);
  if (!open) return [];
  return selection.value.has(open.uid) && isAmongIdeas() ? selectedCards() : [open];
}

/** Returns whether a view of ideas is in sight. In a narrow window, a ticket covers it. */
export function isAmongIdeas() {
  const view = document.querySelector(".view:has(> .selection-bar)");
  return view !== null && getComputedStyle(view).visibility === "visible";
}
