/** Ideas that triage found to repeat another. */

/** @import { Card } from "../lib/operations.js" */

import { icon } from "../components/icons.js";
import { IS_READ_ONLY } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capitalized, named } from "../lib/format.js";
import { merge, update } from "./actions.js";
import { cardByUid, moveOptimistically } from "./archive.js";
import { ARRANGED_LANES } from "./lanes.js";

/**
 * Returns the idea that a card repeats. If that was merged in turn, it is the one that has it now.
 * A closed card has none, and neither has one whose original was given up.
 * @param {Card} card
 */
export function originalOf(card) {
  if (!card.dup_of || !ARRANGED_LANES.includes(card.lane)) return null;
  const seen = new Set([card.uid]);
  let original = cardByUid(card.dup_of);
  while (original && !seen.has(original.uid) && original.lane !== "removed") {
    if (original.lane !== "dropped") return original;
    seen.add(original.uid);
    original = cardByUid(original.dup_of ?? "");
  }
  return null;
}

/**
 * Returns whether to offer the merge. It drops the card, so it must not end work that is under way,
 * or move a queued idea into one that nobody is going to build.
 * @param {Card} card
 */
export function canMerge(card) {
  const original = originalOf(card);
  if (!original || card.lane === "doing" || IS_READ_ONLY) return false;
  const isQueued = card.lane === "do" || card.lane === "maybe";
  return !(isQueued && (original.lane === "done" || original.lane === "skip"));
}

/** @param {Card} card */
export function mergeIntoOriginal(card) {
  const original = originalOf(card);
  if (original) return merge(card, original).finally(moveOptimistically([card], "dropped"));
}

/** @param {{uid: string, id: number, lane: Card["lane"]}[]} ideas */
export function denyDuplicate(ideas) {
  return update(ideas, { not_a_duplicate: true }, (saved) => {
    const moved = saved.lane === ideas[0].lane ? "" : `, and is now in ${capitalized(saved.lane)}`;
    return ideas.length > 1
      ? `${named(ideas)} are no duplicates`
      : `${named(ideas)} is no duplicate${moved}`;
  });
}

/**
 * Names the idea that a card repeats, with the merge if that makes sense. Else it returns null.
 * @param {Card} card
 */
export function duplicateMark(card) {
  const original = originalOf(card);
  if (!original) return null;
  // It is no button, since a card is an option of a list, and cannot hold one. = does the same.
  const onclick = (/** @type {MouseEvent} */ event) => {
    event.stopPropagation();
    // The second click of a double click would meet the card that has moved up.
    if (event.detail < 2) mergeIntoOriginal(card);
  };
  const title = `Merge into #${original.id} (=)`;
  return h(
    "span",
    { class: "duplicate", title: original.title },
    icon("merge"),
    h(
      "span",
      { class: "clipped" },
      `Repeats #${original.id}`,
      original.lane === "done" && ", done",
    ),
    canMerge(card) && h("span", { class: "merge-mark", title, onclick }, "Merge"),
  );
}
