/** The user's own order within a lane, by keys and buttons. `drag.js` has the pointer's way. */

/** @import { Card } from "../lib/api-types.js" */

import { icon } from "../components/icons.js";
import { toast } from "../components/toast.js";
import { h } from "../lib/dom.js";
import { capitalized, named, number } from "../lib/format.js";
import { route } from "../lib/route.js";
import { placeBeside, placeOnTop, update } from "./actions.js";
import { ARRANGED_LANES } from "./lanes.js";
import { followed } from "./selection.js";
import { searchResult, shown } from "./shown.js";

// The first part of the `place` of a card that the user has placed.
const PLACED = 1;

/** @param {Pick<Card, "lane">} card */
export const isArranged = (card) => ARRANGED_LANES.includes(card.lane);

/** @param {Card} card */
export const isPlaced = (card) => card.place[0] === PLACED;

/** @param {Card} card */
export function placedMark(card) {
  const label = "Placed by hand";
  const properties = { class: "placed", role: "img", "aria-label": label, title: label };
  return isPlaced(card) && h("span", properties, icon("pin"));
}

/** Returns why the cards are not shown in their lanes' order, or null if they are. */
export function whyNotInOrder() {
  if (searchResult.value) return "Matches are in order of relevance. Clear the search to arrange.";
  if (route.value.options.sort) return "The table is sorted. Switch its sorting off to arrange.";
  return null;
}

/**
 * Moves cards past the next one that is shown above or below them, and so gathers them.
 * @param {Card[]} cards In their lane's order.
 * @param {"up" | "down"} direction
 */
export function moveOnePlace(cards, direction) {
  const { lane } = cards[0];
  const obstacle = whyNotInOrder();
  if (obstacle) return toast(obstacle);
  if (cards.some((card) => card.lane !== lane))
    return toast("Select ideas of one lane to arrange.");

  const uids = new Set(cards.map(({ uid }) => uid));
  const isDown = direction === "down";
  // Seen from the end towards which they move.
  const members = [...(shown.value?.[lane] ?? [])];
  if (isDown) members.reverse();
  const first = members.findIndex(({ uid }) => uids.has(uid));
  if (first < 0) return toast(`The filters hide ${named(cards)}. Clear them to arrange.`);
  const gap = members.findIndex(({ uid }) => !uids.has(uid));
  const isAtTheEnd = gap < 0 || gap >= cards.length;
  if (first === 0 && isAtTheEnd) return;
  const moving = placeBeside(cards, members[first > 0 ? first - 1 : gap], isDown);
  follow(members[first]);
  return moving;
}

/** @param {Card[]} cards */
export function moveToTop(cards) {
  const moving = placeOnTop(cards);
  follow(cards[0]);
  return moving;
}

/** @param {Card[]} cards */
export async function unplace(cards) {
  await update(cards, { top: false }, `Put ${named(cards)} back in the automatic order`);
  follow(cards[0]);
}

/**
 * Says where a card is among those shown, as in "2 of 9 in Do".
 * @param {Card} card
 */
export function positionOf({ uid, lane }) {
  const members = shown.value?.[lane] ?? [];
  const index = members.findIndex((card) => card.uid === uid);
  if (index < 0 || whyNotInOrder()) return null;
  return `${number(index + 1)} of ${number(members.length)} in ${capitalized(lane)}`;
}

/** @param {Card} card */
function follow({ uid }) {
  followed.set({ uid });
}
