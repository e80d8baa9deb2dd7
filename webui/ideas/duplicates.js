/** Ideas that repeat another, and merging them. */

/** @import { Target } from "./actions.js" */
/** @import { Card } from "../lib/api-types.js" */

import { icon } from "../components/icons.js";
import { agreesTo } from "../components/question.js";
import { IS_READ_ONLY } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capitalized, named } from "../lib/format.js";
import { merge, update } from "./actions.js";
import { cardByUid } from "./archive.js";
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
 * Says what a merge would end, since it drops the idea, or returns null if it is harmless.
 * @param {Pick<Target, "id" | "lane">} idea
 * @param {Pick<Target, "id" | "lane">} into
 */
function costOfMerging({ id, lane }, into) {
  if (lane === "done") return `#${id} is done. After the merge it counts as dropped.`;
  if (lane === "doing") return `#${id} is being worked on. The merge drops it.`;
  const isQueued = lane === "do" || lane === "maybe";
  if (isQueued && (into.lane === "done" || into.lane === "skip")) {
    return `#${id} is queued, but #${into.id} is in ${capitalized(into.lane)}, so neither is built.`;
  }
  return null;
}

/**
 * Merges an idea into another, and asks first if that ends something.
 * @param {Target} idea
 * @param {Target} into
 */
export async function mergeIfAgreed(idea, into) {
  const cost = costOfMerging(idea, into);
  const question = `Merge #${idea.id} into #${into.id}?`;
  if (cost && !(await agreesTo(question, cost, { label: "Merge", kind: "primary" }))) return;
  await merge(idea, into);
}

/**
 * Returns whether to offer the merge on a card, which is only where it is harmless.
 * @param {Card} card
 */
export function canMerge(card) {
  const original = originalOf(card);
  return Boolean(original && !IS_READ_ONLY && !costOfMerging(card, original));
}

/** @param {Card} card */
export function mergeIntoOriginal(card) {
  const original = originalOf(card);
  if (original) return merge(card, original);
}

/** @param {Target[]} ideas */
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
    mergeIntoOriginal(card);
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
